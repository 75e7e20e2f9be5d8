import { lstatSync } from "node:fs";
import { join } from "node:path";

/** Whether the disk takes `.GIT` for `.git`, as a Mac's does unless it was formatted otherwise. */
export function ignoresCase(worktree: string): boolean {
  const [lower, upper] = [".git", ".GIT"].map((name) => lstatSync(join(worktree, name), { throwIfNoEntry: false }));
  return lower !== undefined && lower.ino === upper?.ino;
}

/** Such a disk also takes a letter with its accent for the two written apart. */
const fold = (name: string): string => name.normalize("NFD").toLowerCase();

/** Spells as much of `path` as leads towards one of the `known` paths the way that one does. */
export function respell(path: string, known: string[]): string {
  const names = path.split("/");
  const folded = names.map(fold);
  let shared: string[] = [];
  for (const other of known.map((each) => each.split("/"))) {
    const split = other.findIndex((name, index) => fold(name) !== folded[index]);
    const common = split === -1 ? other : other.slice(0, split);
    if (common.length > shared.length) shared = common;
  }
  return [...shared, ...names.slice(shared.length)].join("/");
}
