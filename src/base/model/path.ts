import { dirname, isAbsolute, relative } from "node:path";

/** Whether `path` is `folder` or lies under it, by name alone. */
export function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== ".." && !route.startsWith("../") && !isAbsolute(route);
}

/** An absolute path, and then each folder above it as far as the root. */
export const foldersUpFrom = (path: string): string[] =>
  path === dirname(path) ? [path] : [path, ...foldersUpFrom(dirname(path))];

/** The folders that lead to a path of git's: `a` and `a/b` for `a/b/c`. */
export function foldersAbove<Path extends string>(path: Path): Path[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index) as Path);
}

/** Those of `paths` that cannot be in one tree with `files`: each is one of them, a folder of one, or lies under one. */
export function inTheWayOf<Path extends string>(files: string[], paths: Path[]): Path[] {
  const [names, folders] = [new Set(files), new Set(files.flatMap(foldersAbove))];
  return paths.filter((path) => folders.has(path) || [path, ...foldersAbove(path)].some((name) => names.has(name)));
}
