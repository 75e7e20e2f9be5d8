// A delete must write a little before it frees anything, so some space is kept back for it.

import { statfsSync } from "node:fs";
import { join } from "node:path";
import { errnoOf } from "../../base/model/error.ts";
import { removeTree, statOf, writeAtomically } from "../../base/system/files.ts";
import type { Layout } from "./layout.ts";

/** For the journal, the manifest, and a few objects and refs. */
const BOOKKEEPING_BYTES = 256 * 1024;
/** A snapshot copies the index, and git writes that copy anew. */
const INDEX_COPIES = 3;

const reserveFile = ({ home }: Layout): string => join(home, "reserve");

export function freeBytes({ home }: Layout): number {
  const { bavail, bsize } = statfsSync(home);
  return bavail * bsize;
}

export function isDiskFull(error: unknown): boolean {
  return (
    ["ENOSPC", "EDQUOT"].includes(errnoOf(error) ?? "") ||
    /No space left|quota exceeded|Out of diskspace/.test(String(error))
  );
}

/** Sets the space aside, unless it is already or the disk is nearly full. */
export async function keepReserve(layout: Layout, indexBytes: number): Promise<void> {
  const size = BOOKKEEPING_BYTES + INDEX_COPIES * indexBytes;
  if ((statOf(reserveFile(layout))?.size ?? 0) > size - indexBytes - 1 || freeBytes(layout) < 4 * size) return;
  // Zeros would take no room on a file system that compresses.
  writeAtomically(reserveFile(layout), (await import("node:crypto")).randomBytes(size));
}

export function isShortOfSpace(layout: Layout): boolean {
  return freeBytes(layout) < (statOf(reserveFile(layout))?.size ?? BOOKKEEPING_BYTES);
}

export function releaseReserve(layout: Layout): void {
  removeTree(reserveFile(layout));
}
