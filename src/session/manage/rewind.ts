import { treeOf } from "../../base/git/commits.ts";
import { updateRefs } from "../../base/git/refs.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { Checkpoint } from "../../base/model/review.ts";
import { branchRef, handleOf } from "../../base/model/session.ts";
import { requireMayChange } from "../../core/context/caller.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { appendEvent } from "../../core/store/events.ts";
import { newOperation } from "../../core/store/history.ts";
import { changeWorktree } from "../worktree/change.ts";
import { readCheckpoints, takeCheckpoint, toCheckpoint } from "../worktree/checkpoints.ts";
import { lookAt } from "../worktree/inspect.ts";
import { rewriteWorktree } from "../worktree/rewrite.ts";
import { requireIdle } from "../worktree/save-work.ts";
import { stateOnBranch } from "../worktree/state.ts";

export async function listCheckpoints(context: Context, handle: string): Promise<Checkpoint[]> {
  const { id } = findSession(context, handle);
  return (await readCheckpoints(requireRepository(context), id)).map(toCheckpoint);
}

/** Returns files, index and branch to a checkpoint. Gives the checkpoint of how they were. */
export async function rewindSession(context: Context, handle: string, wanted: string): Promise<Checkpoint> {
  const found = findSession(context, handle);
  requireMayChange(context, found);
  return changeWorktree(context, found.id, async (record) => {
    requireIdle(context, record);
    const inspection = await lookAt(context, record);
    const { checkout, branches, head, unfinished } = inspection;
    const checkpoints = await readCheckpoints(checkout, record.id);
    const checkpoint =
      checkpoints.find(({ number }) => String(number) === wanted) ??
      checkpoints.find(({ commit }) => wanted.length >= 7 && commit.startsWith(wanted));
    if (!checkpoint) {
      throw new HarnessError("not-found", `Session ${handleOf(record)} has no checkpoint "${wanted}".`, [
        hint("See them", ["gz-ia", "checkpoints", handleOf(record)]),
      ]);
    }
    if (unfinished && unfinished.name !== "merge") {
      throw new HarnessError("refused", `The worktree is in the middle of a ${unfinished.name}.`, [
        `End it first: ${unfinished.abort}`,
      ]);
    }
    const before = await takeCheckpoint(context, inspection, `before rewinding to ${checkpoint.number}`);
    const ref = branchRef(record.id);
    const tip = branches.get(ref) ?? null;
    // The checkpoint holds HEAD; a branch that was left behind needs a name of its own.
    if (tip && tip !== head) await updateRefs(checkout, [{ ref: `${ref}-before-${before.number}`, to: tip }], "rewind");
    await rewriteWorktree(
      context,
      inspection,
      newOperation("rewind", `to checkpoint ${checkpoint.number}`),
      async () => ({
        ...stateOnBranch(record, checkpoint.head, checkpoint.tree),
        staged: await treeOf(checkout, checkpoint.staged ?? checkpoint.head),
      }),
    );
    appendEvent(context.layout, record.id, { type: "rewound", checkpoint: checkpoint.number });
    return before;
  });
}
