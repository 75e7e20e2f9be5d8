import { isDeepStrictEqual } from "node:util";
import { HarnessError, hint } from "../../base/model/error.ts";
import { type Operation, operationInWords, type Reversal, type UndoOptions } from "../../base/model/history.ts";
import { handleOf } from "../../base/model/session.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { withUndoLock } from "../../core/context/locks.ts";
import { pickSession } from "../../core/context/lookup.ts";
import { newOperation } from "../../core/store/history.ts";
import type { Step } from "../../core/store/step.ts";
import { isBaseStep } from "./base-refusals.ts";
import { readTimeline } from "./list.ts";
import { reverseSteps } from "./reverse.ts";
import type { LoggedSession, Timeline } from "./timeline.ts";

const SEE_HISTORY = hint("See what has been done", ["gz-ia", "history"]);

/** What to take back. */
interface Choice {
  /** As they were logged, oldest first. */
  chosen: Step[];
  /** What is reversed, newest first. */
  steps: Step[];
}

const whole = (timeline: Timeline, chosen: Step[]): Choice => ({ chosen, steps: timeline.toReverse(chosen) });

export async function undo(context: Context, options: UndoOptions): Promise<Reversal> {
  requireHuman(context, "undo");
  requireRepository(context);
  const { operation: handle } = options;
  const session = handle === undefined ? null : sessionNamed(readTimeline(context), handle);
  if (session !== null) return takeOut(context, session, options);
  return takeBack(context, options, (timeline) => {
    if (handle !== undefined) return whole(timeline, standingStepsOf(timeline, handle));
    const steps = timeline.nextToUndo();
    if (steps.length > 0) return whole(timeline, steps);
    throw new HarnessError("failed", "There is no get or delete to take back.", [
      hint("See what can be restored", ["gz-ia", "list", "--deleted"]),
      SEE_HISTORY,
    ]);
  });
}

export function redo(context: Context, options: Pick<UndoOptions, "dryRun">): Promise<Reversal> {
  requireHuman(context, "redo");
  requireRepository(context);
  return takeBack(context, options, (timeline) => {
    const steps = timeline.nextToRedo();
    if (steps.length === 0) throw new HarnessError("failed", "There is no undo to take back.", [SEE_HISTORY]);
    refuseIfTouched(timeline, steps);
    return whole(timeline, steps);
  });
}

/** A session's whole name or id comes first, then the start of an operation's id, then the start of a session's. */
function sessionNamed(timeline: Timeline, handle: string): LoggedSession | null {
  const sessions = timeline.sessions();
  const isExact = sessions.some(({ id, name }) => id === handle || name === handle.normalize());
  return isExact || !timeline.list().some(({ id }) => id.startsWith(handle)) ? pickSession(sessions, handle) : null;
}

/** The check takes long, so it holds no lock. `takeBack` then refuses if the branch has moved meanwhile. */
async function takeOut(context: Context, session: LoggedSession, options: UndoOptions): Promise<Reversal> {
  const timeline = readTimeline(context);
  const chosen = timeline.lastGetOf(session.id);
  const [get, ...deletion] = chosen;
  if (get === undefined || !isBaseStep(get)) {
    throw new HarnessError("refused", `Session ${handleOf(session)} has no get that still stands.`, [
      hint("See what has been done to it", ["gz-ia", "history", handleOf(session)]),
    ]);
  }
  const { requireRestPasses, withoutGet } = await import("./take-out.ts");
  const step = await withoutGet(context, get, options.dryRun === true);
  const others = timeline.landedSince(get.operation).filter((id) => id !== session.id);
  const returnsToBeforeGet = step === get && others.length === 0;
  if (!options.dryRun && options.check !== false && !returnsToBeforeGet) {
    // What would stop the undo anyway is said before a long check.
    await withUndoLock(context, () => reverseSteps(context, [step], newOperation("undo"), true));
    await requireRestPasses(context, step, others);
  }
  const steps = [...deletion.map((one) => timeline.latest(one)), step];
  return takeBack(context, options, (now) => {
    const still = now.lastGetOf(session.id);
    if (isDeepStrictEqual(still, chosen)) return { chosen: still, steps };
    throw new HarnessError("refused", "The history changed while this was being prepared.", ["Run the command again."]);
  });
}

function standingStepsOf(timeline: Timeline, prefix: string): Step[] {
  const matches = timeline.list().filter(({ id }) => prefix !== "" && id.startsWith(prefix));
  const [operation] = matches;
  if (operation === undefined)
    throw new HarnessError("not-found", `The history has no operation or session "${prefix}".`, [SEE_HISTORY]);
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

/** Taking something back is an operation like any other. */
function takeBack(context: Context, options: UndoOptions, choose: (timeline: Timeline) => Choice): Promise<Reversal> {
  return withUndoLock(context, async () => {
    const timeline = readTimeline(context);
    const { chosen, steps } = choose(timeline);
    // It may be only a part of the operation that is left to take back.
    const operation = { ...operationOf(timeline, chosen), summary: timeline.summaryOf(chosen) };
    if (options.expect !== undefined && options.expect !== operation.id) {
      const message = `The next to take back is now the ${operationInWords(operation)}, so nothing was changed.`;
      throw new HarnessError("refused", message, [SEE_HISTORY]);
    }
    if (steps.some(({ effect }) => effect.type === "push")) {
      const message = `The ${operationInWords(operation)} has left this machine, and cannot be undone.`;
      throw new HarnessError("refused", message, [
        "Close its pull request and delete its branch on the remote, or change the session and publish again.",
      ]);
    }
    await reverseSteps(context, steps, { ...newOperation("undo"), undoes: operation.id }, options.dryRun === true);
    return { undone: operation.kind, ids: [...new Set(chosen.map(({ session }) => session))], operation };
  });
}
