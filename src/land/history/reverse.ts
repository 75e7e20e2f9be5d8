import { toHarnessError } from "../../base/model/error.ts";
import { withoutInterruption } from "../../base/system/signals.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { undoLockName, withBaseLock, withSessionLock } from "../../core/context/locks.ts";
import { newOperation } from "../../core/store/history.ts";
import { closeJournal, type UndoIntent, writeJournal } from "../../core/store/journal.ts";
import type { Cause, Step } from "../../core/store/step.ts";
import { readTrashEntry } from "../../core/store/trash.ts";
import { restoreLocked } from "../../session/manage/remove/restore.ts";
import { isBaseStep } from "./base-refusals.ts";
import { readTimeline } from "./list.ts";
import { baseReversal } from "./reverse-base.ts";
import { sessionReversal } from "./reverse-session.ts";
import { worktreeReversal } from "./reverse-worktree.ts";
import { originOf } from "./timeline.ts";

/** One journalled change, which happens whole or not at all. `check` changes nothing, and refuses as `apply` would. */
interface Change {
  check?(): Promise<unknown>;
  apply(): Promise<unknown>;
}

/** The branch moves once, and no session is removed before it has. */
function changesFor(context: Context, steps: Step[], cause: Cause, dryRun = false): Change[] {
  const [early, late]: [Change[], Change[]] = [[], []];
  for (const step of steps) {
    const { effect, session } = step;
    const own = { ...cause, origin: originOf(step) };
    if (effect.type === "worktree") early.push(worktreeReversal(context, session, effect, own));
    if (effect.type === "session")
      (effect.before.place === "trash" ? late : early).push(sessionReversal(context, session, effect, own));
    // After the undo only the session has this work, so it comes back if it was swept away as integrated.
    const isNamed = steps.some((other) => other.session === session && other.effect.type === "session");
    if (effect.type === "base" && effect.after.integration && !isNamed && readTrashEntry(context.layout, session))
      early.push({ apply: () => withSessionLock(context, session, () => restoreLocked(context, session, cause)) });
  }
  const [newest, ...older] = steps.filter(isBaseStep);
  return [...early, ...(newest ? [baseReversal(context, [newest, ...older], cause, dryRun)] : []), ...late];
}

/** Reverses all of these steps, which are newest first, or none. Call under the undo lock. */
export async function reverseSteps(context: Context, steps: Step[], cause: Cause, dryRun: boolean): Promise<void> {
  const changes = changesFor(context, steps, cause, dryRun);
  if (changes.length === 1 && !dryRun) return void (await changes[0]?.apply());
  for (const change of changes) await change.check?.();
  if (!dryRun) await withoutInterruption(() => carryOut(context, { kind: "undo", cause, steps, isRollBack: false }));
}

/** Does what the log does not show as done yet. If that fails, it takes back what was done, and throws. */
async function carryOut(context: Context, intent: UndoIntent): Promise<void> {
  const { cause, steps, isRollBack } = intent;
  const logged = (): Step[] => readTimeline(context).stepsOf(cause.operation);
  writeJournal(context.layout, undoLockName(context), intent);
  try {
    const done = new Set(logged().map(originOf));
    const left = steps.filter((step) => !done.has(originOf(step)));
    for (const change of changesFor(context, left, cause)) await change.apply();
  } catch (error) {
    const back = { ...newOperation("undo"), undoes: cause.operation };
    if (!isRollBack)
      await carryOut(context, { kind: "undo", cause: back, steps: logged().toReversed(), isRollBack: true });
    throw error;
  } finally {
    closeJournal(context.layout, undoLockName(context));
  }
}

/** Finishes an undo that was killed. If the developer has changed what it needs since, it is rolled back. */
export async function recoverUndo(context: Context, intent: UndoIntent): Promise<void> {
  const fate = await withBaseLock(context, () => carryOut(context, intent)).then(
    () => (intent.isRollBack ? "has been rolled back." : "has now been finished."),
    (error) => `could not be finished. ${toHarnessError(error).message}`,
  );
  warnOf(context, { message: `An interrupted undo of several steps ${fate}` });
}
