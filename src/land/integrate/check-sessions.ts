import { commitTree } from "../../base/git/commits.ts";
import type { CheckOptions, CheckOutcome, CheckResult } from "../../base/model/check.ts";
import { HarnessError, hint, toHarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { callingSession, requireHuman, requireMayChange } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { findSessions } from "../../core/context/lookup.ts";
import { saveRules } from "../../core/store/rules.ts";
import { requireTarget } from "../../session/changes/target.ts";
import { type Checks, checksToLand, protectedPatterns } from "../../session/check/required.ts";
import { checkWork, type Judgement, recordCheck, type Work } from "../../session/check/session-check.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { lookAt } from "../../session/worktree/inspect.ts";
import { requireIdle } from "../../session/worktree/save-work.ts";
import { mergedWork, toCheckResult } from "./check.ts";
import { conflictError, planGet } from "./plan.ts";

const ALWAYS_RUN = { recheck: true, output: "live" } as const;

async function requireChecks(context: Context, record: SessionRecord): Promise<Checks> {
  const checks = await checksToLand(context, record);
  if (checks && checks.commands.length > 0) return checks;
  throw new HarnessError("usage", `Session ${handleOf(record)} has no check, and the config sets none.`, [
    hint("Name one", ["gz-ia", "check", handleOf(record), "--command"], '"<command>"'),
  ]);
}

/** The command becomes the check of a session that has none, unless it cannot run. Any other keeps its check and its result. */
async function checkWithCommand(context: Context, work: Work, command: string): Promise<Judgement> {
  const { record } = work.inspection;
  const { commands = [], protect = await protectedPatterns(context, {}) } = (await checksToLand(context, record)) ?? {};
  const judgement = await checkWork(context, work, { commands: [command], protect }, ALWAYS_RUN);
  const isAdopted = commands.length === 0 && judgement.ending !== "unrunnable";
  // That one of its commands passes says nothing of the other.
  const isItsResult = commands.includes(command) && (commands.length === 1 || judgement.status === "failed");
  if (isAdopted) saveRules(context.layout, record.id, { check: command });
  if (isAdopted || isItsResult) recordCheck(context, work, judgement);
  return judgement;
}

async function checkSession(context: Context, record: SessionRecord, { command }: CheckOptions): Promise<CheckResult> {
  requireMayChange(context, record);
  const asked = command ?? (await requireChecks(context, record));
  const plan = await changeWorktree(context, record.id, async (current) => {
    requireIdle(context, current);
    // `get` refuses a session that builds on commits which the branch lacks. A check just includes them.
    return planGet(context, await lookAt(context, current), await requireTarget(context), { ancestors: "include" });
  });
  if (!plan.merged.clean) throw conflictError(plan, {});
  const tip = await commitTree(plan.base, plan.snapshot.tree, [plan.head], "The session's files, to be checked");
  const work = await mergedWork(plan, tip);
  if (typeof asked === "string") return toCheckResult(await checkWithCommand(context, work, asked));
  const judgement = await checkWork(context, work, asked, ALWAYS_RUN);
  // An agent could make its own check pass through its environment, so a result that it asked for is not recorded.
  if (callingSession(context) === null) recordCheck(context, work, judgement);
  return toCheckResult(judgement);
}

/** Checks each session as merged with the developer's branch. One that cannot be checked throws only if it is alone. */
export async function checkSessions(
  context: Context,
  handles: string | string[],
  options: CheckOptions,
): Promise<CheckOutcome[]> {
  if (options.command !== undefined) requireHuman(context, "check --command");
  if (options.command?.trim() === "")
    throw new HarnessError("usage", "--command is empty.", ['Such as: --command "npm test"']);
  const records = findSessions(context, handles);
  const outcomes: CheckOutcome[] = [];
  for (const record of records) {
    const { id, name } = record;
    try {
      outcomes.push({ id, name, check: await checkSession(context, record, options) });
    } catch (thrown) {
      const error = toHarnessError(thrown);
      if (records.length === 1 || error.code === "interrupted") throw error;
      outcomes.push({ id, name, check: null, error: error.toJSON() });
    }
  }
  return outcomes;
}
