import { commitTree } from "../../base/git/commits.ts";
import { fromRaw } from "../../base/git/run.ts";
import type { CheckResult } from "../../base/model/check.ts";
import { HarnessError, type Hint, hint, hintLines } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import type { Context } from "../../core/context/context.ts";
import { appendEvent } from "../../core/store/events.ts";
import { targetName } from "../../session/changes/target.ts";
import { strictestPlace } from "../../session/check/place.ts";
import { type Checks, checksToLand, protectedPatterns } from "../../session/check/required.ts";
import {
  checkWork,
  commandsTogether,
  type Judgement,
  recordCheck,
  type Work,
} from "../../session/check/session-check.ts";
import type { Asking } from "../../session/check/verdict.ts";
import type { GetPlan } from "./plan.ts";

/** How a `get` or a `publish` checks a session. */
export interface LandingCheck extends Pick<Asking, "recheck" | "output"> {
  own: Checks | null;
  /** Commands that must pass besides the session's and the config's. */
  extra: string[];
}

/**
 * Null if there is nothing to check. Unless `isAlone`, only a failure's output is shown. `earlier` are those of
 * the same `get` whose work is in the result too, and whose checks this session must not break.
 */
export async function landingCheck(
  context: Context,
  record: SessionRecord,
  { check, recheck }: { check?: string | boolean; recheck?: boolean },
  isAlone: boolean,
  earlier: SessionRecord[] = [],
): Promise<LandingCheck | null> {
  if (check === false) return null;
  const given = typeof check === "string" && check.trim() !== "" ? [check] : [];
  const extra = [...given, ...(await commandsTogether(context, earlier))];
  const own = await checksToLand(context, record);
  return own === null && extra.length === 0 ? null : { own, extra, recheck, output: isAlone ? "live" : "on-failure" };
}

/** A landing has a line for each session, so the steps of its checks are only progress. */
export const quietly = (context: Context): Context => ({
  ...context,
  notify: (notice) => context.notify(notice.level === "info" ? { ...notice, level: "progress" } : notice),
});

export async function mergedWork(plan: GetPlan, tip: string): Promise<Work> {
  const { record, base, target, merged, part, baseChanges } = plan;
  const message = `Merge session ${handleOf(record)}, to be checked`;
  const commit = await commitTree(base, merged.tree, [target.commit, tip], message);
  const only = part === null ? undefined : baseChanges.map(({ path }) => fromRaw(path));
  return { inspection: plan, offer: plan, commit, tree: merged.tree, isMerged: true, only };
}

export const toCheckResult = ({ command, status, tree, output, failure }: CheckResult): CheckResult => ({
  command,
  status,
  tree,
  output,
  failure,
});

/** The session's checks, and then the extra commands. Neither those nor a part of the work gives the session its result. */
async function judge(context: Context, work: Work, { own, extra, ...asking }: LandingCheck): Promise<Judgement> {
  const checks = own ?? { commands: [], protect: await protectedPatterns(context, {}) };
  const judgement = await checkWork(context, work, checks, asking);
  if (own && !work.only) recordCheck(context, work, judgement);
  const commands = extra.filter((command) => !checks.commands.includes(command));
  if (commands.length === 0 || judgement.status === "failed") return judgement;
  const more = await checkWork(context, work, { commands, protect: [] }, asking);
  return more.status === "failed" || checks.commands.length === 0 ? more : judgement;
}

/** Records the result, and throws unless the work passes. `where` says what it ran on. */
export async function requirePass(
  context: Context,
  work: Work,
  check: LandingCheck,
  { verb, where, hints = [] }: { verb: "get" | "publish"; where: string; hints?: Hint[] },
): Promise<CheckResult> {
  const { record } = work.inspection;
  const handle = handleOf(record);
  const judgement = await judge(context, work, check);
  if (judgement.failure === null) return toCheckResult(judgement);
  const again = check.own?.commands.includes(judgement.command) ? [] : ["--command", judgement.command];
  const next = [
    ...hints,
    record.provider
      ? hint("Have it fixed", ["gz-ia", "send", handle], '"Make the check pass"')
      : `Fix it in the session: cd "$(gz-ia path ${handle})"`,
    ...(judgement.isKnown
      ? [hint("If the cause was outside its files, run it again", ["gz-ia", "check", handle, ...again])]
      : []),
    hint(`Or ${verb === "get" ? "integrate" : verb} it unchecked`, ["gz-ia", verb, handle, "--no-check"]),
  ];
  appendEvent(context.layout, record.id, { type: "warning", message: judgement.failure, hints: hintLines(next) });
  throw new HarnessError("check-failed", `${judgement.failure}\n${where}`, next);
}

export async function checkMergedResult(
  context: Context,
  plan: GetPlan,
  tip: string,
  check: LandingCheck,
  earlier: SessionRecord[],
): Promise<CheckResult> {
  const handle = handleOf(plan.record);
  const branch = targetName(plan.target);
  const isBehind = plan.merged.tree !== plan.snapshot.tree && plan.part === null;
  const work = { ...(await mergedWork(plan, tip)), place: strictestPlace([plan.record, ...earlier]) };
  const rest = earlier.length > 0 ? ` and ${listOf(earlier.map(handleOf))}.` : ". Your checkout is unchanged.";
  return requirePass(quietly(context), work, check, {
    verb: "get",
    where: `It ran on ${handle} merged with ${branch}${rest}`,
    hints: isBehind ? [hint(`Bring ${branch} into the session`, ["gz-ia", "sync", handle])] : [],
  });
}
