import { despiteGc } from "../../base/git/connectivity.ts";
import { changesBetween, toChangedFile } from "../../base/git/diff.ts";
import { readHead, resolveRevision, updateRefs } from "../../base/git/refs.ts";
import { worktreeGitDir } from "../../base/git/repository.ts";
import { lockReason, setLockReason } from "../../base/git/worktrees.ts";
import { exitStatusOf, toHarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { ChangedFile } from "../../base/model/review.ts";
import { isContainer } from "../../base/model/runner.ts";
import type { StopReason } from "../../base/model/session.ts";
import type { RunResult } from "../../base/model/start.ts";
import { STOP_WORDS } from "../../base/model/stop-words.ts";
import { readJson } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import { warnInSession } from "../../core/context/warn.ts";
import { type Baseline, lossesSince } from "../../core/guard/git/baseline.ts";
import { noteSnapshot, readCheck } from "../../core/store/checks.ts";
import { noteEnding, readEnding } from "../../core/store/ending.ts";
import { appendEvent, readEvents } from "../../core/store/events.ts";
import { baselineRef, rescuedRef } from "../../core/store/layout.ts";
import { readLink } from "../../core/store/links.ts";
import { findRecord, readRecord, updateRecord } from "../../core/store/records.ts";
import { forgetRun, isStopRequested, liveRuns, type Run, runFile } from "../../core/store/runs.ts";
import type { ProcessEnd } from "../../runners/launch.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { recordOwnMerge } from "../../session/changes/borrowed.ts";
import { offerOf } from "../../session/changes/offer.ts";
import { removeSession } from "../../session/manage/remove/remove.ts";
import { takeCheckpoint } from "../../session/worktree/checkpoints.ts";
import { isUnchanged, lookAt } from "../../session/worktree/inspect.ts";

export const LOCK_REASON = "gz-ia: a command is running in this session";

/** Writes down how a run ended, and cleans up after it. */
export function finishRun(context: Context, run: Run, started: SessionRecord, end: ProcessEnd): Promise<RunResult> {
  const { layout } = context;
  const exitCode = end.timedOut ? exitStatusOf("timeout") : end.status;
  const asked: StopReason | null = end.timedOut ? "timeout" : isStopRequested(layout, run.key) ? "killed" : null;
  if (run.main && asked) noteEnding(layout, run.id, { stopReason: asked, resumeAt: null });
  const { stopReason, resumeAt } = run.main ? readEnding(layout, run.id) : { stopReason: asked, resumeAt: null };
  const hasFailedAtLimit = stopReason === "limit" && resumeAt === null;
  const isStopped = stopReason !== null || runnerOf(started).wasSignalled(end);
  const state = hasFailedAtLimit ? "failed" : isStopped ? "stopped" : exitCode === 0 ? "done" : "failed";
  if (stopReason) appendEvent(layout, run.id, { type: "stopped", reason: STOP_WORDS[stopReason] });
  appendEvent(layout, run.id, { type: "exited", exitCode, signal: end.signal });
  return withSessionLock(context, run.id, async () => {
    const { files, problem } = await concludeRun(context, run, { state, exitCode });
    const record = findRecord(layout, run.id)?.record ?? { ...started, state, exitCode };
    return {
      session: { ...toSession(layout, record), ...(problem && { problem }) },
      exitCode,
      finalMessage: record.finalMessage,
      files,
    };
  });
}

/** Call under the session's lock. Recovery calls it too, in place of a supervisor that was killed. */
export async function concludeRun(
  context: Context,
  run: Run,
  outcome: Pick<SessionRecord, "state" | "exitCode">,
): Promise<{ files: ChangedFile[]; problem?: string }> {
  const { layout, repository } = context;
  const isAlone = liveRuns(layout, run.id).every(({ key }) => key === run.key);
  try {
    await reportLosses(context, run).catch((error) => warnInSession(context, run.id, toHarnessError(error)));
    const current = findRecord(layout, run.id)?.record;
    if (!current || current.state === "no-changes") return { files: [] };
    // Its job goes on on its runner, and the next supervisor concludes that.
    if (run.main && outcome.exitCode === null && readLink(layout, run.id)?.run) return { files: [] };
    if (run.main && outcome.exitCode === null)
      noteEnding(layout, run.id, { stopReason: isStopRequested(layout, run.key) ? "killed" : "interrupted" });
    if (current.provider !== null) noteEnding(layout, run.id, { costUsd: costOf(context, run.id) });
    const record = await updateRecord(
      layout,
      run.id,
      run.main || (isAlone && current.provider === null) ? outcome : {},
    );
    if (!repository || !record.isWorktree) return { files: [] };
    const gitDir = worktreeGitDir(repository, run.id);
    if (isAlone && lockReason(gitDir) === LOCK_REASON) setLockReason(gitDir, null);
    const isToGoOn = outcome.exitCode === null || readEnding(layout, run.id).resumeAt !== null;
    const removable =
      run.main &&
      isAlone &&
      !record.keep &&
      !isToGoOn &&
      !needsAttention(context, run.id) &&
      !hasConversationInContainer(record);
    return { files: await despiteGc(repository, () => keepOrRemove(context, record, removable)) };
  } catch (error) {
    // The run's own exit status matters more than this, and the session stays as it is.
    warnInSession(context, run.id, toHarnessError(error));
    return { files: [], problem: toHarnessError(error).message };
  } finally {
    forgetRun(layout, run.key);
  }
}

/** As `no-changes`, a session that failed its check or met a limit would look like one that had nothing to do. */
function needsAttention({ layout }: Context, id: string): boolean {
  const { stopReason } = readEnding(layout, id);
  const isCutShort = stopReason !== null && stopReason !== "timeout" && stopReason !== "killed";
  return isCutShort || readCheck(layout, id)?.status === "failed";
}

/** The client keeps it in a home folder that would go with the container. */
function hasConversationInContainer({ runner, conversationId }: SessionRecord): boolean {
  return runner !== undefined && isContainer(runner.settings) && conversationId !== null;
}

function costOf({ layout }: Context, id: string): number {
  return readEvents(layout, id).events.reduce(
    (total, event) => total + (event.type === "usage" ? event.costUsd : 0),
    0,
  );
}

async function keepOrRemove(context: Context, record: SessionRecord, removable: boolean): Promise<ChangedFile[]> {
  let inspection = await lookAt(context, record);
  noteSnapshot(context.layout, record.id, inspection.snapshot.id);
  // A background job may write up to the moment that it is stopped.
  if (removable && isUnchanged(inspection) && (await runnerOf(record).stop(context, record.id)))
    inspection = await lookAt(context, record);
  if (removable && isUnchanged(inspection)) {
    await removeSession(context, readRecord(context.layout, record.id), {
      reason: "unchanged",
      keepRecord: true,
      inspection,
    });
    return [];
  }
  await takeCheckpoint(context, inspection, "end of run");
  const target = context.repository && (await readHead(context.repository));
  if (!target) return [];
  const { base, from } = await offerOf(context, await recordOwnMerge(context, inspection, target), target);
  return (await changesBetween(base, from, inspection.snapshot.tree)).map(toChangedFile);
}

async function reportLosses(context: Context, run: Run): Promise<void> {
  const { layout, repository } = context;
  if (!repository) return;
  const baseline = readJson<Baseline>(runFile(layout, run.key, "baseline"));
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
