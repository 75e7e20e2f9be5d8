import { lstatSync, mkdirSync, readdirSync, renameSync, type Stats } from "node:fs";
import { dirname } from "node:path";

// Paths here are bytes, one character a byte, since a name need not be UTF-8.

const located = (root: string, path: string): Buffer =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);

export interface Choice {
  /** Whether to look inside this folder. */
  enters(path: string, stats: Stats): boolean;
  /** Whether this file is wanted, or this folder, all of whose contents are. */
  takes(path: string, stats: Stats): boolean;
}

/** The wanted files under `root` as the fewest paths: a folder stands for its contents if they are all wanted. */
export function wantedParts(root: string, choice: Choice): string[] {
  const parts: string[] = [];
  const isAllWanted = (prefix: string): boolean => {
    const names = readdirSync(located(root, prefix), "latin1");
    let isAll = names.length > 0;
    for (const name of names) {
      const path = prefix + name;
      const stats = lstatSync(located(root, path));
      const found = parts.length;
      const isWhole = !stats.isDirectory() || (choice.enters(path, stats) && isAllWanted(`${path}/`));
      if (isWhole && choice.takes(path, stats)) {
        parts.length = found;
        parts.push(path);
      } else isAll = false;
    }
    return isAll;
  };
  isAllWanted("");
  return parts;
}

/** Every folder that has one of these files in it, at any depth. */
export function foldersHolding(files: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const file of files) {
    for (let folder = dirname(file); folder !== "." && !folders.has(folder); folder = dirname(folder))
      folders.add(folder);
  }
  return folders;
}

/** Renames each to the same path under `destination`, making new folders to hold it. */
export function moveParts(root: string, parts: string[], destination: string): void {
  for (const folder of new Set(parts.map(dirname))) mkdirSync(located(destination, folder), { recursive: true });
  for (const path of parts) renameSync(located(root, path), located(destination, path));
}
