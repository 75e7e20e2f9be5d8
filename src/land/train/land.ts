// `get --passing`: the train reaches the branch in one move, with a commit for each session and for each repair.

import { signsCommits } from "../../base/git/developer-commit.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { hasFailed, NO_EVIDENCE } from "../../base/model/evidence.ts";
import type { GetOutcome, GetResult, PassingOptions } from "../../base/model/integration.ts";
import { branchRef, handleOf } from "../../base/model/session.ts";
import { throwIfInterrupted } from "../../base/system/signals.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { readSavedCheck, saveCheck } from "../../core/store/checks.ts";
import type { Verdict } from "../../core/store/verdicts.ts";
import { holderOf } from "../../session/changes/stack.ts";
import { toCheckResult } from "../integrate/check.ts";
import {
  branchKeptMoving,
  checkOptions,
  inOneOperation,
  MOST_ROUNDS,
  requireRoomToLand,
  skipped,
} from "../integrate/get.ts";
import type { Hooks } from "../integrate/hooks.ts";
import { land } from "../integrate/land.ts";
import { type Batch, commitLanding, type Landing, type Mended, planLanding } from "../integrate/landing.ts";
import { withListOptions } from "../integrate/lists.ts";
import type { GetPlan } from "../integrate/plan.ts";
import { type Clash, mend } from "./assemble.ts";
import { buildTrain, withTrainLock } from "./build.ts";
import { type Built, warnOfLeftOut, whyLeftOut } from "./describe.ts";
import { failureAmong } from "./judge.ts";
import { withPrepared } from "./prepared.ts";
import type { Rider } from "./riders.ts";

/** Makes the real commits. Gives the session that cannot land, if one cannot, as when a hook rejects it. */
async function commitCars(
  context: Context,
  { cars, start }: Built,
  batch: Pick<Batch, "options" | "hooks">,
): Promise<{ chain: Landing[]; settled: GetOutcome[] }> {
  const [chain, settled, earlier]: [Landing[], GetOutcome[], Rider[]] = [[], [], []];
  for (const [index, { rider }] of cars.entries()) {
    const { record, snapshot } = rider;
    throwIfInterrupted("Interrupted, so nothing was changed.");
    context.notify({ level: "progress", message: `Merging ${handleOf(record)}, ${index + 1} of ${cars.length}` });
    try {
      const mendAsBuilt = async (plan: GetPlan): Promise<Mended | null> => {
        if (plan.snapshot.id !== snapshot.id)
          throw new HarnessError("refused", `Session ${handleOf(record)} has changed since the train was checked.`);
        const mended = await mend(context, rider, plan, earlier);
        return "marked" in mended ? null : mended;
      };
      const request = { ...batch, start, chain, mend: mendAsBuilt };
      const planned = await planLanding(context, record.id, request);
      earlier.push(rider);
      if ("outcome" in planned) settled.push(planned);
      else chain.push(await commitLanding(context, planned, request));
    } catch (error) {
      throwIfInterrupted("Interrupted, so nothing was changed.");
      return { chain: [], settled: [skipped(record, error)] };
    }
  }
  return { chain, settled };
}

const NO_HOOKS: Hooks = {
  folder: "",
  confined: false,
  has: () => false,
  requireSafeFilters: async () => {},
  runApart: async () => ({ ok: true, output: "", changed: [] }),
};

/** Makes the commits that a plain `get --passing` will ask for. No ref moves, no hook runs and no key is used. */
export async function rehearseLanding(context: Context, built: Built): Promise<void> {
  const base = requireRepository(context);
  if (await signsCommits(base)) return;
  // Planning a landing would first commit such a session's files to its branch.
  const isUnsaved = ({ record, snapshot, unfinished }: Rider): boolean =>
    snapshot.tree !== snapshot.head?.tree || snapshot.head.ref !== branchRef(record.id) || unfinished !== null;
  const riders = built.cars.map(({ rider }) => rider);
  const unsaved = riders.findIndex(isUnsaved);
  const cars = unsaved < 0 ? built.cars : built.cars.slice(0, unsaved);
  const { tick } = await withListOptions<PassingOptions>(context, {});
  const batch = { options: { tick }, hooks: NO_HOOKS };
  const { chain } = await commitCars({ ...context, notify() {} }, { ...built, cars }, batch);
  // The ticks change the files, so the landing will want a verdict on those.
  const last = chain.at(-1);
  if (tick && last && unsaved < 0) await built.judge.verdictsOn(riders, last.after);
  for (const { record, integration } of chain) await holderOf(base, record.id, integration);
}

export function errorOf(clash: Clash): HarnessError {
  const { record } = clash.rider;
  const handle = handleOf(record);
  const why = whyLeftOut(clash).replace(/^./, (letter) => letter.toUpperCase());
  if (clash.status === "held") return new HarnessError("refused", why);
  const sync = hint("Merge your branch into it", ["gz-ia", "sync", handle, ...(record.provider ? ["--resolve"] : [])]);
  if (clash.status === "conflicts") return new HarnessError("conflict", why, [sync], clash.conflict.paths.map(fromRaw));
  const fix = record.provider ? hint("Have it fixed", ["gz-ia", "send", handle], '"Make the check pass"') : sync;
  return new HarnessError("check-failed", `${why}\n${clash.verdict.digest}`.trim(), [fix]);
}

/** What it fails with is now on the branch, so the failure is its own until it is mended. */
function recordBreak({ layout }: Context, { record, snapshot }: Rider, verdict: Verdict): void {
  const { command, digest, failure, report } = verdict;
  const failures = (report?.cases.filter(hasFailed) ?? [])
    .slice(0, 20)
    .map(({ name, message = "" }) => ({ name, message }));
  const attempts = readSavedCheck(layout, record.id)?.attempts ?? 0;
  const result = { command, status: "failed", output: digest, failure, isClash: true } as const;
  saveCheck(layout, record.id, { ...NO_EVIDENCE, ...result, failures, attempts, snapshot: snapshot.id });
}

/** False if it must be built again: the branch has moved, or a session has dropped out. */
async function landBuilt(context: Context, built: Built, batch: Batch, refused: GetOutcome[]): Promise<boolean> {
  const { options, results } = batch;
  const { chain, settled } = await commitCars(context, built, batch);
  const dropped = settled.filter(({ outcome }) => outcome === "skipped");
  refused.push(...dropped);
  if (dropped.length > 0) return false;

  const last = chain.at(-1);
  const riders = built.cars.map(({ rider }) => rider);
  // The verdict is known, unless these commits have other files than the scratch ones had.
  const verdicts = last && !options.dryRun ? await built.judge.verdictsOn(riders, last.after) : [];
  const failure = failureAmong(verdicts);
  if (failure)
    throw new HarnessError("check-failed", `${failure.failure}\nNothing was changed.\n${failure.digest}`.trim());
  if (last && verdicts[0]) for (const landing of chain) landing.check = toCheckResult(verdicts[0]);
  if (!(await land(context, chain, batch))) return false;

  for (const outcome of [...results.values(), ...settled, ...refused]) {
    const repairs = chain.find(({ record }) => record.id === outcome.id)?.repairs ?? [];
    results.set(outcome.id, { ...outcome, repairs: repairs.map(({ summary }) => summary) });
  }
  for (const clash of built.clashes) {
    results.set(clash.rider.record.id, skipped(clash.rider.record, errorOf(clash)));
    const isOnBranch = clash.status === "breaks" && !clash.isInherited && clash.verdict.command !== options.check;
    if (isOnBranch && !options.dryRun && options.into === undefined) recordBreak(context, clash.rider, clash.verdict);
  }
  for (const one of built.leftOut) warnOfLeftOut(context, one);
  return true;
}

/** Lands the train, after building whatever is out of date. It starts no agent. */
export async function getPassing(context: Context, given: PassingOptions): Promise<GetResult> {
  requireHuman(context, "get");
  const options = await withListOptions(context, given);
  checkOptions(Number.POSITIVE_INFINITY, options);
  if (options.check === false) {
    throw new HarnessError("usage", "--passing lands only what has been checked together.", ["Leave out --no-check."]);
  }
  await requireRoomToLand(context, options);
  return withTrainLock(context, async () => {
    const refused: GetOutcome[] = [];
    for (let round = 0; round < MOST_ROUNDS + refused.length; round++) {
      const except = [...(options.except ?? []), ...refused.map(({ id }) => id)];
      const prepared = options.dryRun ? context : await withPrepared(context);
      const built = await buildTrain(prepared, { ...options, except, isForLanding: !options.dryRun });
      const sessions = built.cars.map(({ rider }) => rider.record);
      let hasLanded = false;
      const result = await inOneOperation(prepared, sessions, options, async (batch) => {
        hasLanded = await landBuilt(prepared, built, batch, refused);
      });
      if (hasLanded) return result;
    }
    throw branchKeptMoving();
  });
}
