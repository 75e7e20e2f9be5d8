import { HarnessError } from "../../base/model/error.ts";
import { attemptsAt } from "../../base/model/rules.ts";
import type { Session } from "../../base/model/session.ts";
import type { AgentOptions, RunOptions, RunResult, TaskOptions } from "../../base/model/start.ts";
import { headline } from "../../base/model/text.ts";
import { requireHuman } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { lookUpSession } from "../../core/context/lookup.ts";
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

function queueInBackground(context: Context, entries: Entry[], wantsTrain = false): Promise<Session[]> {
  const { layout } = context;
  return asOwner(layout, async (owner) => {
    const records = await enqueue(context, entries, owner);
    for (const record of wantsTrain ? records : []) {
      if ((await checksOfRun(context, record, readRules(layout, record.id))) === null) continue;
      markTrainDue(layout, record.id);
      break;
    }
    await dispatchInBackground(context, owner);
    return records.map((record) => toSession(layout, findRecord(layout, record.id)?.record ?? record));
  });
}

/** One session for each task in a file or folder. */
export async function runTasks(context: Context, path: string, options: TaskOptions): Promise<Session[]> {
  requireHuman(context, "run --tasks");
  if ((options as AgentOptions).issue !== undefined || (options as AgentOptions).pr !== undefined)
    throw new HarnessError("usage", "--tasks takes its tasks from a file.", ["Leave out --issue and --pr."]);
  const given = await termsOf(context, options);
  const tasks = (await import("./task-file.ts")).readTasks(path);
  const indexOf = new Map(tasks.map(({ settings }, index) => [settings.name?.normalize(), index]));
  const entries = tasks.map(({ origin, prompt, settings, after }): Entry => {
    const terms = { ...given, jobs: given.jobs ?? DEFAULT_JOBS };
    const entry = { origin, terms, options: { ...options, ...settings, prompt, interactive: false, background: true } };
    if (after === undefined) return entry;
    if (indexOf.has(after.name))
      return { ...entry, terms: { ...terms, after: [] }, follows: [indexOf.get(after.name) ?? -1] };
    const session = lookUpSession(context, after.name);
    if (session) return { ...entry, terms: { ...terms, after: [session.id] } };
    throw new HarnessError("usage", `${after.origin}: there is no task or session "${headline(after.name, 100)}".`, [
      "After `after:`, name another task of the folder, or a session that gz-ia list shows.",
    ]);
  });
  return queueInBackground(context, entries, options.train !== false);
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
