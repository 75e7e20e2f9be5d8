import { HarnessError, hint } from "../../base/model/error.ts";
import { isInQueue, isInterrupted, isUnstarted, type Lifecycle, taskOf } from "../../base/model/lifecycle.ts";
import { isHolding } from "../../base/model/queue.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf, type Session } from "../../base/model/session.ts";
import type { Corrections, ResumeOptions, RunResult } from "../../base/model/start.ts";
import { requireHuman, requireMayChange } from "../../core/context/caller.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { findSession } from "../../core/context/lookup.ts";
import { obstacleFinder } from "../../core/context/obstacles.ts";
import { readHold, saveHold } from "../../core/store/holds.ts";
import { readJob, saveJob } from "../../core/store/jobs.ts";
import type { Layout } from "../../core/store/layout.ts";
import { saveAfter, stateOf } from "../../core/store/lifecycle.ts";
import { readStopped, saveStopped } from "../../core/store/lists.ts";
import { asOwner } from "../../core/store/owners.ts";
import { findRecord, readRecord, scanRecords, withRecordsLock } from "../../core/store/records.ts";
import { rulesAmong, saveRules } from "../../core/store/rules.ts";
import { planCorrections, planResume } from "../agents/start.ts";
import { markBusy } from "../supervisor/notify.ts";
import { requireNoJob } from "../supervisor/supervise.ts";
import { renewTrain } from "./batch.ts";
import { dispatchInBackground } from "./dispatch.ts";
import { seeThrough } from "./run-task.ts";
import { bringBackFollowers, resumeFollowers, submit, termsOf } from "./submit.ts";

const isCorrection = (options: Corrections): boolean =>
  options.timeoutMs !== undefined || Object.keys(rulesAmong(options)).length > 0;

function correct(layout: Layout, id: string, options: Corrections): void {
  saveRules(layout, id, options);
  const job = options.timeoutMs === undefined ? null : readJob(layout, id);
  if (job) saveJob(layout, { ...job, timeoutMs: options.timeoutMs }, true);
}

/** Whether `resume --all` takes a session in hand. */
function isToGoOn(layout: Layout, { id, provider }: SessionRecord, state: Lifecycle, options: Corrections): boolean {
  if (isInterrupted(state)) return true;
  const hold = readHold(layout, provider);
  const held = hold && "sessions" in hold && isHolding(hold) ? hold : null;
  if (state.kind === "ended") return state.outcome === "failed" && !state.isLanded && !!held?.sessions.includes(id);
  if (state.kind !== "queued" && state.kind !== "paused") return false;
  // The owner of a held session is alive, but has the environment in which the others failed.
  return held !== null || isCorrection(options) || options.jobs !== undefined;
}

/** Goes on with whatever was interrupted, held or stopped by `kill --all`, in the background and with this process's environment. */
export async function resumeAll(context: Context, options: Corrections): Promise<Session[]> {
  const { layout } = context;
  requireHuman(context, "resume --all");
  await termsOf(context, options);
  const stopped = new Set(readStopped(layout));
  const wasStoppedWithAll = ({ id, parentId, lifecycle: state }: SessionRecord): boolean =>
    stopped.has(id) && parentId === null && state.kind === "ended" && state.stopReason === "killed" && !state.isLanded;
  const chosen = (): SessionRecord[] =>
    scanRecords(layout).records.filter(
      (record) => wasStoppedWithAll(record) || isToGoOn(layout, record, stateOf(layout, record), options),
    );
  const corrections = isCorrection(options) ? await planCorrections(context, chosen(), options) : {};
  const change = options.jobs === undefined ? {} : { jobs: options.jobs };
  return asOwner(layout, async (owner) => {
    const resumed = await withRecordsLock(layout, () => {
      const records = chosen();
      const own = records.filter((record) => {
        if (isInQueue(saveAfter(layout, record, { type: "resumed", owner, change }))) return true;
        warnOf(context, {
          message: `Session ${handleOf(record)} has no task on record to go on with.`,
          hints: [hint("If it is a chat, open it again", ["gz-ia", "resume", handleOf(record)])],
        });
        return false;
      });
      const ids = own.map(({ id }) => id);
      const all = [...own, ...resumeFollowers(layout, ids, owner)];
      for (const { id, provider } of all) {
        correct(layout, id, corrections);
        if (provider !== null && "sessions" in (readHold(layout, provider) ?? {})) saveHold(layout, provider, null);
      }
      saveStopped(layout, []);
      if (all.length > 0) markBusy(layout);
      return all;
    });
    await renewTrain(context, resumed);
    if (resumed.length > 0) await dispatchInBackground(context, owner);
    return resumed.map((record) => toSession(layout, findRecord(layout, record.id)?.record ?? record));
  });
}

/** A session that has yet to start goes back into the queue with its own task. */
async function queueAgain(context: Context, record: SessionRecord, options: ResumeOptions): Promise<RunResult> {
  const { layout } = context;
  const { id } = record;
  if (options.permission !== undefined || options.sandbox !== undefined) {
    throw new HarnessError("usage", `Session ${handleOf(record)} never started, and keeps its permissions.`, [
      "Leave out --perm and --sandbox, or add a prompt with -i.",
    ]);
  }
  await termsOf(context, options);
  if (isCorrection(options)) requireHuman(context, "resume with other options");
  const corrections = isCorrection(options) ? await planCorrections(context, [record], options) : {};
  return asOwner(layout, async (owner) => {
    await withRecordsLock(layout, () => {
      const current = readRecord(layout, id);
      const state = stateOf(layout, current);
      if (state.kind !== "queued") requireNoJob(layout, current);
      const isBehindUnchanged = state.kind === "queued" && obstacleFinder(layout)(current, state)?.kind === "unchanged";
      const change = { ...(isBehindUnchanged && { startsAnyway: true }), ...(options.jobs && { jobs: options.jobs }) };
      correct(layout, id, corrections);
      saveAfter(layout, current, { type: "resumed", owner, change });
      markBusy(layout);
    });
    await bringBackFollowers(context, id);
    return seeThrough(context, { id, owner }, options);
  });
}

export async function resumeSession(context: Context, handle: string, options: ResumeOptions): Promise<RunResult> {
  const record = findSession(context, handle);
  requireMayChange(context, record);
  const state = stateOf(context.layout, record);
  if (options.prompt === undefined && isUnstarted(state)) return queueAgain(context, record, options);
  const runs = {
    provider: record.provider,
    isSubagent: record.parentId !== null,
    isChat: options.prompt === undefined,
  };
  const terms = await termsOf(context, { ...options, jobs: options.jobs ?? taskOf(state)?.jobs ?? undefined }, runs);
  const { job, rules } = await planResume(context, record, options);
  return submit(context, job, terms, { ...options, ...rules });
}
