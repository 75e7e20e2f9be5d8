import { commitTree } from "../../base/git/commits.ts";
import type { CheckOptions, CheckOutcome, CheckResult } from "../../base/model/check.ts";
import { HarnessError, toHarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import { callingSession, requireHuman, requireMayChange } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { findSessions } from "../../core/context/lookup.ts";
import { readSavedCheck } from "../../core/store/checks.ts";
import { readRules } from "../../core/store/rules.ts";
import { requireTarget } from "../../session/changes/target.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import { requireIdle } from "../../session/worktree/save-work.ts";
import { judgeMergedResult } from "./check.ts";
import { conflictError, planGet } from "./plan.ts";

async function commandFor({ layout, env }: Context, record: SessionRecord): Promise<string> {
  const own = readRules(layout, record.id).check || readSavedCheck(layout, record.id)?.command;
  if (own) return own;
  const loaded = await loadConfig(layout, env);
  requireTrust(loaded, "check");
  if (loaded.values.check !== null) return loaded.values.check;
  throw new HarnessError("usage", `Session ${handleOf(record)} has no check, and the config sets none.`, [
    hint("Name one", ["gz-ia", "check", handleOf(record), "--command"], '"<command>"'),
  ]);
}

async function checkSession(context: Context, record: SessionRecord, options: CheckOptions): Promise<CheckResult> {
  requireMayChange(context, record);
  const command = options.command ?? (await commandFor(context, record));
  const plan = await changeWorktree(context, record.id, async (current) => {
    requireIdle(context, current);
    // `get` refuses a session that builds on commits which the branch lacks. A check just includes them.
    return planGet(context, await inspect(context, current), await requireTarget(context), { ancestors: "include" });
  });
  if (!plan.merged.clean) throw conflictError(plan, {});
  const { snapshot, head } = plan.inspection;
  const tip = await commitTree(plan.offer.base, snapshot.tree, [head], "The session's files, to be checked");
  // An agent could make its own check pass through its environment, so a result that it asked for is not recorded.
  const isRecorded = callingSession(context) === null;
  const { digest: _digest, ...result } = (await judgeMergedResult(context, plan, tip, { command, isRecorded })).verdict;
  return result;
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
