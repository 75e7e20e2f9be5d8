import { scratchCommit, treeOf } from "./commits.ts";
import { pathChangesBetween, type TreeChange } from "./diff.ts";
import { mergeBlobs } from "./hunks.ts";
import { treeWith } from "./index-file.ts";
import { type MergeResult, mergeCommits } from "./merge.ts";
import type { Checkout } from "./run.ts";

/** The difference between two commits. */
export interface Change {
  from: string;
  to: string;
}

/** Merges two commits from a start of the caller's choosing, which `merge-tree` allows only from git 2.40. */
export async function mergeFrom(at: Checkout, start: string, ours: string, theirs: string): Promise<MergeResult> {
  const side = (commit: string): Promise<string> => scratchCommit(at, `${commit}^{tree}`, [start]);
  return mergeCommits(at, ...(await Promise.all([side(ours), side(theirs)])));
}

async function withoutConflicts(
  at: Checkout,
  { tree, conflicts, stages }: MergeResult,
  winner: "ours" | "theirs",
  winningCommit: string,
): Promise<string> {
  if (conflicts.length === 0) return tree;
  const blobs = new Map(
    stages
      .filter((entry) => entry.startsWith("100"))
      .map((entry) => [entry.replace(/^\S+ \S+ /, ""), entry.split(" ")[1]]),
  );
  const conflicted = new Set(conflicts);
  const resolutions: TreeChange[] = [];
  for (const change of await pathChangesBetween(at, tree, winningCommit)) {
    if (!conflicted.has(change.path)) continue;
    const [base, ours, theirs] = [1, 2, 3].map((stage) => blobs.get(`${stage}\t${change.path}`));
    const merged = base && ours && theirs ? await mergeBlobs(at, { base, ours, theirs }, winner) : null;
    resolutions.push({ ...change, newId: merged ?? change.newId });
  }
  return treeWith(at, tree, resolutions, "new");
}

/**
 * Like `git cherry-pick -X ours` or `-X theirs`, in the object store, and it never stops at a conflict. Gives `onto`
 * itself if that changes nothing.
 */
export async function applyChange(
  at: Checkout,
  onto: string,
  { from, to }: Change,
  winner: "ours" | "theirs",
): Promise<string> {
  if (from === to) return onto;
  if (onto === from) return to;
  const merged = await mergeFrom(at, from, onto, to);
  const tree = await withoutConflicts(at, merged, winner, winner === "ours" ? onto : to);
  return tree === (await treeOf(at, onto)) ? onto : scratchCommit(at, tree, [onto]);
}
