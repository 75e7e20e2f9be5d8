import { listCommits, treeOf } from "../../base/git/commits.ts";
import { NO_MERGE, readPendingMerge } from "../../base/git/merge.ts";
import { detachHeadAt, pointHeadAt, updateRefs } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { branchRef } from "../../base/model/session.ts";
import type { WorktreeState } from "../../core/store/step.ts";
import { stagedTreeOf } from "./checkpoints.ts";
import type { Inspection } from "./inspection.ts";

export async function stateOf(inspection: Inspection): Promise<WorktreeState> {
  const { record, checkout, snapshot, head, branches } = inspection;
  const [staged, merge] = await Promise.all([stagedTreeOf(inspection), readPendingMerge(checkout)]);
  return {
    ref: snapshot.head?.ref ?? null,
    head,
    tip: branches.get(branchRef(record.id)) ?? null,
    staged: staged ?? snapshot.head?.tree ?? (await treeOf(checkout, head)),
    files: snapshot.tree,
    merge,
    start: record.start,
    synced: record.synced,
  };
}

/** On the session's own branch, with these files staged and no merge under way. */
export function stateOnBranch({ id, start }: SessionRecord, head: string, files: string): WorktreeState {
  return { ref: branchRef(id), head, tip: head, staged: files, files, merge: NO_MERGE, start };
}

/** Whether `commit` only saves the files that `state` had uncommitted, as `get` and `sync` do first. */
export async function isSafetyCommitOf(at: Checkout, commit: string, state: WorktreeState): Promise<boolean> {
  const [found] = await listCommits(at, [commit], [], 1);
  return found?.author === "gz-ia" && found.tree === state.files && found.parents.startsWith(state.head);
}

/** The commit of which `get` made this one a copy, or else the commit itself. */
function originalOf({ integrations, undone }: Pick<SessionRecord, "integrations" | "undone">, commit: string): string {
  const copy = [...integrations, ...undone].find((integration) => integration.commit === commit);
  const others = {
    integrations: integrations.filter((one) => one !== copy),
    undone: undone.filter((one) => one !== copy),
  };
  return copy ? originalOf(others, copy.rewrittenFrom ?? commit) : commit;
}

/** Neither a safety commit nor a get's copy counts as a change: they add no work, and undoing the get leaves them. */
export async function isAtState(inspection: Inspection, state: WorktreeState): Promise<boolean> {
  const { record, checkout, unfinished } = inspection;
  const now = await stateOf(inspection);
  if (now.files !== state.files || now.ref !== state.ref || (unfinished && unfinished.name !== "merge")) return false;
  if (now.head !== state.head) {
    const original = originalOf(record, now.head);
    const isCopy = original === originalOf(record, state.head);
    return now.staged === now.files && (isCopy || isSafetyCommitOf(checkout, original, state));
  }
  return now.tip === state.tip && now.staged === state.staged && now.merge.heads.join() === state.merge.heads.join();
}

/** Sets the session's branch and HEAD. Given where they are now, it fails if the branch has moved from there. */
export async function setRefs(
  at: Checkout,
  id: string,
  state: WorktreeState,
  reason: string,
  now?: Pick<WorktreeState, "ref" | "tip">,
): Promise<void> {
  await updateRefs(at, [{ ref: branchRef(id), to: state.tip, from: now?.tip }], reason);
  if (state.ref === null) await detachHeadAt(at, state.head, reason);
  else if (state.ref !== now?.ref) await pointHeadAt(at, state.ref);
}
