import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { attemptsAt } from "../../base/model/rules.ts";
import type { Session } from "../../base/model/session.ts";
import type { AgentOptions, RunOptions, RunResult, TaskOptions } from "../../base/model/start.ts";
import type { ListOptions, TaskPlan } from "../../base/model/task-list.ts";
import { withLock } from "../../base/system/lock.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { lockFile } from "../../core/store/layout.ts";
import { readHandedIn, readStopped, saveStopped } from "../../core/store/lists.ts";
import { asOwner } from "../../core/store/owners.ts";
import { findRecord } from "../../core/store/records.ts";
import { readRules } from "../../core/store/rules.ts";
import { markTrainDue } from "../../core/store/train.ts";
import { checksOfRun } from "../../session/check/required.ts";
import { dispatchInBackground } from "./dispatch.ts";
import { type Entry, enqueue } from "./enqueue.ts";
import { withOrigin } from "./origin.ts";
import { startSession } from "./start.ts";
import { termsOf } from "./submit.ts";

const DEFAULT_JOBS = 4;

const NO_CHECK = {
  message: "There is no check, so nothing will test these tasks' work, and get --passing will land none of it.",
  hints: [
    hint("Give one to the tasks that wait", ["gz-ia", "resume", "--all", "--check"], "<command>"),
    hint("Find one for this project", ["gz-ia", "init"]),
  ],
};

async function queueInBackground(context: Context, entries: Entry[], wantsTrain = false): Promise<Session[]> {
  const { layout } = context;
  if (entries.length === 0) return [];
  return asOwner(layout, async (owner) => {
    const records = await enqueue(context, entries, owner);
    const checked = await firstWithCheck(context, records);
    if (checked && wantsTrain) markTrainDue(layout, checked.id);
    if (!checked && entries.some(({ handedIn, options }) => handedIn && options.check !== false))
      warnOf(context, NO_CHECK);
    // A task that runs anew must not also be resumed in its old session.
    const earlier = entries.flatMap(({ handedIn }) => handedIn?.task ?? []);
    const outdated = readHandedIn(layout).flatMap(({ task, session }) => (earlier.includes(task) ? session : []));
    saveStopped(
      layout,
      readStopped(layout).filter((id) => !outdated.includes(id)),
    );
    const replaced = entries.flatMap(({ replaces = [] }) => replaces);
    if (replaced.length > 0)
      await (await import("../../session/manage/remove/delete.ts")).deleteSessions(context, replaced, "prune");
    await dispatchInBackground(context, owner);
    return records.map((record) => toSession(layout, findRecord(layout, record.id)?.record ?? record));
  });
}

async function firstWithCheck(context: Context, records: SessionRecord[]): Promise<SessionRecord | null> {
  for (const record of records)
    if (await checksOfRun(context, record, readRules(context.layout, record.id))) return record;
  return null;
}

/** A list that was stopped, or failed for want of a login, has had its train. It gets another when it goes on. */
export async function renewTrain(context: Context, resumed: SessionRecord[]): Promise<void> {
  const listed = new Set(readHandedIn(context.layout).flatMap(({ session, noTrain }) => (noTrain ? [] : session)));
  const records = resumed.filter(({ id }) => listed.has(id));
  // A config that cannot be used is reported by each run.
  const checked = await firstWithCheck(context, records).catch(() => null);
  if (checked) markTrainDue(context.layout, checked.id);
}

export async function planTasks(context: Context, path: string, options: ListOptions): Promise<TaskPlan> {
  const { planList } = await import("./plan-list.ts");
  return (await planList(context, path, options)).plan;
}

/** One session for each task in a file or folder that has not landed and is not under way. */
export async function runTasks(context: Context, path: string, taskOptions: TaskOptions): Promise<Session[]> {
  const { text, again, onPlan, ...options } = taskOptions;
  requireHuman(context, "run --tasks");
  if (options.issue !== undefined || options.pr !== undefined)
    throw new HarnessError("usage", "--tasks takes its tasks from a file.", ["Leave out --issue and --pr."]);
  const terms = await termsOf(context, options);
  const { planList } = await import("./plan-list.ts");
  // Two commands at once must not both find that a task is new.
  return withLock(lockFile(context.layout, "list"), async () => {
    const { due, plan } = await planList(context, path, { text, again });
    for (const message of plan.warnings) warnOf(context, { message });
    onPlan?.(plan);
    const indexOf = new Map(due.map(({ item }, index) => [item, index]));
    const entries = due.map(({ item, after, handedIn, replaces }): Entry => {
      const { origin, name, prompt, title, settings, follows } = item;
      return {
        origin,
        hasOwnOptions: Object.keys(settings).length > 0,
        handedIn: { ...handedIn, ...(options.train === false && { noTrain: true }) },
        replaces,
        options: {
          ...options,
          ...settings,
          name,
          prompt,
          description: title || undefined,
          interactive: false,
          background: true,
        },
        terms: { ...terms, jobs: terms.jobs ?? DEFAULT_JOBS, after: [...terms.after, ...after.map(({ id }) => id)] },
        follows: follows.flatMap((other) => indexOf.get(other) ?? []),
      };
    });
    return queueInBackground(context, entries, options.train !== false);
  });
}

/** That many attempts at one task, a session each. */
export async function runMany(
  context: Context,
  count: number,
  options: AgentOptions | RunOptions,
): Promise<RunResult[]> {
  requireHuman(context, "run --count");
  const attempts = attemptsAt(await withOrigin(context, options, !("command" in options)), count);
  const isChat = !("command" in options) && options.interactive;
  if (isChat || (count > 1 && (options.isolation === "none" || context.repository === null))) {
    throw new HarnessError("usage", "Several attempts run headless, and need a worktree each.", [
      "Work in a git repository, with isolation on.",
    ]);
  }
  if (options.background) {
    const terms = await termsOf(context, options);
    const sessions = await queueInBackground(
      context,
      attempts.map((attempt) => ({ options: attempt, terms })),
    );
    return sessions.map((session) => ({ session, exitCode: null, finalMessage: null, files: [] }));
  }
  const runs = attempts.map((attempt) => startSession(context, attempt));
  // A failure is told only once the others have ended.
  await Promise.allSettled(runs);
  return Promise.all(runs);
}
