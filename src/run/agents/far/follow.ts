// The supervisor of a job on a runner only follows it. It can be cut off or killed, and another can take its place.

import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { exitStatusOf, OutOfReach, toHarnessError } from "../../../base/model/error.ts";
import type { Job } from "../../../base/model/job.ts";
import { progressOf } from "../../../base/model/lifecycle.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import type { RunResult } from "../../../base/model/start.ts";
import { readText } from "../../../base/system/files.ts";
import { withLock } from "../../../base/system/lock.ts";
import { loadConfig } from "../../../core/config/load.ts";
import { type Context, warnInSession } from "../../../core/context/context.ts";
import { CLIENTS } from "../../../core/providers/clients.ts";
import { readComments } from "../../../core/store/comments.ts";
import { type Link, linkLock, readLink, updateLink } from "../../../core/store/links.ts";
import { readRecord } from "../../../core/store/records.ts";
import { readRules } from "../../../core/store/rules.ts";
import { isStopRequested, type Run } from "../../../core/store/runs.ts";
import { connect, GLANCE_MS, PATIENT_MS } from "../../../runners/far/connection.ts";
import { contact, exchangeWithRunner, noteTrouble, warnOnce } from "../../../runners/far/contact.ts";
import { copyLogs } from "../../../runners/far/logs.ts";
import { attachingLaunch, hasTerminal, newRunKey, requestFor, requireLink } from "../../../runners/far/processes.ts";
import type { FarJob, FarStatus, RunRequest } from "../../../runners/far/protocol.ts";
import { updateRemoteClone } from "../../../session/manage/create/far-session.ts";
import type { RunEnd } from "../../supervisor/ending.ts";
import { announce, superviseWork } from "../../supervisor/supervise.ts";
import { readAgentFolder } from "../agent-folder.ts";
import { findDefinition } from "../job.ts";
import type { JobSetting } from "../turns/turns.ts";
import { takeOutcome, takeStatus } from "./reports.ts";
import { type Streams, streamsOf } from "./streams.ts";

const POLL_MS = 300;
const MIRROR_MS = 5000;
const LONGEST_RETRY_MS = 30_000;

const CUT_SHORT: RunEnd = { status: 143, signal: null, timedOut: false };

interface Following {
  context: Context;
  record: SessionRecord;
  link: Link;
  run: Run;
  request: RunRequest;
  streams: Streams;
  mirrorAt: number;
}

/** Trouble with the files, such as edits that clash, is noted and does not keep the run from ending. */
async function mirror(following: Following): Promise<void> {
  const began = Date.now();
  await exchangeWithRunner(following.context, following.record, PATIENT_MS).catch((error) => {
    if (error instanceof OutOfReach) throw error;
  });
  following.mirrorAt = Date.now() + Math.max(MIRROR_MS, 10 * (Date.now() - began));
}

/** One contact. Null says that the far side has lost the session. */
async function poll(following: Following): Promise<FarStatus | null> {
  const { context, link, run, request, streams } = following;
  const { layout } = context;
  const { id, key } = request;
  const far = await contact(context, link, GLANCE_MS);
  let status = await far.call("status", { id, key });
  if (status && status.run.state !== "ended") {
    const isUnstarted = status.run.state === "unstarted";
    // One that waits for its streams is called off once nothing can bring them.
    if (isStopRequested(layout, run.key) || (isUnstarted && request.attached && !streams.isAttached()))
      await far.call("signal", { id, key, name: "stop" });
    else if (isUnstarted && !request.attached) {
      await far.call("start", request);
      status = await far.call("status", { id, key });
    }
  }
  await updateLink(layout, id, { pending: status?.run.state === "pending" ? status.run.reason : null });
  const hasEnded = status === null || status.run.state === "ended";
  if (hasEnded || Date.now() >= following.mirrorAt || readLink(layout, id)?.trouble?.isOutOfReach)
    await mirror(following);
  else await withLock(linkLock(layout, id), () => copyLogs(context, far));
  if (status) await takeStatus(context, id, status);
  return status;
}

/** Waits less once another command has got through, or has asked for a stop. */
async function backOff({ context: { layout }, run }: Following, failures: number): Promise<void> {
  const until = Date.now() + Math.min(POLL_MS * 2 ** failures, LONGEST_RETRY_MS);
  do await sleep(POLL_MS);
  while (Date.now() < until && readLink(layout, run.id)?.trouble && !isStopRequested(layout, run.key));
}

async function follow(following: Following, onStart: () => void): Promise<RunEnd> {
  const { context, record, run, streams } = following;
  const { layout } = context;
  const { id } = record;
  for (let failures = 0; ; ) {
    const wasAskedToStop = isStopRequested(layout, run.key);
    const status = await poll(following).catch(toHarnessError);
    if (status instanceof Error) {
      await noteTrouble(context, id, status);
      if (wasAskedToStop || readLink(layout, id)?.stopWanted) {
        await updateLink(layout, id, { stopWanted: true });
        return { ...CUT_SHORT, stopReason: "killed" };
      }
      warnOnce(context, status, "The session goes on there, and is caught up with when that is possible.");
      onStart();
      await backOff(following, ++failures);
      continue;
    }
    failures = 0;
    if (status === null) {
      const message = `Runner ${record.runner?.name} no longer has the session. What was mirrored is kept.`;
      warnInSession(context, id, { message });
      return { ...CUT_SHORT, stopReason: "interrupted" };
    }
    if (status.run.state === "ended") return takeOutcome(context, id, status.run.outcome, status.check);
    onStart();
    await streams.pause(POLL_MS);
  }
}

/** The key is on disk before the far side hears of it, so that whoever comes after a crash asks for the same run. */
async function handOver(context: Context, record: SessionRecord, work: FarJob, isAttached: boolean): Promise<string> {
  const { layout } = context;
  const link = requireLink(context, record);
  const far = await contact(context, link, PATIENT_MS);
  const anchors = work.comments.flatMap(({ anchor }) => anchor?.tree ?? []);
  await withLock(linkLock(layout, record.id), () => updateRemoteClone(context, far, record, anchors));
  const key = newRunKey();
  await updateLink(layout, record.id, { run: { key, job: work.job, isAttached } });
  return key;
}

async function hasToolGuard({ layout, env }: Context, { provider }: SessionRecord): Promise<boolean> {
  const configured = (await loadConfig(layout, env)).values.providers[provider ?? ""];
  return configured ? Boolean(configured.acp) : CLIENTS.some(({ name }) => name === provider);
}

/** Gathers what the job needs from this machine. */
async function gather(context: Context, record: SessionRecord, job: Job, background: boolean): Promise<FarJob> {
  const { layout } = context;
  const { id, agent, lifecycle } = record;
  const file = agent === null ? null : (await findDefinition(context, agent)).file;
  return {
    kind: "job",
    job,
    progress: progressOf(lifecycle),
    rules: readRules(layout, id),
    agentFolder: readAgentFolder(layout, id),
    definition: file === null ? null : { name: basename(file), text: readText(file) ?? "" },
    // One from a forge goes only once the developer has sent it, which this very job may be doing.
    comments: readComments(layout, id).flatMap(({ withheld, ...comment }) =>
      !withheld || (job.kind === "agent" && job.agent.prompt?.includes(comment.id)) ? comment : [],
    ),
    background,
  };
}

/** Runs a session's own job on its runner, or goes on following it if it has been handed over already. */
export async function superviseFarJob(context: Context, job: Job, setting: JobSetting): Promise<RunResult> {
  const { layout } = context;
  const { id } = job;
  const { stdio = "log" } = setting;
  const work = await gather(context, readRecord(layout, id), job, setting.background);
  const earlier = readLink(layout, id)?.run;
  const isAttached = earlier?.isAttached ?? (stdio !== "log" && (job.kind === "command" || job.agent.interactive));
  let hasStarted = false;
  const onStart = (): void => {
    if (!hasStarted) setting.onStart?.();
    hasStarted = true;
  };
  return superviseWork(context, id, true, async ({ record, run, baselineNoted }) => {
    if (!earlier) announce(context, record, job.kind === "agent" && (await hasToolGuard(context, record)));
    const key = earlier?.key ?? (await handOver(context, record, work, isAttached));
    await baselineNoted;
    const attached = isAttached ? { terminal: stdio === "inherit" && hasTerminal() } : null;
    const request = requestFor(context, record, { key, work, attached });
    const link = readLink(layout, id) ?? requireLink(context, record);
    const streams = streamsOf(context, run, link, request, earlier ? "log" : stdio);
    try {
      if (attached && !earlier) {
        const far = await connect(context, link.address, PATIENT_MS);
        streams.attach(await attachingLaunch(context, far, await far.call("start", request), attached.terminal));
      }
      const following = { context, record, link, run, request, streams, mirrorAt: Date.now() + MIRROR_MS };
      const end = await follow(following, onStart);
      const { trouble } = readLink(layout, id) ?? {};
      if (trouble && !trouble.isOutOfReach) warnInSession(context, id, trouble);
      return streams.wasInterrupted() ? { ...end, status: exitStatusOf("interrupted") } : end;
    } finally {
      await streams.close();
    }
  });
}
