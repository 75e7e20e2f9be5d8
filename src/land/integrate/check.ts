import { commitTree } from "../../base/git/commits.ts";
import { fromRaw } from "../../base/git/run.ts";
import type { CheckResult } from "../../base/model/check.ts";
import { HarnessError } from "../../base/model/error.ts";
import { hint, hintLines } from "../../base/model/hint.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import type { Context } from "../../core/context/context.ts";
import { appendEvent } from "../../core/store/events.ts";
import { readRules } from "../../core/store/rules.ts";
import { targetName } from "../../session/changes/target.ts";
import { checkWork, protectedPatterns, recordCheck, type Verdict } from "../../session/manage/check.ts";
import { installCommandFor, staleLockFiles } from "../../session/provision/dependencies.ts";
import type { GetPlan } from "./plan.ts";

/** Runs the check on the merged result. `stale` are the lock files that differ from those of its dependencies. */
export async function judgeMergedResult(
  context: Context,
  { inspection, offer, merged, part, baseChanges }: GetPlan,
  tip: string,
  { command, isRecorded }: { command: string; isRecorded: boolean },
): Promise<{ verdict: Verdict; stale: string[] }> {
  const { layout } = context;
  const { record } = inspection;
  const message = `Merge session ${handleOf(record)}, to be checked`;
  const commit = await commitTree(offer.base, merged.tree, [offer.target.commit, tip], message);
  let stale: string[] = [];
  const onReady = ({ path, provisioned }: SessionRecord): void => {
    stale = staleLockFiles(layout.base, path, provisioned);
  };
  const protect = await protectedPatterns(context, readRules(layout, record.id).protect);
  const only = part === null ? undefined : baseChanges.map(({ path }) => fromRaw(path));
  const request = { command, commit, tree: merged.tree, onReady };
  const verdict = await checkWork(context, { inspection, offer, protect, only }, request);
  // A partial get checks only some files, so its result is not recorded as the session's.
  if (isRecorded && part === null) recordCheck(context, inspection, verdict, protect);
  return { verdict, stale };
}

/** For `get`: records the result, and throws unless it passes. */
export async function checkMergedResult(
  context: Context,
  plan: GetPlan,
  tip: string,
  command: string,
): Promise<CheckResult> {
  const { inspection, offer } = plan;
  const { record } = inspection;
  const handle = handleOf(record);
  const { verdict, stale } = await judgeMergedResult(context, plan, tip, { command, isRecorded: true });
  const { digest: _digest, ...result } = verdict;
  if (result.failure === null) return result;
  const branch = targetName(offer.target);
  const install = installCommandFor(stale[0] ?? "");
  const hints = [
    install &&
      !command.includes(install) &&
      hint(`It changes ${stale[0]}, and was checked with your dependencies. Install its own`, [
        "gz-ia",
        "get",
        handle,
        "--check",
        `${install} && ${command}`,
      ]),
    offer.from !== offer.target.commit && hint(`Bring ${branch} into the session`, ["gz-ia", "sync", handle]),
    record.provider
      ? hint("Have it fixed", ["gz-ia", "send", handle], '"<what is wrong>"')
      : `Fix it in the session: cd "$(gz-ia path ${handle})"`,
    hint("Or integrate it unchecked", ["gz-ia", "get", handle, "--no-check"]),
  ].flatMap((next) => next || []);
  appendEvent(context.layout, record.id, { type: "warning", message: result.failure, hints: hintLines(hints) });
  throw new HarnessError(
    "check-failed",
    `${result.failure}\nIt ran on ${handle} merged with ${branch}. Your checkout is unchanged.`,
    hints,
  );
}
