import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { indexOf } from "../../base/git/index-file.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { ignoredPaths } from "../../base/git/status.ts";
import { statOf } from "../../base/system/files.ts";

// Starting git costs as much as looking at some hundreds of files. So in a small worktree, the time stamps of its files and
// folders are a cheaper way than `git status` to tell that nothing has happened.

const MOST_PATHS = 600;
const LARGEST_INDEX = MOST_PATHS * 100;
/** A file written twice within one tick of its file system's clock has the same stamp both times. */
const COARSEST_TICK_MS = 2000;

/** The paths on which `git status` depends, and the sum of their stamps. */
export interface Stillness {
  paths: string[];
  stamp: number;
}

function stampsOf(paths: string[]): number[] {
  return paths.map((path) => Math.floor(lstatSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0));
}

const sum = (stamps: number[]): number => stamps.reduce((total, stamp) => total + stamp, 0);

export function isStill({ paths, stamp }: Stillness): boolean {
  try {
    return sum(stampsOf(paths)) === stamp;
  } catch {
    return false;
  }
}

function pathsUnder(workTree: string, ignored: Set<string>): string[] | null {
  const [paths, folders] = [[workTree], [""]];
  for (const folder of folders) {
    for (const entry of readdirSync(join(workTree, folder), { withFileTypes: true })) {
      const path = `${folder}${entry.name}`;
      if (ignored.has(`${path}/`)) continue;
      if (entry.isDirectory()) folders.push(`${path}/`);
      // A name that is not UTF-8 could not be found again by this text.
      if (path.includes("\ufffd") || paths.push(join(workTree, path)) > MOST_PATHS) return null;
    }
  }
  return paths;
}

/** Null for a large worktree, and for one in which anything changed shortly before `statusTime` or since. */
export async function noteStillness(
  checkout: Checkout,
  commonDir: string,
  branch: string,
  statusTime: number,
): Promise<Stillness | null> {
  const { gitDir, workTree } = checkout;
  const index = statOf(indexOf(checkout));
  if (index === null || index.size > LARGEST_INDEX || index.ctimeMs > statusTime - COARSEST_TICK_MS) return null;
  const files = pathsUnder(workTree, new Set((await ignoredPaths(checkout)).map(fromRaw)));
  if (files === null) return null;
  const own = ["index", "HEAD", "logs/HEAD", "config.worktree", "reftable"].map((name) => join(gitDir, name));
  const shared = [branch, "packed-refs", "reftable", "config", "info/exclude"].map((name) => join(commonDir, name));
  const paths = [...files, ...own, ...shared];
  const stamps = stampsOf(paths);
  return Math.max(...stamps) < statusTime - COARSEST_TICK_MS ? { paths, stamp: sum(stamps) } : null;
}
