import { commitTree } from "../../base/git/commits.ts";
import type { CheckOptions, CheckOutcome, CheckResult } from "../../base/model/check.ts";
import { HarnessError, toHarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { callingSession, requireHuman, requireMayChange } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { findSessions } from "../../core/context/lookup.ts";
import { requireTarget } from "../../session/changes/target.ts";
import { type Checks, checksToLand } from "../../session/check/required.ts";
import { checkWork, recordCheck } from "../../session/check/session-check.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import { requireIdle } from "../../session/worktree/save-work.ts";
import { checkWithCommand, mergedWork, toCheckResult } from "./check.ts";
import { conflictError, planGet } from "./plan.ts";

async function requireChecks(context: Context, record: SessionRecord): Promise<Checks> {
  const checks = await checksToLand(context, record);
  if (checks && checks.commands.length > 0) return checks;
  throw new HarnessError("usage", `Session ${handleOf(record)} has no check, and the config sets none.`, [
    hint("Name one", ["gz-ia", "check", handleOf(record), "--command"], '"<command>"'),
  ]);
}

async function checkSession(context: Context, record: SessionRecord, { command }: CheckOptions): Promise<CheckResult> {
  requireMayChange(context, record);
  const asked = command ?? (await requireChecks(context, record));
  const plan = await changeWorktree(context, record.id, async (current) => {
    requireIdle(context, current);
    // `get` refuses a session that builds on commits which the branch lacks. A check just includes them.
    return planGet(context, await inspect(context, current), await requireTarget(context), { ancestors: "include" });
  });
  if (!plan.merged.clean) throw conflictError(plan, {});
  const { snapshot, head } = plan.inspection;
  const tip = await commitTree(plan.offer.base, snapshot.tree, [head], "The session's files, to be checked");
  const work = await mergedWork(plan, tip);
  const asking = { recheck: true, output: "live" } as const;
  if (typeof asked === "string") return toCheckResult(await checkWithCommand(context, work, asked, asking));
  const judgement = await checkWork(context, work, asked, asking);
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
