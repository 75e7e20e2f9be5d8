import { existsSync, realpathSync, renameSync, type Stats, statfsSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { HarnessError } from "../model/error.ts";
import { bytesInWords } from "../model/text.ts";
import { exists, flush, makeFolder, readText, removeTree, statOf, writeAtomically } from "../system/files.ts";
import { cloneFile } from "../system/platform.ts";
import { type Checkout, fromRaw, git, type RawPath, rawLocation } from "./run.ts";
import { type IndexEntry, listIndex } from "./status.ts";

// Only a commit that someone asked for puts a large file in the developer's object store. In any other tree a small
// blob stands in for it, made without reading the file. A checkpoint keeps a copy in the session's own folder,
// under the id of that blob.

export const LARGE_FILE_BYTES = 50 * 1000 * 1000;

export interface StandIn extends IndexEntry {
  size: number;
}

const stampOf = ({ size, ino, ctimeMs }: Stats): string => `${size}-${ino}-${ctimeMs}`;

/** Null for anything but a large, plain file. */
export function statIfLarge({ workTree }: Checkout, path: RawPath): Stats | null {
  const file = rawLocation(workTree, path);
  // A committed file may lie in a folder that has been closed since.
  const stats = existsSync(file) ? statOf(file) : null;
  return stats?.isFile() && stats.size >= LARGE_FILE_BYTES ? stats : null;
}

/** One for each of these files that is large. It is the same blob for as long as the file is not written. */
export async function makeStandIns(at: Checkout, paths: RawPath[]): Promise<StandIn[]> {
  const standIns: StandIn[] = [];
  for (const path of paths) {
    const stats = statIfLarge(at, path);
    if (stats === null) continue;
    // The NUL makes git treat it as binary, so that it is never counted or merged as lines.
    const input = `gz-ia: stands in for a file of ${stats.size} bytes\n\0${stampOf(stats)}\n`;
    const givenBackAs = at.largeFiles && readText(join(at.largeFiles, stampOf(stats)));
    const id = givenBackAs || (await git(at, ["hash-object", "-w", "--stdin"], { input }));
    standIns.push({ path, id, mode: stats.mode & 0o100 ? "100755" : "100644", size: stats.size });
  }
  return standIns;
}

/** Copies each file that has not been kept yet. The copy shares its blocks, on a file system that can. */
export function keepLargeFiles({ workTree, largeFiles }: Checkout, standIns: StandIn[]): void {
  if (largeFiles === undefined) return;
  for (const { path, id, size } of standIns.filter((standIn) => !exists(join(largeFiles, standIn.id)))) {
    makeFolder(largeFiles);
    const { bavail, bsize } = statfsSync(largeFiles);
    if (size > (bavail * bsize) / 2) {
      throw new HarnessError(
        "failed",
        `No checkpoint was taken: a copy of ${fromRaw(path)} (${bytesInWords(size)}) would take over half the free disk space.`,
        ["Remove that file, add it to .gitignore, or free some space."],
        [fromRaw(path)],
      );
    }
    const draft = join(largeFiles, "draft");
    removeTree(draft);
    cloneFile(rawLocation(workTree, path), draft);
    flush(draft);
    renameSync(draft, join(largeFiles, id));
  }
}

/** Call once these entries have been written out. Puts the kept file in the place of each stand-in. */
export async function giveBackLargeFiles(at: Checkout, paths: RawPath[]): Promise<void> {
  const { workTree, largeFiles } = at;
  if (largeFiles === undefined || !exists(largeFiles)) return;
  const written = new Set<string>(paths);
  for (const { id, path } of await listIndex(at)) {
    if (!written.has(path) || !exists(join(largeFiles, id))) continue;
    const file = rawLocation(workTree, path);
    // It is outside a sparse checkout.
    if (!exists(file)) continue;
    unlinkSync(file);
    cloneFile(join(largeFiles, id), file);
    // So that the next snapshot is the tree that was given back, and no second copy is kept.
    const stats = statOf(file);
    if (stats) writeAtomically(join(largeFiles, stampOf(stats)), id);
  }
}

/** For a checkout of a tree with these stand-ins: puts in their place copies of the files that `from` has. */
export function copyLargeFiles(from: Checkout, standIns: StandIn[], workTree: string): void {
  for (const { path } of standIns) {
    const file = rawLocation(workTree, path);
    // It is outside a sparse checkout.
    if (!exists(file)) continue;
    // The agent may have put a link there since the snapshot, to a file that it may not read itself.
    const source = rawLocation(from.workTree, path);
    if (statIfLarge(from, path) === null || !realpathSync(source, "buffer").equals(source))
      throw new HarnessError("failed", `${fromRaw(path)} changed while it was being copied.`, ["Try again."]);
    unlinkSync(file);
    cloneFile(source, file);
  }
}
