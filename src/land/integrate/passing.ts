import { isAncestor } from "../../base/git/commits.ts";
import { resolveRevision } from "../../base/git/refs.ts";
import { HarnessError, toHarnessError } from "../../base/model/error.ts";
import { holdingConcerns } from "../../base/model/evidence.ts";
import { type Hint, hint } from "../../base/model/hint.ts";
import type { GetOptions, GetResult } from "../../base/model/integration.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf, isActive } from "../../base/model/session.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { warnOf } from "../../core/context/warn.ts";
import { scanRecords } from "../../core/store/records.ts";
import { readWholeTask } from "../../core/store/task.ts";
import { summarize } from "../../session/changes/summary.ts";
import { requireTarget } from "../../session/changes/target.ts";
import { currentCheck } from "../../session/check/session-check.ts";
import { findConflicts } from "../review/conflicts.ts";
import { hasWorktree } from "../review/list.ts";
import { type Candidate, checkOptions, getInTurn, warnOfRival } from "./get.ts";

interface Passing {
  record: SessionRecord;
  /** The agent's whole prompt, since different tasks may share a first line. Null for a command. */
  task: string | null;
  /** Whether the developer has integrated or published these very files. If their branch lacks them, they chose that. */
  isDecided: boolean;
}

async function isDecided(context: Context, { integrations }: SessionRecord, snapshot: string | null): Promise<boolean> {
  const last = integrations.at(-1);
  const tree = last && (await resolveRevision(requireRepository(context), `${last.commit}^{tree}`));
  return Boolean(tree) && tree === snapshot;
}

const NOT_PASSED = {
  none: "it has not been checked.",
  failed: "its check failed.",
  outdated: "its files have changed since it was checked.",
};

/** Names every other session that has work to give. */
async function findPassing(context: Context): Promise<Passing[]> {
  const passing: Passing[] = [];
  for (const record of scanRecords(context.layout).records.filter(hasWorktree)) {
    // A subagent's work is its parent's to take, and its check is one that an agent chose.
    if (record.parentId !== null) continue;
    const handle = handleOf(record);
    const leaveOut = (why: string, ...hints: Hint[]): void =>
      warnOf(context, { message: `${handle} is left out: ${why}`, hints });
    if (isActive(toSession(context.layout, record))) {
      leaveOut("it has not ended.");
      continue;
    }
    try {
      const check = await currentCheck(context, record);
      const [concern] = holdingConcerns(check);
      if (check?.status === "passed" && concern === undefined) {
        const task = record.provider === null ? null : (readWholeTask(context.layout, record.id) ?? record.task);
        passing.push({ record, task, isDecided: await isDecided(context, record, check.snapshot) });
        continue;
      }
      const { merge } = await summarize(context, record, await requireTarget(context));
      if (merge === "unchanged" || merge === "integrated") continue;
      if (check?.status === "passed")
        leaveOut(`${concern?.text}.`, hint("Take it all the same", ["gz-ia", "get", handle]));
      else leaveOut(NOT_PASSED[check?.status ?? "none"], hint("Run its check", ["gz-ia", "check", handle]));
    } catch (error) {
      const { message, advice } = toHarnessError(error);
      leaveOut(message, ...advice);
    }
  }
  return passing;
}

/** The order with the fewest conflicts, except that a session comes after those whose commits it builds on. */
async function inGoodOrder(context: Context, passing: Passing[]): Promise<Passing[]> {
  const { order } = await findConflicts(
    context,
    passing.map(({ record }) => record),
  );
  const head = (await requireTarget(context)).commit;
  const [independent, dependent]: [Passing[], Passing[]] = [[], []];
  // One that is not in the order has nothing left to give.
  for (const one of passing.filter(({ record }) => order.includes(record.id))) {
    const startsFromHistory = await isAncestor(requireRepository(context), one.record.baseCommit ?? head, head);
    (startsFromHistory ? independent : dependent).push(one);
  }
  const place = ({ record }: Passing): number => order.indexOf(record.id);
  // A session gets its checkout only after those that it builds on have ended, so that time puts them in order.
  const builtAt = ({ record }: Passing): number => record.provisionedAt;
  return [
    ...independent.sort((one, other) => place(one) - place(other)),
    ...dependent.sort((one, other) => builtAt(one) - builtAt(other)),
  ];
}

const isSameTask = (one: Passing, other: Passing): boolean =>
  one.task !== null && one.task === other.task && one.record.baseCommit === other.record.baseCommit;

/** Integrates every finished session whose check passed. Each is checked again, on top of the last. */
export async function getPassing(context: Context, options: GetOptions): Promise<GetResult> {
  requireHuman(context, "get");
  checkOptions(Number.POSITIVE_INFINITY, options);
  if (options.check === false) {
    throw new HarnessError("usage", "--passing checks each session again, on top of the last.", [
      "Leave out --no-check.",
    ]);
  }
  const passing = await findPassing(context);
  const ordered = await inGoodOrder(context, passing);
  const landed = passing.filter(
    (one) => one.isDecided || (!ordered.includes(one) && one.record.integrations.length > 0),
  );
  const candidates = ordered.flatMap((one): Candidate[] => {
    const { record } = one;
    if (one.isDecided) {
      warnOf(context, {
        message: `${handleOf(record)} is left out: it has not changed since you integrated or published it.`,
        hints: [hint("Take it all the same", ["gz-ia", "get", handleOf(record)])],
      });
      return [];
    }
    const winner = landed.find((other) => isSameTask(one, other));
    if (winner) warnOfRival(context, record, winner.record);
    const rivals = passing.filter((other) => isSameTask(one, other)).map((other) => other.record.id);
    return winner ? [] : [{ record, rivals }];
  });
  return getInTurn(context, candidates, options, false);
}
