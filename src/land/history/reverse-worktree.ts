import { resolveRevision, shortBranch } from "../../base/git/refs.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { branchRef, handleOf } from "../../base/model/session.ts";
import type { Context } from "../../core/context/context.ts";
import { appendEvent } from "../../core/store/events.ts";
import { readRecord } from "../../core/store/records.ts";
import type { Cause, WorktreeEffect } from "../../core/store/step.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { inspect, lookAt } from "../../session/worktree/inspect.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import { isStateKept } from "../../session/worktree/keep-states.ts";
import { rewriteWorktree } from "../../session/worktree/rewrite.ts";
import { requireIdle } from "../../session/worktree/save-work.ts";
import { isAtState } from "../../session/worktree/state.ts";

/** Refuses unless the worktree is still as the effect left it. */
async function checkEffect(context: Context, id: string, { before, after }: WorktreeEffect): Promise<Inspection> {
  const record = readRecord(context.layout, id);
  requireIdle(context, record);
  const seen = await lookAt(context, record);
  // A state holds its large files themselves if a sync made it, and stand-ins if a rewind did.
  const isComparable = seen.snapshot.standIns.length === 0 || seen.snapshot.tree === after.files;
  const inspection = isComparable ? seen : await inspect(context, record);
  const { checkout } = inspection;
  const refuse = (reason: string): never => {
    throw new HarnessError("refused", reason, [
      hint("Choose a checkpoint to rewind to instead", ["gz-ia", "checkpoints", handleOf(record)]),
    ]);
  };
  if (!(await isAtState(inspection, after)))
    refuse(`The worktree of ${handleOf(record)} has changed since, so taking that back would drop newer work.`);
  if (!(await isStateKept(checkout, before))) refuse("That is too old to take back: git has collected its files.");
  const otherBranch = before.ref === branchRef(id) ? null : before.ref;
  if (otherBranch !== null && (await resolveRevision(checkout, otherBranch)) !== before.head)
    refuse(`${shortBranch(otherBranch)}, which the worktree was on, has moved since.`);
  return inspection;
}

export function worktreeReversal(context: Context, id: string, effect: WorktreeEffect, cause: Cause) {
  const check = () => checkEffect(context, id, effect);
  const reverse = async (): Promise<void> => {
    await rewriteWorktree(context, await check(), cause, async () => effect.before);
    appendEvent(context.layout, id, { type: "undone", what: `operation ${cause.undoes}` });
  };
  return { check, apply: () => changeWorktree(context, id, reverse) };
}
