// The one way in which a run starts: its job is stored and its state becomes `queued`, in the care of an owner.

import { now } from "../../base/model/clock.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { Job } from "../../base/model/job.ts";
import { isUnstarted, newTask, type Task, taskOf } from "../../base/model/lifecycle.ts";
import { isHolding } from "../../base/model/queue.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { parseCount } from "../../base/model/rules.ts";
import type { LaunchOptions, QueueOptions, RunResult, RunRules } from "../../base/model/start.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import type { Context } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { readHold } from "../../core/store/holds.ts";
import { readJob, saveJob } from "../../core/store/jobs.ts";
import type { Layout } from "../../core/store/layout.ts";
import { saveAfter, stateOf } from "../../core/store/lifecycle.ts";
import { asOwner } from "../../core/store/owners.ts";
import { readRecord, scanRecords, withRecordsLock } from "../../core/store/records.ts";
import { saveRules } from "../../core/store/rules.ts";
import { markBusy } from "../supervisor/notify.ts";
import { requireNoJob } from "../supervisor/supervise.ts";
import { dispatchInBackground } from "./dispatch.ts";
import { seeThrough } from "./run-task.ts";

/** When a job may start. */
export type Terms = Pick<Task, "jobs" | "after" | "atOnce" | "isChat">;

interface Runs {
  provider: string | null;
  isSubagent: boolean;
  isChat: boolean;
}

export async function termsOf(
  context: Context,
  options: QueueOptions & Pick<LaunchOptions, "background">,
  { provider = null, isSubagent = false, isChat = false }: Partial<Runs> = {},
): Promise<Terms> {
  if (options.jobs !== undefined) parseCount("--jobs", options.jobs);
  const after = [...new Set([options.after ?? []].flat().map((handle) => findSession(context, handle).id))];
  if ((isSubagent || isChat) && after.length > 0) {
    throw new HarnessError("usage", "A chat or a subagent starts at once, so it takes no --after.", [
      hint("Wait for that session first", ["gz-ia", "wait", ...after]),
    ]);
  }
  if (isSubagent) return { jobs: null, after, atOnce: true, isChat };
  const config = await loadConfig(context.layout, context.env);
  requireTrust(config, "notify");
  const jobs = options.jobs ?? config.values.jobs;
  // Whoever waits in the foreground with no terms is left to find out whether the provider serves again.
  const hold = options.background ? readHold(context.layout, provider) : null;
  return { jobs, after, isChat, atOnce: isChat || (jobs === null && after.length === 0 && !(hold && isHolding(hold))) };
}

/** Call under the records' lock. Puts back the sessions that gave up behind these, at any depth, and gives them. */
export function resumeFollowers(layout: Layout, ids: string[], owner: string): SessionRecord[] {
  const gaveUp = scanRecords(layout).records.filter(
    ({ lifecycle }) => lifecycle.kind === "ended" && lifecycle.cause === "after",
  );
  const resumed = new Set(ids);
  for (const id of resumed)
    for (const follower of gaveUp) if (taskOf(follower.lifecycle)?.after.includes(id)) resumed.add(follower.id);
  const followers = gaveUp.filter(({ id }) => resumed.has(id) && !ids.includes(id));
  for (const follower of followers) saveAfter(layout, follower, { type: "resumed", owner, change: {} });
  return followers;
}

/** Once a session is back in the queue, so are those that gave up behind it. They go on in the background. */
export function bringBackFollowers(context: Context, id: string): Promise<void> {
  const { layout } = context;
  return asOwner(layout, async (owner) => {
    const followers = await withRecordsLock(layout, () => resumeFollowers(layout, [id], owner));
    if (followers.length > 0) await dispatchInBackground(context, owner);
  });
}

/** A new job keeps the time limit of the last. A message that the agent never got goes before the new one. */
function followingOn(earlier: Job | null, job: Job, wasUnheard: boolean): Job {
  const timeoutMs = job.timeoutMs ?? earlier?.timeoutMs;
  if (!wasUnheard || job.kind !== "agent" || earlier?.kind !== "agent") return { ...job, timeoutMs };
  return { ...job, timeoutMs, agent: { ...job.agent, prompt: `${earlier.agent.prompt}\n\n${job.agent.prompt}` } };
}

/** Gives a session that is on record a new job, and sees that through: here, or in the background. */
export function submit(
  context: Context,
  job: Job,
  terms: Terms,
  options: LaunchOptions & RunRules,
): Promise<RunResult> {
  const { layout } = context;
  const { id } = job;
  return asOwner(layout, async (owner) => {
    const hasRun = await withRecordsLock(layout, () => {
      const record = readRecord(layout, id);
      requireNoJob(layout, record);
      const before = stateOf(layout, record);
      const after = isUnstarted(before) && !terms.isChat ? (taskOf(before)?.after ?? []) : [];
      const task = newTask(now(), after.length > 0 ? { ...terms, after, atOnce: false, startsAnyway: true } : terms);
      saveRules(layout, id, options);
      // With no conversation, the new prompt already tells all that came before.
      const wasUnheard = isUnstarted(before) && record.conversationId !== null;
      if (!terms.isChat) saveJob(layout, followingOn(readJob(layout, id), job, wasUnheard), !task.atOnce);
      saveAfter(layout, record, { type: "submitted", task, owner });
      markBusy(layout);
      return before.kind !== "new";
    });
    if (hasRun && !terms.isChat) await bringBackFollowers(context, id);
    return seeThrough(context, { id, owner, chat: terms.isChat ? job : undefined }, options);
  });
}
