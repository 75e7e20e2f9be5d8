import { despiteGc } from "../../base/git/connectivity.ts";
import { changesBetween, toChangedFile } from "../../base/git/diff.ts";
import { readHead, resolveRevision, updateRefs } from "../../base/git/refs.ts";
import { worktreeGitDir } from "../../base/git/repository.ts";
import { lockReason, setLockReason } from "../../base/git/worktrees.ts";
import { now } from "../../base/model/clock.ts";
import { OutOfReach, toHarnessError } from "../../base/model/error.ts";
import { ending, type RunEvent, transition } from "../../base/model/lifecycle.ts";
import { withNeeds } from "../../base/model/needs.ts";
import { holdAfter } from "../../base/model/queue.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { ChangedFile } from "../../base/model/review.ts";
import { isContainer } from "../../base/model/runner.ts";
import { STOP_WORDS } from "../../base/model/session.ts";
import type { RunResult } from "../../base/model/start.ts";
import { type Context, warnInSession } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import { baselineSchema, lossesSince } from "../../core/guard/git/baseline.ts";
import { noteSnapshot, readCheck } from "../../core/store/checks.ts";
import { appendEvent, readEvents } from "../../core/store/events.ts";
import { readHold, saveHold } from "../../core/store/holds.ts";
import { baselineRef, type Layout, rescuedRef } from "../../core/store/layout.ts";
import { changeState, saveAfter } from "../../core/store/lifecycle.ts";
import { readLink, updateLink } from "../../core/store/links.ts";
import { findRecord, readRecord, updateRecord, withRecordsLock } from "../../core/store/records.ts";
import { forgetRun, isStopRequested, liveRuns, type Run, runFile } from "../../core/store/runs.ts";
import { readStateFile } from "../../core/store/state-file.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { recordOwnMerge } from "../../session/changes/borrowed.ts";
import { offerOf } from "../../session/changes/offer.ts";
import { removeSession } from "../../session/manage/remove/remove.ts";
import { takeCheckpoint } from "../../session/worktree/checkpoints.ts";
import { isUnchanged, lookAt } from "../../session/worktree/inspect.ts";
import { eventOf, exitCodeOf, type RunEnd, signOf } from "./ending.ts";

export const LOCK_REASON = "gz-ia: a command is running in this session";

/** Cleans up after a run, and then writes down how it ended. */
export function finishRun(
  context: Context,
  run: Run & { began: number },
  started: SessionRecord,
  end: RunEnd,
): Promise<RunResult> {
  const { layout } = context;
  const { id } = run;
  const exitCode = exitCodeOf(end);
  const event = eventOf(end, {
    isAgent: run.main && started.provider !== null,
    wasAskedToStop: isStopRequested(layout, run.key),
    wasSignalled: runnerOf(started).wasSignalled(end),
  });
  const stopReason = event.type === "ended" ? event.ending.stopReason : event.type === "paused" ? event.reason : null;
  if (stopReason) appendEvent(layout, id, { type: "stopped", reason: STOP_WORDS[stopReason] });
  appendEvent(layout, id, { type: "exited", exitCode, signal: end.signal });
  return withSessionLock(context, id, async () => {
    const { files, changedNothing, problem } = await cleanUp(context, run, event, !end.isUnwatched);
    const last: RunEvent = event.type === "ended" ? { ...event, ending: { ...event.ending, changedNothing } } : event;
    if (run.main) await recordEnd(layout, id, last, { began: run.began, turnedAway: end.turnedAway });
    else if (last.type === "ended" && started.provider === null && isAlone(layout, run))
      await changeState(layout, id, { type: "exec-ended", ending: last.ending });
    // Only now that the end is written down, or a crash would leave a finished job looking interrupted.
    if (run.main && runnerOf(started).hasMirror) await updateLink(layout, id, { run: null, pending: null });
    forgetRun(layout, run.key);
    const record = findRecord(layout, id)?.record ?? { ...started, lifecycle: transition(started.lifecycle, last) };
    const session = toSession(layout, record);
    return {
      session: problem ? withNeeds({ ...session, problem }) : session,
      exitCode,
      finalMessage: record.finalMessage,
      files,
    };
  });
}

/** The session's state and its provider's hold change in one step, or the slot that is freed would start the next task. */
function recordEnd(
  layout: Layout,
  id: string,
  event: RunEvent,
  { began, turnedAway }: { began: number } & Pick<RunEnd, "turnedAway">,
): Promise<void> {
  return withRecordsLock(layout, () => {
    const record = findRecord(layout, id)?.record;
    if (record?.lifecycle.kind !== "running") return;
    const { provider, lifecycle } = record;
    if (provider !== null) {
      const sign = signOf(event, turnedAway, { id, task: lifecycle.task, began, now: now() });
      if (!lifecycle.isStopping) saveHold(layout, provider, holdAfter(readHold(layout, provider), sign, now()));
    }
    saveAfter(layout, provider === null ? record : { ...record, costUsd: costOf(layout, id) }, event);
  });
}

/** For an error before the session's run had begun. Does nothing once that run has been written down. */
export async function failToStart({ layout }: Context, id: string, owner: string, error: unknown): Promise<void> {
  const state = findRecord(layout, id)?.record.lifecycle;
  if (state?.kind !== "running" || state.owner !== owner) return;
  const { message, hints } = toHarnessError(error);
  // Nobody may be watching.
  appendEvent(layout, id, { type: "warning", message, hints });
  const stopReason = error instanceof OutOfReach ? "interrupted" : null;
  const how = ending("failed", { exitCode: 1, stopReason, failure: message, cause: "start", changedNothing: true });
  await recordEnd(layout, id, { type: "ended", ending: how }, { began: now() });
}

/** In place of a supervisor that was killed. Call under the session's lock. The session's state already says so. */
export async function finishAbandonedRun(context: Context, run: Run): Promise<void> {
  const { layout } = context;
  // A job on a runner goes on, and its next supervisor cleans up after it.
  if (run.main && readLink(layout, run.id)?.run) await reportLosses(context, run);
  else {
    await cleanUp(context, run, null, false);
    const record = findRecord(layout, run.id)?.record;
    if (record?.provider) await updateRecord(layout, run.id, { costUsd: costOf(layout, run.id) });
    else if (record && !run.main && isAlone(layout, run))
      await changeState(layout, run.id, { type: "exec-ended", ending: ending("stopped") });
  }
  forgetRun(layout, run.key);
}

const isAlone = (layout: Layout, run: Run): boolean => liveRuns(layout, run.id).every(({ key }) => key === run.key);

interface Work {
  files: ChangedFile[];
  changedNothing: boolean;
  problem?: string;
}

async function cleanUp(context: Context, run: Run, event: RunEvent | null, listsFiles: boolean): Promise<Work> {
  const { layout, repository } = context;
  try {
    await reportLosses(context, run);
    const record = findRecord(layout, run.id)?.record;
    if (!repository || !record?.isWorktree || record.worktreeRemoved)
      return { files: [], changedNothing: record?.isWorktree === true };
    const gitDir = worktreeGitDir(repository, run.id);
    const isLast = isAlone(layout, run);
    if (isLast && lockReason(gitDir) === LOCK_REASON) setLockReason(gitDir, null);
    const mayGo = run.main && isLast && !record.keep && !hasConversationInContainer(record);
    const removal = mayGo && event && needsNobody(layout, run.id, event) ? event : null;
    return await despiteGc(repository, () => keepOrRemove(context, record, removal, listsFiles));
  } catch (error) {
    // The run's own exit status matters more than this, and the session stays as it is.
    warnInSession(context, run.id, toHarnessError(error));
    return { files: [], changedNothing: false, problem: toHarnessError(error).message };
  }
}

/** As `no-changes`, a session that failed or is to go on would look like one that had nothing to do. */
function needsNobody(layout: Layout, id: string, event: RunEvent): boolean {
  if (event.type !== "ended" || event.ending.outcome === "failed") return false;
  return (event.ending.stopReason ?? "killed") === "killed" && readCheck(layout, id)?.status !== "failed";
}

/** The client keeps it in a home folder that would go with the container. */
function hasConversationInContainer({ runner, conversationId }: SessionRecord): boolean {
  return runner !== undefined && isContainer(runner.settings) && conversationId !== null;
}

function costOf(layout: Layout, id: string): number {
  return readEvents(layout, id).events.reduce(
    (total, event) => total + (event.type === "usage" ? event.costUsd : 0),
    0,
  );
}

/** `removal` is the end of a run after which an unchanged worktree is removed. */
async function keepOrRemove(
  context: Context,
  record: SessionRecord,
  removal: RunEvent | null,
  listsFiles: boolean,
): Promise<Work> {
  let inspection = await lookAt(context, record);
  noteSnapshot(context.layout, record.id, inspection.snapshot.id);
  // A background job may write up to the moment that it is stopped.
  if (removal && isUnchanged(inspection) && (await runnerOf(record).stop(context, record.id)))
    inspection = await lookAt(context, record);
  if (removal && isUnchanged(inspection)) {
    const current = readRecord(context.layout, record.id);
    // The trash gets the state that is about to be written.
    const ended = { ...current, lifecycle: transition(current.lifecycle, removal) };
    await removeSession(context, ended, { reason: "unchanged", keepRecord: true, inspection });
    return { files: [], changedNothing: true };
  }
  const changedNothing = isUnchanged(inspection);
  await takeCheckpoint(context, inspection, "end of run");
  const target = context.repository && (await readHead(context.repository));
  inspection = await recordOwnMerge(context, inspection, target);
  if (!target || !listsFiles) return { files: [], changedNothing };
  const { base, from } = await offerOf(context, inspection, target);
  return { files: (await changesBetween(base, from, inspection.snapshot.tree)).map(toChangedFile), changedNothing };
}

function reportLosses(context: Context, run: Run): Promise<void> {
  return compareWithBaseline(context, run).catch((error) => warnInSession(context, run.id, toHarnessError(error)));
}

async function compareWithBaseline(context: Context, run: Run): Promise<void> {
  const { layout, repository } = context;
  if (!repository) return;
  const baseline = readStateFile(runFile(layout, run.key, "baseline"), baselineSchema);
  const losses = baseline ? await lossesSince(repository, baseline) : [];
  for (const { what, restore } of losses) {
    warnInSession(context, run.id, {
      message: `During this run, ${what}.`,
      hints: [`If that was not you, restore it: ${restore}`],
    });
  }
  const pin = baselineRef(run.key);
  const held = losses.length > 0 ? await resolveRevision(repository, pin) : null;
  await updateRefs(
    repository,
    [{ ref: pin, to: null }, ...(held ? [{ ref: rescuedRef(run.key), to: held }] : [])],
    "end of run",
  );
}
