// The outside folder holds a repository's files that the developer's tools must not find: test runners search the whole
// checkout, `.git` included. It is also where a check runs, as build tools look for settings in parent folders.

import { mkdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { errnoOf, HarnessError } from "../../base/model/error.ts";
import { isWithin } from "../../base/model/path.ts";
import type { Env } from "../../base/model/session.ts";
import { checksumOf } from "../../base/model/text.ts";
import {
  exists,
  isAccessible,
  makeFolder,
  nearestExisting,
  readText,
  statOf,
  writeAtomically,
} from "../../base/system/files.ts";
import { type Layout, stateFolder } from "./layout.ts";

/** The repository and its outside folder each name the other, which tells a moved repository from a copy. */
const pointerIn = (home: string): string => join(home, "outside");
const ownerIn = (folder: string): string => join(folder, "owner");

/** The `<git dir>/gz-ia` of the repository that has this outside folder. Null if it has moved away or is gone. */
export function ownerOf(folder: string): string | null {
  const home = readText(ownerIn(folder));
  return home !== null && readText(pointerIn(home)) === folder ? home : null;
}

/** Null until `outsideFolder` has made one. A moved repository keeps its folder, and a copy has none. */
export function existingOutsideFolder({ home }: Pick<Layout, "home">): string | null {
  const folder = readText(pointerIn(home));
  if (folder === null || !exists(ownerIn(folder))) return null;
  const owner = ownerOf(folder);
  if (owner === null) writeAtomically(ownerIn(folder), home);
  return owner === null || owner === home ? folder : null;
}

/** The outside folder that holds a path, whichever repository's it is. The outermost, as an agent can imitate one. */
export function outsideFolderAround(path: string): string | null {
  const folder = /^.*?\/(gz-ia|\.gz-ia-\d+)\/[^/]*-[0-9a-f]{8}(?=\/)/.exec(path)?.[0];
  return folder !== undefined && exists(ownerIn(folder)) ? folder : null;
}

/** The highest folder above the base that is on its file system, can be written, and is in no checkout. */
function topOfFileSystem(base: string): string | null {
  const { dev } = statSync(base);
  let top: string | null = null;
  for (let folder = dirname(base); folder !== "/" && statSync(folder).dev === dev; folder = dirname(folder)) {
    if (exists(join(folder, ".git"))) top = null;
    else if (isAccessible(folder, "write")) top = folder;
  }
  return top;
}

export function usualOutsideRoot({ XDG_DATA_HOME, HOME }: Env): string {
  const data = XDG_DATA_HOME && isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : join(HOME || homedir(), ".local/share");
  return join(data, "gz-ia");
}

/** Where the outside folders of all repositories may lie, best first. Spares and dependencies move by a rename. */
function rootsFor({ base }: Layout, env: Env): string[] {
  const data = usualOutsideRoot(env);
  const nearest = nearestExisting(data);
  const usual = join(realpathSync.native(nearest), relative(nearest, data));
  const own = `.gz-ia-${process.getuid?.() ?? 0}`;
  const top = topOfFileSystem(base);
  const near = top === null ? [] : [join(top, own)];
  const roots = statSync(nearest).dev === statSync(base).dev ? [usual, ...near] : [...near, usual];
  return [...roots, join(realpathSync.native("/var/tmp"), own)].filter((root) => !isWithin(base, root));
}

/** False if it cannot be made, or if another user made it first in a folder that all share. */
function makePrivateFolder(folder: string): boolean {
  try {
    makeFolder(dirname(folder));
    mkdirSync(folder, 0o700);
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") return false;
  }
  const stats = statOf(folder);
  return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
}

/** Named by the git directory's path and inode: two commands choose the same folder, and a fresh clone another. */
export function makeOutsideFolderIn(root: string, { base, home }: Layout): string {
  const folder = join(root, `${basename(base).slice(0, 60)}-${checksumOf(`${home} ${statSync(dirname(home)).ino}`)}`);
  writeAtomically(ownerIn(folder), home);
  writeAtomically(pointerIn(home), folder);
  return folder;
}

/** Where a copy of a repository keeps the worktree that the original has at `path`, which lies outside both. */
export function pathInCopy(layout: Layout, path: string): string {
  const original = outsideFolderAround(path);
  if (original === null) return join(`${dirname(path)}-${checksumOf(layout.home)}`, basename(path));
  const folder = existingOutsideFolder(layout) ?? makeOutsideFolderIn(dirname(original), layout);
  return join(folder, relative(original, path));
}

/** The repository's outside folder, which is made on first use. It never lies under the base. */
export function outsideFolder(layout: Layout, env: Env): string {
  const existing = existingOutsideFolder(layout);
  if (existing !== null) return existing;
  const roots = rootsFor(layout, env);
  const root = roots.find(makePrivateFolder);
  if (root === undefined) {
    throw new HarnessError("failed", `No folder can be made outside your checkout. Tried: ${roots.join(", ")}`, [
      "Set XDG_DATA_HOME to a folder that you can write to.",
    ]);
  }
  return makeOutsideFolderIn(root, layout);
}

/** The git directory, home folder and caches that a sandbox writes. They stay where they were first made. */
export function sandboxFolder(layout: Layout, id: string): string {
  const inState = join(stateFolder(layout, id), "sandbox");
  const outside = exists(inState) ? null : existingOutsideFolder(layout);
  return outside === null ? inState : join(outside, "sandboxes", id);
}
