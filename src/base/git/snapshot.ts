import { join } from "node:path";
import { HarnessError } from "../model/error.ts";
import { foldersAbove } from "../model/path.ts";
import { shellWord } from "../model/text.ts";
import { exists, isAccessible, statOf } from "../system/files.ts";
import { readPlainBytes } from "../system/untrusted-files.ts";
import type { TreeChange } from "./diff.ts";
import { isSpecialPath, refusedEntries, refusedFiles } from "./fsck-rules.ts";
import {
  flaggedEntries,
  indexOf,
  putEntries,
  removeEntries,
  resetIndex,
  resetPaths,
  updateIndex,
  withScratchIndex,
  writeTree,
} from "./index-file.ts";
import { LARGE_FILE_BYTES, makeStandIns, type StandIn } from "./large-files.ts";
import { type Head, readHead } from "./refs.ts";
import { type Checkout, fromRaw, type RawPath, rawLocation, runGit } from "./run.ts";
import { unstageStaleSubmodules } from "./stale-submodules.ts";
import { type IndexEntry, type LeftOut, pathsOf, readStatus, type Status } from "./status.ts";

/** A work tree's files as they are now: committed, staged, unstaged and untracked. */
export interface Snapshot {
  tree: string;
  /** What a reviewer knows it by: the tree with stand-ins for uncommitted large files. With none, it is `tree`. */
  id: string;
  /** The stand-ins that `tree` has. A tree with any must never be committed to a branch. */
  standIns: StandIn[];
  /** Null on a branch with no commits. */
  head: Head | null;
  status: Status;
  /** Untracked repositories inside it, which no tree can hold. */
  nestedRepositories: string[];
  /** What else no tree can hold. A tracked path among them is in `tree` as it was before. */
  leftOut: LeftOut[];
  /** Files that `git status` does not look at, though they are in `tree`. */
  unwatched: RawPath[];
  /** Submodules whose checkout git has left behind, and the commit that each is at. `tree` has the newer one. */
  staleSubmodules: Map<string, string>;
  /** Those of them whose old pin had been staged or committed by accident. */
  keptPins?: string[];
}

/** Disturbs nothing: all the work is done on a copy of the index. `leaveOut` is asked of each untracked file. */
export function takeSnapshot(
  at: Checkout,
  leaveOut = (_: RawPath): boolean => false,
  largeFiles: "store" | "stand-in" = "store",
): Promise<Snapshot> {
  return withScratchIndex(at, indexOf(at), async (scratch) => {
    let [status, flagged, head] = await Promise.all([readStatus(scratch), flaggedEntries(scratch), readHead(at)]).catch(
      async (error) => {
        throw (error.code === "git-failed" && (await damagedIndexError(at))) || error;
      },
    );
    if (head && !exists(indexOf(scratch))) {
      await resetIndex(scratch, head.tree);
      status = await readStatus(scratch);
    }
    const present = flagged.skipWorktree.filter((path) => exists(rawLocation(at.workTree, path)));
    const unwatched = [...flagged.assumeUnchanged, ...present];
    if (unwatched.length > 0) {
      await updateIndex(scratch, ["--no-assume-unchanged", "--stdin"], flagged.assumeUnchanged);
      await updateIndex(scratch, ["--no-skip-worktree", "--stdin"], present);
      status = await readStatus(scratch);
    }
    const untracked = status.untracked.filter((path) => !leaveOut(path));
    const files = untracked.filter((path) => !path.endsWith("/"));
    const nestedRepositories = untracked.filter((path) => path.endsWith("/")).map((path) => fromRaw(path.slice(0, -1)));
    const found = { head, status, nestedRepositories, unwatched, leftOut: [...status.unreachable] };
    if (head?.commit === status.head && status.changed.length + files.length === 0)
      return { ...found, staleSubmodules: new Map(), standIns: [], id: head.tree, tree: head.tree };
    const { refused, standIns } = await stageSoundFiles(scratch, status, files, flagged.skipWorktree);
    for (const path of refused) found.leftOut.push({ path: fromRaw(path), reason: REFUSED });
    const staleSubmodules = await unstageStaleSubmodules(scratch, status);
    const id = await writeTree(scratch);
    if (largeFiles === "stand-in" || standIns.length === 0)
      return { ...found, staleSubmodules, standIns, id, tree: id };
    await stageAsFound(scratch, [], pathsOf(standIns));
    return { ...found, staleSubmodules, standIns: [], id, tree: await writeTree(scratch) };
  });
}

async function canListIndex(at: Checkout): Promise<boolean> {
  return (await runGit(at, ["ls-files", "--unmerged"], { expect: [128] })).status === 0;
}

/** Call once git has failed here. Null unless the index is the cause: git then works with an empty one. */
async function damagedIndexError(at: Checkout): Promise<HarnessError | null> {
  if ((await canListIndex(at)) || !(await withScratchIndex(at, null, canListIndex))) return null;
  const repair = `rm ${shellWord(indexOf(at))} && git -C ${shellWord(at.workTree)} reset -q`;
  return new HarnessError("git-failed", `Git's index of ${at.workTree} is damaged.`, [
    `Build it again, which unstages everything and changes no file: ${repair}`,
  ]);
}

const REFUSED = "`git fsck` would refuse it";

/** Stages all that has changed and that a sound tree can hold, with stand-ins for large files. */
async function stageSoundFiles(
  scratch: Checkout,
  status: Status,
  untracked: RawPath[],
  sparse: RawPath[],
): Promise<{ refused: RawPath[]; standIns: StandIn[] }> {
  const untouched = await sameAsStored(scratch, status.edited);
  const unstaged = new Set(status.unstaged.filter((path) => !untouched.has(path)));
  const isPresent = (path: RawPath): boolean => statOf(rawLocation(scratch.workTree, path))?.isDirectory() === false;
  const refused = new Set(
    await refusedFiles(scratch, [...unstaged, ...untracked].filter(isSpecialPath).filter(isPresent)),
  );
  // Git has compared every other staged entry with its file, and so knows it to be a file's.
  const unseen = new Set([...sparse, ...refused]);
  const doubtful = status.staged.filter(({ path }) => unseen.has(path) || (isSpecialPath(path) && !unstaged.has(path)));
  const unsound = await unstageUnsound(scratch, status, doubtful);
  const added = new Set(untracked);
  const isBeyondLink = (path: RawPath): boolean => foldersAbove(path).some((parent) => added.has(parent));
  const standIns = await makeStandIns(
    scratch,
    [...unstaged, ...untracked].filter((path) => !refused.has(path) && !isBeyondLink(path)),
  );
  const passedOver = new Set([...refused, ...pathsOf(standIns)]);
  const isOrdinary = (path: RawPath): boolean => !passedOver.has(path);
  await stageAsFound(scratch, [...unstaged].filter(isOrdinary), untracked.filter(isOrdinary));
  await putEntries(scratch, standIns);
  return { refused: [...new Set([...refused, ...unsound])], standIns };
}

async function unstageUnsound(
  scratch: Checkout,
  { head }: Pick<Status, "head">,
  entries: IndexEntry[],
): Promise<RawPath[]> {
  const unsound = await refusedEntries(scratch, entries);
  await removeEntries(scratch, unsound);
  if (head !== null) await resetPaths(scratch, head, unsound);
  return unsound;
}

/**
 * Files that are byte for byte what git has stored. Git takes one for edited if it would now store it differently:
 * a CRLF file, say, that was committed before `*.txt text` was.
 */
async function sameAsStored({ workTree }: Checkout, edited: IndexEntry[]): Promise<Set<RawPath>> {
  if (edited.length === 0) return new Set();
  const { createHash } = await import("node:crypto");
  const same = edited.filter(({ path, id }) => {
    const content = readPlainBytes(rawLocation(workTree, path), LARGE_FILE_BYTES);
    const hash = createHash(id.length === 40 ? "sha1" : "sha256");
    return content !== null && hash.update(`blob ${content.length}\0`).update(content).digest("hex") === id;
  });
  return new Set(pathsOf(same));
}

/** Of the files that `changes` replace, those that git takes for edited though they are still as in the snapshot. */
export async function onlySeemEdited(
  at: Checkout,
  { standIns, status }: Snapshot,
  changes: TreeChange[],
): Promise<RawPath[]> {
  const oldIds = new Map(changes.map(({ path, oldId }) => [path, oldId]));
  const isReplaced = ({ path, id }: IndexEntry): boolean => oldIds.get(path) === id;
  const large = await makeStandIns(at, pathsOf(standIns.filter(isReplaced)));
  return [...pathsOf(large.filter(isReplaced)), ...(await sameAsStored(at, status.edited.filter(isReplaced)))];
}

/** A tracked file may have become a folder, or lie under what is now a symlink: those entries must go first. */
export async function stageAsFound(scratch: Checkout, tracked: RawPath[], untracked: RawPath[]): Promise<void> {
  const added = new Set<string>(untracked);
  const isGone = (path: RawPath): boolean => {
    const location = rawLocation(scratch.workTree, path);
    const stats = statOf(location);
    if (stats === null || foldersAbove(path).some((parent) => added.has(parent))) return true;
    if (stats.isDirectory()) return !exists(Buffer.concat([location, Buffer.from("/.git")]));
    return !stats.isFile() && !stats.isSymbolicLink();
  };
  const gone = new Set(tracked.filter(isGone));
  await removeEntries(scratch, [...gone]);
  const present = [...tracked.filter((path) => !gone.has(path)), ...untracked];
  await updateIndex(scratch, ["--add", "--remove", "--replace", "--stdin"], present).catch((error) => {
    throw unreadableAmong(scratch, present) ?? error;
  });
}

function unreadableAmong({ workTree }: Checkout, paths: RawPath[]): HarnessError | null {
  const unreadable = paths.filter(
    (path) => statOf(rawLocation(workTree, path))?.isFile() && !isAccessible(rawLocation(workTree, path), "read"),
  );
  const files = unreadable.map((path) => join(workTree, fromRaw(path)));
  if (files[0] === undefined) return null;
  const hints = [
    `Make each readable, or remove it: chmod u+r ${shellWord(files[0])}`,
    "If it belongs to another user, as a container's files may, that takes sudo chown.",
  ];
  return new HarnessError(
    "failed",
    "These files cannot be read, so they can be neither shown nor saved.",
    hints,
    files,
  );
}

/** The index as a tree, with conflicted files as they are on disk. Those and `status.staged` are left out if unsound. */
export function stagedTree(
  at: Checkout,
  unmerged: RawPath[],
  status: Pick<Status, "head" | "staged"> = { head: null, staged: [] },
): Promise<string> {
  return withScratchIndex(at, indexOf(at), async (scratch) => {
    const refused = await refusedFiles(scratch, unmerged);
    await unstageUnsound(scratch, status, status.staged);
    await removeEntries(scratch, refused);
    await stageAsFound(
      scratch,
      unmerged.filter((path) => !refused.includes(path)),
      [],
    );
    return writeTree(scratch);
  });
}
