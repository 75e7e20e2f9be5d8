import { readSettings, type Setting } from "../../base/git/config.ts";
import { lockReason, setLockReason } from "../../base/git/worktrees.ts";
import { now } from "../../base/model/clock.ts";
import { HarnessError, hint, toHarnessError } from "../../base/model/error.ts";
import { newTask, type Task, takesNewJob } from "../../base/model/lifecycle.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import type { LaunchOptions, RunResult } from "../../base/model/start.ts";
import { writeJson } from "../../base/system/files.ts";
import { stopFamily } from "../../base/system/stop.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { ensureGuard } from "../../core/context/guard.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import { noteBaseline } from "../../core/guard/git/baseline.ts";
import { appendEvent } from "../../core/store/events.ts";
import { baselineRef, type Layout } from "../../core/store/layout.ts";
import { changeState, saveAfter, stateOf } from "../../core/store/lifecycle.ts";
import { readLink } from "../../core/store/links.ts";
import { asOwner } from "../../core/store/owners.ts";
import { readRecord, updateRecord, withRecordsLock } from "../../core/store/records.ts";
import { beginRun, forgetRun, isStopRequested, liveRuns, type Run, runFile, saveRun } from "../../core/store/runs.ts";
import { type ProcessEnd, type ProcessOptions, type Program, runProcess } from "../../runners/launch.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { requireWorktree } from "../../session/worktree/inspect.ts";
import type { RunEnd } from "./ending.ts";
import { failToStart, finishRun, LOCK_REASON } from "./finish.ts";

export interface Supervision extends Pick<LaunchOptions, "stdio" | "timeoutMs"> {
  onStart?(): void;
}

/** A run that has its session, with the worktree in place. */
export interface HeldRun {
  record: SessionRecord;
  run: Run;
  /** Preparations can be made meanwhile, but no process may start before this. */
  baselineNoted: Promise<void>;
}

/** One process of a run, from its start to its own judgement of how it ended. */
export async function runProgram(
  context: Context,
  { record, run, baselineNoted }: HeldRun,
  program: Program,
  { stdio = "log", timeoutMs, onStart }: Supervision,
): Promise<ProcessEnd> {
  const { layout } = context;
  appendEvent(layout, run.id, { type: "started", command: program.label ?? program.argv, sandboxed: record.sandboxed });
  let started = run;
  const options: ProcessOptions = {
    stdio,
    timeoutMs,
    key: run.key,
    notBefore: baselineNoted,
    onStart(child) {
      started = { ...run, child };
      saveRun(layout, started);
      onStart?.();
      return isStopRequested(layout, run.key);
    },
  };
  const end = await runProcess(context, record, { ...program, needsServices: true }, options);
  if (run.main) await stopLeftovers(context, record, started, program);
  return (await program.conclude?.(end, isStopRequested(layout, run.key))) ?? end;
}

/** A background job would go on writing to a session that is said to be done. A sandbox takes its own along as it ends. */
async function stopLeftovers(
  context: Context,
  record: SessionRecord,
  { key, child }: Run,
  program: Program,
): Promise<void> {
  if (runnerOf(record).hasPrivateGit || !record.isWorktree) return;
  const hadAny = await stopFamily({ variable: "GZ_IA_RUN", value: key, roots: child ? [child] : [] });
  // A client's own helpers often outlast it by a moment, which is not worth a word.
  if (hadAny && !program.handlers?.hook)
    context.notify({ level: "info", message: "Stopped the jobs that it left in the background." });
}

/**
 * Holds a session, guarded and marked as running, for as long as `work` takes, and then cleans up after it.
 * `main` is the session's own job, as against an `exec` beside it. Only that one cleans up an unchanged session.
 */
export async function superviseWork(
  context: Context,
  id: string,
  main: boolean,
  work: (held: HeldRun) => Promise<RunEnd>,
): Promise<RunResult> {
  const { run, lock } = beginRun(context.layout, id, main);
  try {
    const { record, settings } = await withSessionLock(context, id, () => prepare(context, run));
    const began = now();
    const baselineNoted = settings ? saveBaseline(context, run, settings) : Promise.resolve();
    const baselineSettled = baselineNoted.catch(() => {});
    const end = await work({ record, run, baselineNoted }).catch(async (error) => {
      await baselineSettled;
      const reason = toHarnessError(error).message;
      await finishRun(context, { ...run, began }, record, { status: 1, signal: null, timedOut: false, reason });
      throw error;
    });
    return await finishRun(context, { ...run, began }, record, end);
  } finally {
    forgetRun(context.layout, run.key);
    lock.release();
  }
}

/** A session has one job at a time. */
export function requireNoJob(layout: Layout, record: SessionRecord): void {
  const state = stateOf(layout, record);
  if (takesNewJob(state) && !liveRuns(layout, record.id).some(({ main }) => main)) return;
  const handle = handleOf(record);
  throw new HarnessError("refused", `Session ${handle} is still ${state.kind === "queued" ? "queued" : "working"}.`, [
    hint("Wait for it", ["gz-ia", "wait", handle]),
    hint("Or stop it", ["gz-ia", "kill", handle]),
  ]);
}

/** For a run that has had its turn elsewhere: in the developer's queue, for a runner, or from a client. */
export function runAtOnce<T>(context: Context, id: string, terms: Partial<Task>, work: () => Promise<T>): Promise<T> {
  const { layout } = context;
  return asOwner(layout, async (owner) => {
    await withRecordsLock(layout, () => {
      const record = readRecord(layout, id);
      requireNoJob(layout, record);
      saveAfter(layout, record, { type: "submitted", task: newTask(now(), { ...terms, atOnce: true }), owner });
    });
    return work().catch(async (error) => {
      await failToStart(context, id, owner, error);
      throw error;
    });
  });
}

/** Also gives the base's git settings, if the session has a worktree. */
async function prepare(context: Context, run: Run): Promise<{ record: SessionRecord; settings: Setting[] | null }> {
  const { layout, repository } = context;
  let record = readRecord(layout, run.id);
  let settings: Setting[] | null = null;
  if (repository && record.isWorktree) {
    if (record.worktreeRemoved)
      record = await (await import("../../session/manage/remove/restore.ts")).restoreLocked(context, run.id);
    const { gitDir } = requireWorktree(context, record);
    settings = await readSettings(repository);
    await ensureGuard(context, record, settings);
    // A job that is only being followed again needs nothing of its runner, which may be out of reach.
    if (runnerOf(record).hasMirror && !(run.main && readLink(layout, run.id)?.run))
      await (await import("../../session/manage/create/far-session.ts")).ensureFarSession(context, record);
    if (lockReason(gitDir) === null) setLockReason(gitDir, LOCK_REASON);
  }
  if (!run.main) return { record: await updateRecord(layout, run.id, {}), settings };
  // From here on a stop finds the run. One that came earlier is heeded now.
  const state = await changeState(layout, run.id, { type: "started" });
  if (state?.kind !== "running" || (state.isStopping && state.activity === "starting"))
    throw new HarnessError("failed", `Session ${handleOf(record)} was stopped before it had started.`);
  return { record: readRecord(layout, run.id), settings };
}

async function saveBaseline(context: Context, { key }: Run, settings: Setting[]): Promise<void> {
  const baseline = await noteBaseline(requireRepository(context), settings, baselineRef(key));
  writeJson(runFile(context.layout, key, "baseline"), baseline);
}

export function announce(context: Context, record: SessionRecord, hasToolGuard: boolean): void {
  if (!record.isWorktree) return;
  const network = Array.isArray(record.network) ? record.network.join(",") : record.network;
  const protections = [
    "git guard",
    ...(hasToolGuard ? ["tool guard"] : []),
    runnerOf(record).confines ? `sandbox (network: ${network})` : "no sandbox",
  ];
  context.notify({
    level: "info",
    announces: record.id,
    message: `Session ${handleOf(record)} on ${record.branch}${record.runner ? `, runner ${record.runner.name}` : ""}: ${protections.join(", ")}.`,
  });
}
