// What the owner of one session does: wait for its turn, make its checkout, run its job, and again after each pause.

import { HarnessError, hint } from "../../base/model/error.ts";
import type { Job } from "../../base/model/job.ts";
import { ownerOf, type Task } from "../../base/model/lifecycle.ts";
import { isUnbuilt, type SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import type { LaunchOptions, RunResult } from "../../base/model/start.ts";
import { whileAwake } from "../../base/system/platform.ts";
import { giveWayToDeveloper } from "../../base/system/priority.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { readJob } from "../../core/store/jobs.ts";
import { changeState, readState } from "../../core/store/lifecycle.ts";
import { readLink } from "../../core/store/links.ts";
import { asOwner } from "../../core/store/owners.ts";
import { findRecord, readRecord } from "../../core/store/records.ts";
import { buildQueuedSession } from "../../session/manage/create/create.ts";
import { runJob } from "../agents/run-job.ts";
import type { JobSetting } from "../agents/turns/turns.ts";
import { inBackground, type SuperviseJob, startInBackground } from "../supervisor/background.ts";
import { failToStart } from "../supervisor/finish.ts";
import { announceEnd, notifyDeveloper } from "../supervisor/notify.ts";

const GO_ON = "Your work was interrupted. Go on with the task from where you stopped.";

type Owned = Omit<SuperviseJob, "kind">;

/** Runs a session that this process owns to its end, or in the background hands it to a supervisor. */
export async function seeThrough(context: Context, owned: Owned, options: LaunchOptions): Promise<RunResult> {
  if (!options.background) return runToEnd(context, owned, { stdio: options.stdio, background: false });
  const job: SuperviseJob = { kind: "supervise", ...owned };
  return owned.chat
    ? (await import("../supervisor/in-tmux.ts")).startInTmux(context, job)
    : startInBackground(context, job);
}

/** What a supervisor in the background does. */
export function takeOver(
  context: Context,
  { id, owner: from, chat }: SuperviseJob,
  onStart: () => void,
): Promise<void> {
  return asOwner(context.layout, async (owner) => {
    const state = await changeState(context.layout, id, { type: "handed-over", from, to: owner });
    // It has been stopped meanwhile, or another supervisor came first.
    if (state === null || ownerOf(state) !== owner) return;
    if (!chat) await giveWayToDeveloper(context.env);
    await runToEnd(context, { id, owner, chat }, { background: true, onStart });
  });
}

async function runToEnd(context: Context, owned: Owned, setting: JobSetting): Promise<RunResult> {
  const { layout } = context;
  const { id } = owned;
  for (;;) {
    // A pause ends by itself. Any other wait is for a task that keeps the machine awake, or for the developer.
    const wait = () => waitForTurn(context, owned, setting);
    const task = await (readState(layout, id)?.kind === "paused" ? whileAwake(context.env, wait) : wait());
    if (task === null && setting.background) return inBackground(context, id);
    if (task === null) throw outOfQueue(context, id);
    const run = () => runOnce(context, owned, task, setting);
    const result = await (task.isChat ? run() : whileAwake(context.env, run)).catch(async (error) => {
      // On a full disk this fails too, and the session then counts as interrupted.
      await failToStart(context, id, owned.owner, error).catch(() => {});
      await announceEnd(context, id);
      throw error;
    });
    const state = readState(layout, id);
    if (state?.kind === "paused" && state.owner === owned.owner) await notifyDeveloper(context, "paused", id);
    else {
      await announceEnd(context, id);
      return result;
    }
  }
}

function outOfQueue({ layout }: Context, id: string): HarnessError {
  const state = readState(layout, id);
  const why = state?.kind === "ended" && state.failure ? ` ${state.failure}` : "";
  return new HarnessError("failed", `Session ${id} was taken out of the queue.${why}`, [
    hint("See its events", ["gz-ia", "logs", id]),
  ]);
}

/** Null once the session is no longer this owner's. */
async function waitForTurn(context: Context, { id, owner }: Owned, setting: JobSetting): Promise<Task | null> {
  const { layout } = context;
  const given = (): Task | null => {
    const state = readState(layout, id);
    return state?.kind === "running" && state.owner === owner ? state.task : null;
  };
  if (given()) return given();
  let told: string | undefined;
  for await (const due of (await import("./round.ts")).rounds(context, owner)) {
    if (due.length > 0) break;
    setting.onStart?.();
    const record = findRecord(layout, id)?.record;
    if (!record || setting.background) continue;
    const { state, waitingFor } = toSession(layout, record);
    if (waitingFor && waitingFor !== told)
      context.notify({
        level: "info",
        message: `Session ${handleOf(record)} is ${state}, and waits for ${waitingFor}`,
      });
    told = waitingFor;
  }
  return given();
}

/** An agent that had begun a conversation is told to go on. Anything else is run again, on the files as they are. */
function jobOf({ layout }: Context, { id, conversationId }: SessionRecord, { progress }: Task): Job {
  const job = readJob(layout, id);
  if (job === null) {
    throw new HarnessError("bad-record", `The task of session ${id} has been lost or is corrupt.`, [
      hint("Give it again", ["gz-ia", "resume", id, "-i", "<task>"]),
    ]);
  }
  if (job.kind === "command" || conversationId === null || progress.step === "unstarted") return job;
  // The client may have stopped before it had saved the message.
  const { prompt } = job.agent;
  const reminder = prompt !== null && prompt.length < 20_000 ? ` It was:\n\n${prompt}` : "";
  return { ...job, agent: { prompt: GO_ON + reminder, interactive: false } };
}

async function runOnce(context: Context, { id, chat }: Owned, task: Task, setting: JobSetting): Promise<RunResult> {
  const { layout } = context;
  const record = readRecord(layout, id);
  const job = chat ?? readLink(layout, id)?.run?.job ?? jobOf(context, record, task);
  if (isUnbuilt(record)) {
    const from =
      task.after.length > 0 ? await (await import("./predecessor.ts")).workOfAll(context, record, task.after) : null;
    await buildQueuedSession(context, id, from);
  }
  return runJob(context, job, setting);
}
