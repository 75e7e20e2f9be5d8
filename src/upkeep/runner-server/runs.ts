import { HarnessError, toHarnessError } from "../../base/model/error.ts";
import { progressOf } from "../../base/model/lifecycle.ts";
import { entryPoint } from "../../base/system/entry-points.ts";
import { exists, makeFolder, readText, removeTree, statOf, writeAtomically } from "../../base/system/files.ts";
import { isLocked, withLock } from "../../base/system/lock.ts";
import { poll } from "../../base/system/poll.ts";
import { start } from "../../base/system/spawn.ts";
import { type Context, warnInSession } from "../../core/context/context.ts";
import { readSavedCheck } from "../../core/store/checks.ts";
import { readComments } from "../../core/store/comments.ts";
import { readRecord } from "../../core/store/records.ts";
import { liveRuns } from "../../core/store/runs.ts";
import type { Answer, FarStatus, Requests } from "../../runners/far/protocol.ts";
import type { JobState } from "../../runners/far/slurm.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { stopSession } from "../../runners/stop.ts";
import {
  claim,
  jobName,
  type RunOrder,
  readOutcome,
  runFolder,
  runFoldersOf,
  runPart,
  saveOutcome,
} from "./run-folder.ts";
import { findSessionAt, type Site, schedulerFor } from "./site.ts";

const STOP_PATIENCE_MS = 40_000;

const isClaimed = (folder: string): boolean => exists(runPart(folder, "claimed"));
const isRunning = (folder: string): boolean => isLocked(runPart(folder, "lock"));

/** Safe to repeat, since a second process finds the run claimed. */
async function launch(site: Site, folder: string): Promise<void> {
  const job = { argv: [...entryPoint("far"), "run", folder], cwd: "/", env: site.env };
  const scheduler = schedulerFor(site);
  if (scheduler) {
    const isSubmitted = exists(runPart(folder, "submitted")) || (await scheduler.stateOf(jobName(folder))) !== null;
    if (!isSubmitted) await scheduler.submit(jobName(folder), job, runPart(folder, "log"));
    return writeAtomically(runPart(folder, "submitted"), "");
  }
  const child = start(job, "ignore", true).on("error", () => {});
  child.unref();
  await poll(() => child.exitCode !== null || child.signalCode !== null || isClaimed(folder), { everyMs: 20 });
  if (!isClaimed(folder)) throw new HarnessError("failed", "Its supervisor could not be started.", ["Try again."]);
}

export async function startRun(site: Site, request: Requests["start"]): Promise<string> {
  const { layout } = await site.open();
  const folder = runFolder(layout, request.id, request.key);
  readRecord(layout, request.id);
  await withLock(runPart(folder, "start"), async () => {
    const order: RunOrder = { request, clone: site.clone, slurm: site.slurm };
    if (!isClaimed(folder)) writeAtomically(runPart(folder, "order"), JSON.stringify(order), 0o600);
    try {
      if (request.attached === null && !isClaimed(folder)) await launch(site, folder);
    } catch (error) {
      // It is reported as not started, so it must not start after all.
      if (claim(folder)) saveOutcome(folder, { exitCode: 1, error: toHarnessError(error).toJSON() });
    }
    if (isClaimed(folder)) removeTree(runPart(folder, "order"));
  });
  return folder;
}

const answers = new Map<string, { job: JobState | null; until: number }>();

/** A job may wait for hours, and a scheduler serves many: the longer it has waited, the less often it is asked. */
async function jobOf(site: Site, folder: string): Promise<JobState | null> {
  const known = answers.get(folder);
  if (known && Date.now() < known.until && !isClaimed(folder)) return known.job;
  const job = (await schedulerFor(site)?.stateOf(jobName(folder), runPart(folder, "log"))) ?? null;
  const ageMs = Date.now() - (statOf(runPart(folder, "start"))?.mtimeMs ?? Date.now());
  if (job?.state === "pending") answers.set(folder, { job, until: Date.now() + Math.min(ageMs / 10, 30_000) });
  return job;
}

async function stateOfRun(site: Site, context: Context, id: string, folder: string): Promise<FarStatus["run"]> {
  const wasClaimed = isClaimed(folder);
  if (isRunning(folder)) return { state: "running" };
  const told = readOutcome(folder);
  // A scheduler ends a job with a signal, and only it knows why.
  if (told && !(told.wasSignalled && !told.stopReason && site.slurm)) return { state: "ended", outcome: told };
  const wasSubmitted = exists(runPart(folder, "submitted"));
  const job = exists(folder) ? await jobOf(site, folder) : null;
  if (job && job.state !== "ended") return job;
  if (!wasClaimed && !job && !wasSubmitted) return { state: "unstarted" };
  // It may have run and ended while the scheduler was asked, or its agent may have outlived its supervisor.
  if ((!wasClaimed && !claim(folder)) || (!job && liveRuns(context.layout, id).some(({ main }) => main)))
    return { state: "running" };
  await context.services.recoverRuns(context);
  const wasAsked = readText(runPart(folder, "signal")) === "stop";
  if (told && !job?.cause && !wasAsked) return { state: "ended", outcome: told };
  const printed = readText(runPart(folder, "log"))?.trim().slice(-500);
  const what = job?.cause ? `Its job ${job.cause.words}` : "Its supervisor on the runner was killed";
  if (!wasAsked) warnInSession(context, id, { message: `${what}. Its work is kept.${printed ? `\n${printed}` : ""}` });
  const stopReason = wasAsked ? "killed" : (job?.cause?.reason ?? "interrupted");
  return { state: "ended", outcome: saveOutcome(folder, { wasSignalled: true, stopReason }) };
}

export async function statusOf(site: Site, { id, key }: Requests["status"]): Promise<Answer<"status">> {
  const context = (await findSessionAt(site, id))?.context;
  if (!context) return null;
  const { layout } = context;
  // First, so that all the rest is final when this says that it has ended.
  const run = await stateOfRun(site, context, id, runFolder(layout, id, key));
  const { lifecycle, conversationId, finalMessage } = readRecord(layout, id);
  // Any other state may be that of the run before this one.
  const hasBegun = lifecycle.kind === "running" || (lifecycle.kind === "paused" && run.state === "ended");
  return {
    run,
    needsInput: lifecycle.kind === "running" && lifecycle.activity === "needs-input",
    progress: hasBegun ? progressOf(lifecycle) : null,
    conversationId,
    finalMessage,
    check: readSavedCheck(layout, id),
    comments: readComments(layout, id),
  };
}

async function callOff(site: Site, folder: string): Promise<void> {
  makeFolder(folder);
  if (readOutcome(folder)) return;
  writeAtomically(runPart(folder, "signal"), "stop");
  if (claim(folder)) saveOutcome(folder, { wasSignalled: true, stopReason: "killed" });
  await schedulerFor(site)?.cancel(jobName(folder));
}

export async function signalRun(site: Site, { id, key, name }: Requests["signal"]): Promise<void> {
  const folder = runFolder((await site.open()).layout, id, key);
  if (name === "stop" || !isClaimed(folder)) await callOff(site, folder);
  else writeAtomically(runPart(folder, "signal"), name);
}

export async function isAlive(site: Site, { id }: Requests["isAlive"]): Promise<boolean> {
  const found = await findSessionAt(site, id);
  if (found === null) return false;
  return runFoldersOf(found.context.layout, id).some(isRunning) || runnerOf(found.record).isAlive(found.context, id);
}

/** Returns once nothing writes to the worktree any more. */
export async function stopRuns(site: Site, { id }: Requests["stop"]): Promise<boolean> {
  const found = await findSessionAt(site, id);
  if (found === null) return false;
  const { context, record } = found;
  const hadAny = await isAlive(site, { id });
  const folders = runFoldersOf(context.layout, id);
  for (const folder of folders) await callOff(site, folder);
  await stopSession(context, record);
  if (!(await poll(() => !folders.some(isRunning), { everyMs: 25, limitMs: STOP_PATIENCE_MS })))
    throw new HarnessError("failed", "Its processes would not stop.", ["Try again."]);
  return hadAny;
}
