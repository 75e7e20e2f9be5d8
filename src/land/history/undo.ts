import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import { type Operation, operationInWords, type Reversal, type UndoOptions } from "../../base/model/history.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { withBaseLock } from "../../core/context/locks.ts";
import { newOperation } from "../../core/store/history.ts";
import type { Cause, Step } from "../../core/store/step.ts";
import { readTimeline } from "./list.ts";
import { checkBaseEffects, reverseBaseEffect } from "./reverse-base.ts";
import { checkSessionEffect, reverseSessionEffect } from "./reverse-session.ts";
import { checkWorktreeEffect, reverseWorktreeEffect } from "./reverse-worktree.ts";
import { originOf, type Timeline } from "./timeline.ts";

const SEE_HISTORY = hint("See what has been done", ["gz-ia", "history"]);

export function undo(context: Context, options: UndoOptions): Promise<Reversal> {
  requireHuman(context, "undo");
  return takeBack(context, options, (timeline) => {
    if (options.operation !== undefined) return standingStepsOf(timeline, options.operation);
    const steps = timeline.nextToUndo();
    if (steps.length > 0) return steps;
    throw new HarnessError("failed", "There is no get or delete to take back.", [
      hint("See what can be restored", ["gz-ia", "list", "--deleted"]),
      SEE_HISTORY,
    ]);
  });
}

export function redo(context: Context, options: Pick<UndoOptions, "dryRun">): Promise<Reversal> {
  requireHuman(context, "redo");
  return takeBack(context, options, (timeline) => {
    const steps = timeline.nextToRedo();
    if (steps.length === 0) throw new HarnessError("failed", "There is no undo to take back.", [SEE_HISTORY]);
    refuseIfTouched(timeline, steps);
    return steps;
  });
}

function standingStepsOf(timeline: Timeline, prefix: string): Step[] {
  const matches = timeline.list().filter(({ id }) => prefix !== "" && id.startsWith(prefix));
  const [operation] = matches;
  if (operation === undefined) throw new HarnessError("not-found", `There is no operation "${prefix}".`, [SEE_HISTORY]);
  if (matches.length > 1) {
    const ids = matches.map(({ id }) => id).join(", ");
    throw new HarnessError("not-found", `"${prefix}" could be any of ${ids}.`, ["Type more of the id."]);
  }
  if (operation.undone)
    throw new HarnessError("refused", `The ${operationInWords(operation)} has been taken back already.`, [SEE_HISTORY]);
  const steps = timeline.stepsOf(operation.id).filter((step) => timeline.stands(step));
  refuseIfTouched(timeline, steps);
  return steps;
}

function operationOf(timeline: Timeline, steps: Step[]): Operation {
  return timeline.list().find(({ id }) => id === steps[0]?.operation) as Operation;
}

function refuseIfTouched(timeline: Timeline, steps: Step[]): void {
  for (const step of steps.toReversed()) {
    const obstacle = timeline.obstacleTo(step);
    if (obstacle === undefined) continue;
    const later = operationOf(timeline, [obstacle]);
    const thing = obstacle.session === step.session ? "session" : "branch";
    throw new HarnessError(
      "refused",
      `Since the ${operationOf(timeline, steps).summary}, the ${operationInWords(later)} has touched the same ${thing}.`,
      [hint("Take that back first", ["gz-ia", "undo", later.id])],
    );
  }
}

/** Checks every effect, and only then reverses them, newest first. That is an operation like any other. */
function takeBack(context: Context, options: UndoOptions, choose: (timeline: Timeline) => Step[]): Promise<Reversal> {
  requireRepository(context);
  return withBaseLock(context, async () => {
    const timeline = readTimeline(context);
    const chosen = choose(timeline);
    // It may be only a part of the operation that is left to take back.
    const operation = { ...operationOf(timeline, chosen), summary: timeline.summaryOf(chosen) };
    if (options.expect !== undefined && options.expect !== operation.id) {
      const message = `The next to take back is now the ${operationInWords(operation)}, so nothing was changed.`;
      throw new HarnessError("refused", message, [SEE_HISTORY]);
    }
    const steps = chosen.map((step) => timeline.latest(step)).reverse();
    await checkSteps(context, operation, steps, options.dryRun === true);
    const cause = { ...newOperation("undo"), undoes: operation.id };
    for (const step of options.dryRun ? [] : steps) await reverse(context, step, { ...cause, origin: originOf(step) });
    return { undone: operation.kind, ids: [...new Set(chosen.map(({ session }) => session))], operation };
  });
}

async function checkSteps(context: Context, operation: Operation, steps: Step[], dryRun: boolean): Promise<void> {
  if (steps.some(({ effect }) => effect?.type === "push")) {
    throw new HarnessError(
      "refused",
      `The ${operationInWords(operation)} has left this machine, and cannot be undone.`,
      ["Close its pull request and delete its branch on the remote, or change the session and publish again."],
    );
  }
  if (steps.some(({ effect }) => effect === null)) {
    throw new HarnessError("refused", `This gz-ia cannot take back the ${operationInWords(operation)}.`, [
      "If a later release logged it, upgrade gz-ia.",
    ]);
  }
  await checkBaseEffects(context, steps, dryRun);
  for (const { effect, session } of steps) {
    if (effect?.type === "worktree") await checkWorktreeEffect(context, session, effect);
    if (effect?.type === "session") await checkSessionEffect(context, session, effect);
  }
}

async function reverse(context: Context, { effect, session }: Step, cause: Cause): Promise<void> {
  if (effect?.type === "base") await reverseBaseEffect(context, session, effect, cause);
  if (effect?.type === "worktree") await reverseWorktreeEffect(context, session, effect, cause);
  if (effect?.type === "session") await reverseSessionEffect(context, session, effect, cause);
}
