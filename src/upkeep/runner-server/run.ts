// The process that carries out one run on a runner, whether or not anyone is connected.

import { basename, dirname, join } from "node:path";
import { now } from "../../base/model/clock.ts";
import { toHarnessError } from "../../base/model/error.ts";
import type { Notice } from "../../base/model/event.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { printable } from "../../base/model/text.ts";
import { entryPoint } from "../../base/system/entry-points.ts";
import { exists, listFolder, readJson, readText, removeTree, writeAtomically } from "../../base/system/files.ts";
import { isLocked, withLock } from "../../base/system/lock.ts";
import { descendantsOf } from "../../base/system/process-table.ts";
import { FROM_KEYBOARD, forwardSignals } from "../../base/system/signals.ts";
import { ended, start } from "../../base/system/spawn.ts";
import { signal } from "../../base/system/stop.ts";
import type { Context } from "../../core/context/context.ts";
import { ensureGuard } from "../../core/context/guard.ts";
import { saveCheck } from "../../core/store/checks.ts";
import { updateComments } from "../../core/store/comments.ts";
import { readHold, saveHold } from "../../core/store/holds.ts";
import { readRecord, updateRecord } from "../../core/store/records.ts";
import { replaceRules } from "../../core/store/rules.ts";
import { saveAgentFolder } from "../../run/agents/agent-folder.ts";
import { runJob } from "../../run/agents/run-job.ts";
import { runAtOnce } from "../../run/supervisor/supervise.ts";
import type { FarJob, Outcome, RunRequest } from "../../runners/far/protocol.ts";
import { runProcess } from "../../runners/launch.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { stopSession } from "../../runners/stop.ts";
import { claim, jobName, type RunOrder, runPart, saveOutcome } from "./run-folder.ts";
import { type Host, schedulerFor } from "./site.ts";

const SIGNAL_POLL_MS = 100;
const CALLED_OFF = 143;

function show({ level, message, hints = [], announces }: Notice): void {
  // The developer's side has announced the session.
  if (level === "progress" || announces) return;
  process.stderr.write(`${printable([message, ...hints].join("\n  "))}\n`);
}

/** With no terminal here, this does what one would: Ctrl-C reaches a shell's children too. */
function deliver(name: NodeJS.Signals): void {
  const family = FROM_KEYBOARD.includes(name) ? descendantsOf(process.pid) : [];
  for (const { pid } of family.length > 0 ? family : [process]) signal(pid, name);
}

/** Signals come as a file, since the sender may be on another node. Gives what ends the watch. */
function watchSignals(folder: string, eviction: AbortSignal, stop: () => void): () => void {
  const file = runPart(folder, "signal");
  const timer = setInterval(() => {
    const name = readText(file);
    if (name === "stop" || eviction.aborted) stop();
    else if (name !== null) {
      removeTree(file);
      deliver(name as NodeJS.Signals);
    }
  }, SIGNAL_POLL_MS);
  return () => clearInterval(timer);
}

/** Times go as durations, since the two clocks may differ. */
function outcomeOf({ layout }: Context, id: string): Partial<Outcome> {
  const { lifecycle: state, provider } = readRecord(layout, id);
  const hold = readHold(layout, provider);
  const forMs = Math.max(0, (hold && "until" in hold ? hold.until : 0) - now());
  if (state.kind === "paused") return { hold: { kind: state.reason, forMs, waits: true } };
  if (state.kind === "waiting") return { question: state.question };
  if (state.kind !== "ended") return {};
  const { outcome, stopReason, failure, cause } = state;
  const known = { wasSignalled: outcome === "stopped", reason: failure?.slice(-20_000) };
  if (cause === "login" && hold?.kind === "login") return { ...known, hold: { kind: "login", advice: hold.advice } };
  if (stopReason === "limit" || stopReason === "outage")
    return { ...known, hold: { kind: stopReason, forMs, waits: false } };
  return { ...known, stopReason };
}

async function runOwnJob(
  context: Context,
  record: SessionRecord,
  work: FarJob,
  isAttached: boolean,
): Promise<Partial<Outcome>> {
  const { layout } = context;
  const { id, provider } = record;
  const { definition } = work;
  replaceRules(layout, id, work.rules);
  saveAgentFolder(layout, id, work.agentFolder);
  saveCheck(layout, id, null);
  await updateComments(layout, id, () => work.comments);
  // The queue that heeds a hold is on the developer's side.
  if (provider !== null) saveHold(layout, provider, null);
  if (definition) writeAtomically(join(layout.base, ".gz-ia/agents", basename(definition.name)), definition.text);
  const setting = { stdio: isAttached ? "inherit" : "log", background: work.background } as const;
  const terms = { progress: work.progress, isChat: work.job.kind === "agent" && work.job.agent.interactive };
  const { exitCode } = await runAtOnce(context, id, terms, () => runJob(context, work.job, setting));
  return { exitCode: exitCode ?? 1, ...outcomeOf(context, id) };
}

/** A scheduler ends a job with SIGTERM, and may send it again while the work is being saved. */
function watchForEviction({ slurm, request }: RunOrder): AbortSignal {
  const eviction = new AbortController();
  if (slurm && !request.attached) process.on("SIGTERM", () => eviction.abort());
  return eviction.signal;
}

async function perform(
  context: Context,
  folder: string,
  request: RunRequest,
  eviction: AbortSignal,
): Promise<Partial<Outcome>> {
  const { id, key, work, attached } = request;
  // The developer's side has no `start` until `setup` has run.
  const record = await updateRecord(context.layout, id, ({ start }) => ({
    ...request.record,
    start: request.record.start ?? start,
  }));
  const halt = new AbortController();
  let stopping: Promise<unknown> | null = null;
  const endWatch = watchSignals(folder, eviction, () => {
    halt.abort();
    // Again and again, since the job may not have begun when it is first asked to stop.
    if (work.kind === "job")
      stopping ??= stopSession(context, record)
        .catch(() => {})
        .finally(() => (stopping = null));
  });
  try {
    if (work.kind === "process") {
      await ensureGuard(context, record);
      const options = { stdio: "inherit", key: `${id}-${key}` } as const;
      const end = await runProcess(context, record, { ...work, halt: halt.signal }, options);
      return { exitCode: end.status, wasSignalled: runnerOf(record).wasSignalled(end) };
    }
    const outcome = await runOwnJob(context, record, work, attached !== null);
    // A client that is told to end may exit with 0, half way through. The reason is for the scheduler to give.
    return eviction.aborted ? { wasSignalled: true } : outcome;
  } finally {
    endWatch();
  }
}

/** Gives the exit status. */
export async function carryOut(folder: string, host: Host): Promise<number> {
  const order = readJson<RunOrder>(runPart(folder, "order"));
  if (order === null) return CALLED_OFF;
  const { request, clone } = order;
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  // The lock comes first, so that a run which is claimed and has no lock is known to be dead.
  return withLock(runPart(folder, "lock"), async () => {
    if (!claim(folder)) return CALLED_OFF;
    const eviction = watchForEviction(order);
    const outcome = await host
      .openContext(clone, { ...host.env, ...request.variables }, request.attached ? show : () => {})
      .then((context) => perform(context, folder, request, eviction))
      .catch((error) => ({ exitCode: 1, error: toHarnessError(error).toJSON() }));
    return saveOutcome(folder, outcome).exitCode;
  });
}

/** Gives this process's streams to a run: here, or on the node that the scheduler chooses. */
export async function attach(folder: string, host: Host): Promise<number> {
  const order = readJson<RunOrder>(runPart(folder, "order"));
  const scheduler = schedulerFor({ slurm: order?.slurm ?? null, env: host.env });
  if (!order || !scheduler) return carryOut(folder, host);
  const { id, attached } = order.request;
  const agent = listFolder(dirname(folder))
    .map((name) => join(dirname(folder), name))
    .find(
      (other) =>
        basename(other).startsWith(id) && exists(runPart(other, "submitted")) && isLocked(runPart(other, "lock")),
    );
  const launch = await scheduler.attached(
    jobName(folder),
    { argv: [...entryPoint("far"), "run", folder], cwd: "/", env: host.env },
    { beside: agent ? jobName(agent) : null, terminal: attached?.terminal ?? false },
  );
  const child = start(launch, "inherit");
  const stopForwarding = forwardSignals((name) => child.kill(name));
  return (await ended(child).finally(stopForwarding)).status;
}
