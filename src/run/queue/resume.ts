import { now } from "../../base/model/clock.ts";
import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf, type Session } from "../../base/model/session.ts";
import type { QueueOptions, ResumeOptions, RunResult } from "../../base/model/start.ts";
import { requireHuman, requireMayChange } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { findSession } from "../../core/context/lookup.ts";
import { hasNeverStarted, isUnbuilt } from "../../core/context/present-state.ts";
import { warnOf } from "../../core/context/warn.ts";
import { noteEnding, readEnding } from "../../core/store/ending.ts";
import { liftHold, readHold } from "../../core/store/holds.ts";
import { readOrder, saveOrder } from "../../core/store/order.ts";
import { findRecord, scanRecords } from "../../core/store/records.ts";
import { rulesAmong } from "../../core/store/rules.ts";
import { asKeeper, readTicket, saveTicket, withQueueLock } from "../../core/store/tickets.ts";
import { markBusy } from "../supervisor/notify.ts";
import { handOver } from "./keeper.ts";
import { follow, makeWay } from "./launch.ts";
import { newTicket, termsOf } from "./ticket.ts";
import { continuationOf } from "./turn.ts";

/** Call under the queue's lock. Puts a session's last job back in the queue, if it has one. */
function requeue(
  { layout }: Context,
  record: SessionRecord,
  keeper: string,
  options: Pick<QueueOptions, "jobs">,
): boolean {
  const { id } = record;
  const [stored, ticket] = [readOrder(layout, id), readTicket(layout, id)];
  if (stored === null) return false;
  const hasBegun = !isUnbuilt(record) && (ticket === null || ticket.phase === "started");
  const order = hasBegun ? continuationOf(stored, record) : stored;
  const jobs = options.jobs ?? order.jobs;
  const { resumeAt } = readEnding(layout, id);
  saveOrder(layout, { ...order, jobs });
  noteEnding(layout, id, { stopReason: resumeAt === null ? null : "limit" });
  saveTicket(layout, {
    ...newTicket(record, { ...order, jobs }, keeper),
    since: Math.min(now(), Date.parse(record.createdAt)),
    resumeAt: resumeAt === null ? null : Date.parse(resumeAt),
  });
  markBusy(layout);
  return true;
}

/** Goes on with whatever was interrupted or held for a login, in the background and with this process's environment. */
export async function resumeAll(context: Context, options: Pick<QueueOptions, "jobs">): Promise<Session[]> {
  const { layout } = context;
  requireHuman(context, "resume --all");
  await termsOf(context, options, false);
  return asKeeper(layout, async (keeper) => {
    const resumed = await withQueueLock(layout, () => {
      const { records } = scanRecords(layout);
      const [loggedOut, heldProviders] = [new Set<string>(), new Set<string | null>()];
      for (const provider of new Set(records.flatMap((record) => record.provider ?? []))) {
        const hold = readHold(layout, provider);
        if (hold?.kind !== "login") continue;
        for (const id of hold.sessions) loggedOut.add(id);
        heldProviders.add(provider);
        liftHold(layout, provider);
      }
      return records.filter((record) => {
        const { state, stopReason, exitCode } = toSession(layout, record);
        const hasFailedToLogIn = loggedOut.has(record.id) && exitCode && ["failed", "no-changes"].includes(state);
        const wasInterrupted = stopReason === "interrupted" && state !== "integrated";
        // Its keeper is alive, but has the environment in which the login failed.
        const isHeld = heldProviders.has(record.provider) && readTicket(layout, record.id)?.phase === "waiting";
        if (!wasInterrupted && !hasFailedToLogIn && !isHeld) return false;
        if (requeue(context, record, keeper, options)) return true;
        const handle = handleOf(record);
        warnOf(context, {
          message: `Session ${handle} has no task on record to go on with.`,
          hints: [hint("If it is a chat, open it again", ["gz-ia", "resume", handle])],
        });
        return false;
      });
    });
    if (resumed.length > 0) await handOver(context, keeper);
    return resumed.map((record) => toSession(layout, findRecord(layout, record.id)?.record ?? record));
  });
}

/** With no prompt, a session that was stopped before it had started goes back into the queue with its own task. */
export async function resumeSession(context: Context, handle: string, options: ResumeOptions): Promise<RunResult> {
  const { layout } = context;
  const record = findSession(context, handle);
  if (options.prompt === undefined && hasNeverStarted(layout, record)) {
    requireMayChange(context, record);
    const { permission, sandbox, timeoutMs } = options;
    const changes = [...Object.values(rulesAmong(options)), permission, sandbox, timeoutMs];
    if (changes.some((value) => value !== undefined)) {
      throw new HarnessError(
        "usage",
        `Session ${handleOf(record)} never started, and goes back into the queue as it was.`,
        ["Leave out the other options, or add a prompt with -i."],
      );
    }
    await termsOf(context, options, false);
    return asKeeper(layout, async (keeper) => {
      await withQueueLock(layout, () => {
        makeWay(layout, record);
        requeue(context, record, keeper, options);
      });
      return follow(context, record.id, keeper, options);
    });
  }
  return (await import("../agents/start.ts")).resumeAgent(context, record.id, options);
}
