// The outside folder holds a repository's files that the developer's tools must not find: test runners search the whole
// checkout, `.git` included. It is also where a check runs, as build tools look for settings in parent folders.

import { mkdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { errnoOf, HarnessError } from "../../base/model/error.ts";
import { isWithin } from "../../base/model/path.ts";
import type { Env } from "../../base/model/session.ts";
import {
  exists,
  isAccessible,
  makeFolder,
  nearestExisting,
  readText,
  statOf,
  writeAtomically,
} from "../../base/system/files.ts";
import type { Layout } from "./layout.ts";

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

/** Where the outside folders of all repositories may lie, best first. Spares and dependencies move by a rename. */
function rootsFor({ base }: Layout, env: Env): string[] {
  const given = env.XDG_DATA_HOME;
  const data = join(given && isAbsolute(given) ? given : join(env.HOME || homedir(), ".local/share"), "gz-ia");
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

/** Commands that start together must choose one name, and a new repository at an old one's path another. */
function nameFor({ base, home }: Layout): string {
  const identity = `${home} ${statSync(dirname(home)).ino}`;
  const hash = [...identity].reduce((sum, letter) => (Math.imul(sum, 31) + letter.charCodeAt(0)) >>> 0, 0);
  return `${basename(base).slice(0, 60)}-${hash.toString(16).padStart(8, "0")}`;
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
  const folder = join(root, nameFor(layout));
  writeAtomically(ownerIn(folder), layout.home);
  writeAtomically(pointerIn(layout.home), folder);
  return folder;
}
