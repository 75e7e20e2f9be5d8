import { commitTree, isAncestor } from "../../base/git/commits.ts";
import { indexOf, resetIndex } from "../../base/git/index-file.ts";
import { requireUnlocked } from "../../base/git/lock-files.ts";
import { forgetPendingMerge, mergeHeads, withFilesOf } from "../../base/git/merge.ts";
import { type RefUpdate, updateRefs } from "../../base/git/refs.ts";
import { pathsOf } from "../../base/git/status.ts";
import { HarnessError, type Hint, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { branchRef, handleOf } from "../../base/model/session.ts";
import { callingSession } from "../../core/context/caller.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { sessionRefs } from "../../core/store/layout.ts";
import { liveRuns } from "../../core/store/runs.ts";
import { changeWorktree } from "./change.ts";
import { takeCheckpoint } from "./checkpoints.ts";
import { inspect } from "./inspect.ts";
import type { Inspection } from "./inspection.ts";

/** An agent that waits for input is not writing, and a session that asks on its own behalf knows what it does. */
export function requireIdle(context: Context, record: SessionRecord, otherwise: Hint[] = []): void {
  if (liveRuns(context.layout, record.id).length === 0 || callingSession(context) === record.id) return;
  if (toSession(context.layout, record).state === "waiting") return;
  const handle = handleOf(record);
  throw new HarnessError("refused", `Session ${handle} is still working.`, [
    hint("Wait for it", ["gz-ia", "wait", handle]),
    hint("Or stop it", ["gz-ia", "kill", handle]),
    ...otherwise,
  ]);
}

/**
 * Gives a commit that holds the snapshot, making a safety commit if some of it is uncommitted. Large files that the
 * snapshot has only stand-ins for, as one from `lookAt` does, stay uncommitted. Call within
 * `changeWorktree`. The session's branch moves to it whenever that drops no commit and disturbs no rebase.
 */
export async function saveWork(context: Context, inspection: Inspection): Promise<string> {
  const { record, checkout, snapshot, head, branches, unfinished } = inspection;
  const tree = await withFilesOf(checkout, snapshot.tree, pathsOf(snapshot.standIns), head);
  const merging = mergeHeads(checkout);
  const isCommitted = tree === snapshot.head?.tree && merging.length === 0;
  const subject =
    merging.length > 0
      ? `Finish a merge in session ${handleOf(record)}`
      : `Save the uncommitted work of session ${handleOf(record)}`;
  const commit = isCommitted ? head : await commitTree(checkout, tree, [head, ...merging], subject);
  if ((unfinished !== null && unfinished.name !== "merge") || snapshot.status.unmerged.length > 0) return commit;
  const ref = branchRef(record.id);
  const tip = branches.get(ref) ?? null;
  const current = snapshot.head?.ref;
  const movesHead = !isCommitted && (current === null || (current !== undefined && branches.has(current)));
  const updates: RefUpdate[] = movesHead ? [{ ref: current ?? "HEAD", to: commit, from: head }] : [];
  if (current !== ref && tip !== commit && (tip === null || (await isAncestor(checkout, tip, commit))))
    updates.push({ ref, to: commit, from: tip });
  if (movesHead) await requireUnlocked(indexOf(checkout));
  // What is staged may differ from the file, and the index is about to be replaced.
  if (movesHead) await takeCheckpoint(context, inspection, "before a safety commit");
  await updateRefs(checkout, updates, "safety commit");
  if (movesHead) {
    forgetPendingMerge(checkout);
    await resetIndex(checkout, tree);
  }
  return commit;
}

/** The refs of a session's commits that others have started from. It may amend those before it lands. */
export const lentRefs = (id: string): string => `${sessionRefs(id)}/lent`;

/** A child starts from a commit on its parent's branch, so that the parent can later merge it without false conflicts. */
export function commitCurrentWork(context: Context, { id }: SessionRecord): Promise<string> {
  return changeWorktree(context, id, async (record) => {
    const commit = await saveWork(context, await inspect(context, record));
    await updateRefs(requireRepository(context), [{ ref: `${lentRefs(id)}/${commit}`, to: commit }], "start a session");
    return commit;
  });
}
