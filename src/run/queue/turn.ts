import { now } from "../../base/model/clock.ts";
import { HarnessError, toHarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import { OutOfReach } from "../../base/model/out-of-reach.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { RunResult } from "../../base/model/start.ts";
import { giveWayToDeveloper } from "../../base/system/priority.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { isUnbuilt } from "../../core/context/present-state.ts";
import { noteEnding, readEnding } from "../../core/store/ending.ts";
import { appendEvent } from "../../core/store/events.ts";
import { liftHold, readHold } from "../../core/store/holds.ts";
import type { Layout } from "../../core/store/layout.ts";
import { readLink } from "../../core/store/links.ts";
import { type Order, readOrder, saveOrder } from "../../core/store/order.ts";
import { findRecord, readRecord, updateRecord } from "../../core/store/records.ts";
import {
  asKeeper,
  isKept,
  readTicket,
  removeTicket,
  saveTicket,
  type Ticket,
  withQueueLock,
} from "../../core/store/tickets.ts";
import { buildQueuedSession } from "../../session/manage/create/create.ts";
import { type JobSetting, runJob } from "../agents/run-job.ts";
import type { FollowJob, TurnJob } from "../supervisor/background.ts";
import { announceEnd, notifyDeveloper } from "../supervisor/notify.ts";
import { newTicket } from "./ticket.ts";

const GO_ON = "Your work was interrupted. Go on with the task from where you stopped.";

export function withdrawn(id: string, why: string | null = null): HarnessError {
  return new HarnessError("failed", `Session ${id} was taken out of the queue.${why ? ` ${why}` : ""}`, [
    hint("See its events", ["gz-ia", "logs", id]),
  ]);
}

/** An agent that had begun a conversation is told to go on. Anything else is run again, on the files as they are. */
export function continuationOf(order: Order, { conversationId }: SessionRecord): Order {
  const { job } = order;
  if (job.kind === "command" || conversationId === null || job.agent.prompt?.startsWith(GO_ON))
    return { ...order, after: null };
  // The client may have stopped before it had saved the message.
  const reminder =
    job.agent.prompt !== null && job.agent.prompt.length < 20_000 ? ` It was:\n\n${job.agent.prompt}` : "";
  return { ...order, after: null, job: { ...job, agent: { prompt: GO_ON + reminder, interactive: false } } };
}

/** A run that ends well shows that its provider serves again. */
function liftHoldIfOver(layout: Layout, provider: string, began: number): void {
  const hold = readHold(layout, provider);
  if (hold && began >= (hold.kind === "limit" ? hold.until : hold.since)) liftHold(layout, provider);
}

/** Gives the slot back, and says whether the ticket waits again as paused. */
function giveBack(layout: Layout, ticket: Ticket, order: Order | null, began: number): Promise<boolean> {
  const { id, keeper, provider } = ticket;
  return withQueueLock(layout, () => {
    const record = findRecord(layout, id)?.record;
    if (readTicket(layout, id)?.keeper !== keeper) return false;
    const { stopReason, resumeAt } = readEnding(layout, id);
    if (record && order && resumeAt !== null) {
      saveOrder(layout, continuationOf(order, record));
      saveTicket(layout, {
        ...ticket,
        phase: "waiting",
        after: null,
        resumeAt: Date.parse(resumeAt),
        obstacle: "limit",
      });
      return true;
    }
    if (provider !== null && record?.exitCode === 0 && stopReason === null) liftHoldIfOver(layout, provider, began);
    removeTicket(layout, id);
    return false;
  });
}

/** Nobody may be watching, and the session must not look as if it had yet to run. */
async function noteFailure(layout: Layout, id: string, error: unknown): Promise<void> {
  const record = findRecord(layout, id)?.record;
  if (!record) return;
  const { message, hints } = toHarnessError(error);
  // `resume --all` goes on with a task that only could not reach its runner.
  const couldNotReach = error instanceof OutOfReach;
  noteEnding(layout, id, { resumeAt: null, ...(couldNotReach && { stopReason: "interrupted" }) });
  appendEvent(layout, id, { type: "warning", message, hints });
  if (record.state !== "no-changes")
    await updateRecord(layout, id, { state: "failed", exitCode: 1, finalMessage: message });
}

/** Runs the job of a ticket that this process has taken, after making the checkout if there is none yet. */
export async function takeTurn(
  context: Context,
  ticket: Ticket,
  setting: JobSetting,
): Promise<{ result: RunResult; isPaused: boolean }> {
  const { layout } = context;
  const { id, keeper } = ticket;
  const began = now();
  const handedOver = readLink(layout, id)?.run?.job;
  // A chat has no order, and is followed to its end like any other job.
  const order = readOrder(layout, id) ?? (handedOver ? { job: handedOver, jobs: null, after: null } : null);
  const isStillOurs = (): boolean => readTicket(layout, id)?.keeper === keeper;
  let result: RunResult;
  try {
    if (order === null) throw new HarnessError("bad-record", `The task of session ${id} has been lost or is corrupt.`);
    if (isUnbuilt(readRecord(layout, id))) {
      const from = order.after && (await (await import("./predecessor.ts")).workOf(context, order.after));
      await buildQueuedSession(context, id, from);
    }
    if (!isStillOurs()) throw withdrawn(id);
    const onStart = (): void => {
      // At once and without the lock, which only `kill` would contend for, and that waits for this process.
      if (isStillOurs()) saveTicket(layout, { ...ticket, phase: "started" });
      setting.onStart?.();
    };
    result = await runJob(context, order.job, { ...setting, onStart });
  } catch (error) {
    if (isStillOurs()) await noteFailure(layout, id, error).catch(() => {});
    await giveBack(layout, ticket, null, began);
    await announceEnd(context, id);
    throw error;
  }
  const isPaused = await giveBack(layout, ticket, order, began);
  const record = findRecord(layout, id)?.record;
  if (record) result = { ...result, session: { ...result.session, ...toSession(layout, record) } };
  if (!isPaused) await announceEnd(context, id);
  return { result, isPaused };
}

/** Makes a called ticket this keeper's own. Null if it has been withdrawn, or its slot is no longer being counted. */
export function take(layout: Layout, id: string, from: string, keeper: string): Promise<Ticket | null> {
  return withQueueLock(layout, () => {
    const called = readTicket(layout, id);
    if (called?.keeper !== from || called.phase !== "called" || !isKept(layout, called)) return null;
    const ticket: Ticket = { ...called, phase: "taken", keeper };
    saveTicket(layout, ticket);
    return ticket;
  });
}

/** For a job that goes on on its runner. Null if it has ended, or another process has taken it over. */
function takeOver(layout: Layout, id: string, keeper: string): Promise<Ticket | null> {
  return withQueueLock(layout, () => {
    const left = readTicket(layout, id);
    if ((left && isKept(layout, left)) || !readLink(layout, id)?.run) return null;
    const known = left ?? newTicket(readRecord(layout, id), { jobs: null, after: null }, keeper);
    const ticket: Ticket = { ...known, phase: "started", keeper };
    saveTicket(layout, ticket);
    return ticket;
  });
}

/** What a background supervisor does. */
export function superviseTurn(context: Context, job: TurnJob | FollowJob, onStart: () => void): Promise<void> {
  const { layout } = context;
  const { id } = job;
  return asKeeper(layout, async (keeper) => {
    const ticket = await (job.kind === "turn" ? take(layout, id, job.from, keeper) : takeOver(layout, id, keeper));
    if (ticket === null && job.kind === "follow") return;
    if (ticket === null) throw withdrawn(id);
    await giveWayToDeveloper(context.env);
    const { isPaused } = await takeTurn(context, ticket, { background: true, onStart });
    if (!isPaused) return;
    await Promise.all([
      notifyDeveloper(context, "paused", id),
      import("./keeper.ts").then(({ handOver }) => handOver(context, keeper)),
    ]);
  });
}
