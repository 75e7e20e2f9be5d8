// How a worktree is read, merged with its twin on another machine, and written. Both ends run this same code.

import { isDeepStrictEqual } from "node:util";
import type { SharedState } from "../model/runner.ts";
import { statOf } from "../system/files.ts";
import { mergeFrom } from "./apply-change.ts";
import { commitTree, isAncestor, treeOf } from "./commits.ts";
import { pathChangesBetween, type TreeChange } from "./diff.ts";
import { refreshIndex, resetIndex, treeWith } from "./index-file.ts";
import { NO_MERGE, readPendingMerge, setPendingMerge } from "./merge.ts";
import { type Head, updateRefs } from "./refs.ts";
import { type Checkout, git, type RawPath, rawLocation } from "./run.ts";
import { type Snapshot, stagedTree } from "./snapshot.ts";
import { ABSENT_MODE, collisions, editedSince, forceFiles, hashFiles } from "./work-tree.ts";

export const isSameState: (one: SharedState | null, other: SharedState | null) => boolean = isDeepStrictEqual;

/** Whether the branch, the index and a merge under way are the same, whatever the files. */
export const isSameInGit = (one: SharedState, other: SharedState): boolean =>
  isSameState({ ...one, files: "" }, { ...other, files: "" });

/** It has its parent's date, so that both ends make the same commit. */
async function commitOn(at: Checkout, head: Pick<Head, "commit" | "tree">, tree: string): Promise<string> {
  if (tree === head.tree) return head.commit;
  const [seconds] = (await git(at, ["rev-list", "--timestamp", "--max-count=1", head.commit, "--"])).split(" ");
  return commitTree(at, tree, [head.commit], "gz-ia: uncommitted work", `@${seconds} +0000`);
}

/**
 * The two ends may differ in their ignore rules, filters and line endings. A file that is still as it arrived must
 * not look edited or deleted for that, or the change would be carried back.
 */
async function seemingChanges(at: Checkout, changes: TreeChange[]): Promise<TreeChange[]> {
  const statsOf = ({ path }: TreeChange): ReturnType<typeof statOf> => statOf(rawLocation(at.workTree, path));
  const links = changes.filter((change) => change.newMode === ABSENT_MODE && statsOf(change)?.isSymbolicLink());
  const files = changes.filter(
    (change) => [change.oldMode, ABSENT_MODE].includes(change.newMode) && statsOf(change)?.isFile(),
  );
  const paths = files.map(({ path }) => path);
  const ids = await hashFiles(at, paths, ["--no-filters"]);
  return [...links.filter(({ oldMode }) => oldMode === "120000"), ...files.filter(({ oldId }, n) => ids[n] === oldId)];
}

/** A file for which the snapshot has only a stand-in stays as it was in `agreed`. */
export async function readState(
  at: Checkout,
  snapshot: Snapshot & { head: Head },
  agreed: SharedState | null,
): Promise<SharedState> {
  const { head, status } = snapshot;
  const large = new Set(snapshot.standIns.map(({ path }) => path));
  const [changes, merge, index] = await Promise.all([
    agreed ? pathChangesBetween(at, agreed.files, snapshot.tree) : [],
    readPendingMerge(at),
    status.isIndexAtHead ? head.tree : stagedTree(at, status.unmerged, status),
  ]);
  const small = changes.filter(({ path }) => !large.has(path));
  const kept = [...changes.filter(({ path }) => large.has(path)), ...(await seemingChanges(at, small))];
  const tree = await treeWith(at, snapshot.tree, kept, "old");
  const [staged, files] = await Promise.all([commitOn(at, head, index), commitOn(at, head, tree)]);
  return { head: head.commit, staged, files, merge };
}

/** The side whose branch and index are to stand, or null if each has commits that the other lacks. */
async function leaderOf(
  at: Checkout,
  agreed: SharedState,
  ours: SharedState,
  theirs: SharedState,
): Promise<SharedState | null> {
  if (isSameInGit(theirs, agreed)) return ours;
  if (ours.head === agreed.head || ours.head === theirs.head) return theirs;
  if (theirs.head === agreed.head || (await isAncestor(at, theirs.head, ours.head))) return ours;
  return (await isAncestor(at, ours.head, theirs.head)) ? theirs : null;
}

/** What both have done since `agreed`, or the files in which that cannot be combined. */
export async function joinStates(
  at: Checkout,
  agreed: SharedState,
  ours: SharedState,
  theirs: SharedState,
): Promise<SharedState | { conflicts: RawPath[] }> {
  if (isSameState(theirs, agreed) || isSameState(theirs, ours)) return ours;
  if (isSameState(ours, agreed)) return theirs;
  const { clean, tree, conflicts } = await mergeFrom(at, agreed.files, ours.files, theirs.files);
  if (!clean) return { conflicts };
  const leader = await leaderOf(at, agreed, ours, theirs);
  if (leader)
    return { ...leader, files: await commitOn(at, { commit: leader.head, tree: await treeOf(at, leader.head) }, tree) };
  const head = await commitTree(at, tree, [theirs.head, ours.head], "Join the work done here and on the runner");
  return { head, staged: head, files: head, merge: NO_MERGE };
}

/** The files that going from one state to the other would overwrite, though neither state holds them. */
export async function filesInTheWay(at: Checkout, from: SharedState, to: SharedState): Promise<RawPath[]> {
  const changes = await pathChangesBetween(at, from.files, to.files);
  const edited = (await editedSince(at, changes)).map(({ path }) => path);
  const isPlainFile = (path: RawPath): boolean =>
    changes.some((change) => change.path === path) && statOf(rawLocation(at.workTree, path))?.isFile() === true;
  // A plain file has just been compared, and one that already has the new content is in nobody's way.
  return [...edited, ...collisions(at, changes).filter((path) => !isPlainFile(path))];
}

/**
 * Safe to repeat after a crash: a file that has been edited since is left, and so is a branch that has moved on.
 * Gives false if it left the branch for that reason.
 */
export async function writeState(
  at: Checkout,
  { ref, head }: { ref: string; head: string },
  from: SharedState,
  to: SharedState,
): Promise<boolean> {
  const changes = await pathChangesBetween(at, from.files, to.files);
  const edited = new Set(await editedSince(at, changes));
  await forceFiles(
    at,
    changes.filter((change) => !edited.has(change)),
    "new",
  );
  if (isSameInGit(from, to)) return true;
  if (![from.head, to.head].includes(head)) return false;
  await updateRefs(at, [{ ref, to: to.head, from: head }], "mirror");
  await resetIndex(at, to.staged);
  await setPendingMerge(at, to.merge);
  await refreshIndex(at);
  return true;
}

export const stageBlobs = ({ merge = NO_MERGE }: Partial<Pick<SharedState, "merge">>): string[] =>
  merge.stages.flatMap((stage) => (stage.startsWith("160000") ? [] : (stage.split(" ")[1] ?? [])));

/** The objects from which all of a state can be reached. */
export function objectsOf(state: SharedState): string[] {
  return [...new Set([state.head, state.staged, state.files, ...state.merge.heads, ...stageBlobs(state)])];
}
