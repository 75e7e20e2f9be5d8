// A removed worktree is never cleaned. Only what has provably not changed since its checkout is taken out of it.

import { type Stats, statfsSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { copyIndex, indexOf, refreshIndex, untouchedFiles } from "../../../base/git/index-file.ts";
import { type Checkout, withIndex } from "../../../base/git/run.ts";
import { isHeld } from "../../../base/system/holders.ts";
import { foldersHolding, moveParts, wantedParts } from "../../../base/system/parts.ts";
import { changedSince } from "../unchanged.ts";
import type { FirstCheckout } from "./first-checkout.ts";

/** Those that move a file's ctime for every write. tmpfs misses one through a mapping, and a server has its own clock. */
const KEEP_CTIME = { ext4: 0xef53, xfs: 0x58465342, btrfs: 0x9123683e, overlay: 0x794c7630 };

export interface Removed {
  trashed: Checkout;
  first: FirstCheckout;
  /** The files that the trash can do without. */
  dispensable: Set<string>;
}

export function canRecycleIn(folder: string): boolean {
  return process.platform === "linux" && Object.values(KEEP_CTIME).includes(statfsSync(folder).type);
}

/**
 * Moves into the empty `draft` the files and whole folders that are as they were checked out. No program can set a
 * ctime back, and a write, a new mode or attribute, a link and a rename each move it. The first index has the inode
 * that belongs at each path, which tells of a renamed parent. False if the draft must be thrown away.
 */
export async function salvage({ trashed, first, dispensable }: Removed, draft: Checkout): Promise<boolean> {
  const untouched = new Set<string>(await untouchedFiles(withIndex(trashed, first.index)));
  const device = statSync(draft.workTree).dev;
  const inodes = new Set<number>();
  const isUsual = ({ dev, mode }: Stats): boolean => dev === device && (mode & 0o777) === (0o777 & ~process.umask());
  const folders = foldersHolding(untouched);
  const parts = wantedParts(trashed.workTree, {
    enters: (path, stats) => folders.has(path) && isUsual(stats),
    takes(path, stats) {
      const isKnown = stats.isDirectory() || (stats.nlink === 1 && untouched.has(path) && dispensable.has(path));
      const isSound = isKnown && stats.dev === device && stats.ctimeMs < first.completeAt;
      if (isSound) inodes.add(stats.ino);
      return isSound;
    },
  });
  if (parts.length === 0) return false;
  moveParts(trashed.workTree, parts, draft.workTree);

  // Checked after the move: no process can open the files by their old names now, so the answers stay true.
  const pathPart = `/${basename(dirname(draft.gitDir))}/`;
  if (isHeld({ device, inodes, pathPart, since: first.completeAt })) return false;
  const moved = new Set([...parts, ...foldersHolding(parts)]);
  if (!(await changedSince(draft.workTree, first.stamp, draft.env)).every((path) => moved.has(path))) return false;
  copyIndex(first.index, indexOf(draft));
  // A file that was moved by itself has a new ctime. Git reads it, and so need not write it again.
  await refreshIndex(draft);
  return true;
}
