import { listCommits, scratchCommit } from "../../base/git/commits.ts";
import { toChangedFile } from "../../base/git/diff.ts";
import type { Head } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import type { CheckResult } from "../../base/model/check.ts";
import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { GetOptions, GetOutcome } from "../../base/model/integration.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { throwIfInterrupted } from "../../base/system/signals.ts";
import type { Context } from "../../core/context/context.ts";
import { withBaseLock } from "../../core/context/locks.ts";
import { warnOf } from "../../core/context/warn.ts";
import { readLink } from "../../core/store/links.ts";
import { recordOwnMerge } from "../../session/changes/borrowed.ts";
import { isAgentsCommit } from "../../session/changes/commits.ts";
import { requireTarget, targetName } from "../../session/changes/target.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { refuseCollisions } from "../../session/worktree/collisions.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import { requireIdle, saveWork } from "../../session/worktree/save-work.ts";
import { warnOfMovedSubmodules } from "../../session/worktree/submodules.ts";
import { applyToBase, applyToBranch } from "./apply.ts";
import { requireNoOverlap } from "./base-state.ts";
import { type CommitPlan, planCommit } from "./commit-plan.ts";
import { hookWarning, requireHookConsent } from "./hook-consent.ts";
import { branchTarget } from "./move-branch.ts";
import { conflictError, type GetPlan, planGet } from "./plan.ts";

/** One `get` command, of one session or several. */
export interface Batch {
  /** Ties together what one `undo` takes back. */
  id: string;
  options: GetOptions;
  check: string | null;
}

/** A merge that is ready to be applied, for as long as the branch stays where it is. */
interface Prepared {
  plan: GetPlan;
  commit: CommitPlan;
  hookWarning: string | null;
}

/** A branch that moves during every check is most likely moved by the check. */
const MOST_ROUNDS = 5;

export function targetOf(context: Context, { into }: GetOptions): Promise<Head> {
  return into === undefined ? requireTarget(context) : branchTarget(context, into);
}

async function refuseWhatIsInTheWay({ offer, baseChanges, merged }: GetPlan, options: GetOptions): Promise<void> {
  if (options.into !== undefined) return;
  refuseCollisions(offer.base, baseChanges, "The merge");
  if (options.allowDirty) await requireNoOverlap(offer.base, baseChanges, merged.clean && options.commit !== false);
}

function outcomeOf({ inspection, changes, warnings, offer }: GetPlan, outcome: GetOutcome["outcome"]): GetOutcome {
  const { id, name } = inspection.record;
  const files = changes.map(toChangedFile);
  return {
    id,
    name,
    outcome,
    commit: null,
    snapshot: inspection.snapshot.id,
    files,
    warnings,
    deleted: false,
    ...(offer.unconfirmed.length > 0 && { unconfirmed: offer.unconfirmed }),
  };
}

/** What `get` would do onto `target`, and the branch as it would then be. */
export function rehearseGet(
  context: Context,
  id: string,
  target: Head,
  options: GetOptions,
): Promise<{ outcome: GetOutcome; after: Head }> {
  return changeWorktree(context, id, async (record) => {
    const plan = await planGet(context, await inspect(context, record), target, options);
    const { offer, merged } = plan;
    if (await bringsNothing(plan, options)) return { outcome: outcomeOf(plan, "nothing-new"), after: target };
    if (!merged.clean) throw conflictError(plan, options);
    await refuseWhatIsInTheWay(plan, options);
    const commit = await scratchCommit(offer.base, merged.tree, [target.commit, await offer.theirs()]);
    return { outcome: outcomeOf(plan, "planned"), after: { ...target, tree: merged.tree, commit } };
  });
}

/** The session as it was when the get began, with those files committed. What it has written since was not reviewed. */
function asFirstSeen({ plan, commit }: Prepared, record: SessionRecord): Inspection {
  const { snapshot } = plan.inspection;
  const head = { ref: snapshot.head?.ref ?? null, commit: commit.saved, tree: snapshot.tree };
  return { ...plan.inspection, record, head: commit.saved, unfinished: null, snapshot: { ...snapshot, head } };
}

async function inspectIdle(
  context: Context,
  record: SessionRecord,
  target: Head,
  options: GetOptions,
): Promise<Inspection> {
  const anyway = hint("Or take its work as it is now", ["gz-ia", "get", handleOf(record), "--force"]);
  // Nothing writes to the mirror of a runner that is out of reach.
  if (!options.force && !readLink(context.layout, record.id)?.trouble?.isOutOfReach)
    requireIdle(context, record, [anyway]);
  const inspection = await inspect(context, record);
  if (options.into !== undefined) return inspection;
  // The end of a run records a merge of the developer's branch into the session. One made by hand is recorded here.
  return recordOwnMerge(context, inspection, target);
}

async function prepare(
  context: Context,
  plan: GetPlan,
  options: GetOptions,
  earlier: Prepared | undefined,
): Promise<Prepared> {
  const saved = earlier?.commit.saved ?? (await saveWork(context, plan.inspection));
  if (!plan.merged.clean && !options.leaveConflicts) throw conflictError(plan, options);
  await refuseWhatIsInTheWay(plan, options);
  const commit = await planCommit(context, plan, saved, options);
  return { plan, commit, hookWarning: options.into === undefined ? hookWarning(plan, commit) : null };
}

async function apply(context: Context, { plan, commit, hookWarning }: Prepared, batch: Batch): Promise<GetOutcome> {
  const { into, allowDirty = false } = batch.options;
  if (into === undefined) {
    await applyToBase(context, plan, commit, batch.id, allowDirty);
    warnOfMovedSubmodules(context, plan.baseChanges);
  } else await applyToBranch(context, plan, commit, batch.id);
  if (!plan.merged.clean) throw conflictsLeft(context, plan, commit.squash);
  if (!commit.commits) return outcomeOf(plan, "staged");
  const warnings = [...plan.warnings, ...(hookWarning && batch.options.runHooks === undefined ? [hookWarning] : [])];
  return { ...outcomeOf(plan, "integrated"), warnings, commit: (await targetOf(context, batch.options)).commit };
}

function requireSameBranch({ plan }: Prepared, now: Head): void {
  const { target } = plan.offer;
  if (now.ref === target.ref) return;
  throw new HarnessError("refused", `Your checkout has moved off ${targetName(target)}, so nothing was changed.`, [
    "Go back to it, and run the command again.",
  ]);
}

/** A question and a check take long, so no lock is held during them. If the branch moves meanwhile, all is done again. */
export async function getOne(context: Context, { id }: SessionRecord, batch: Batch): Promise<GetOutcome> {
  const { options } = batch;
  let prepared: Prepared | undefined;
  let check: CheckResult | undefined;
  let consentedTo: string | null = null;

  /** Gives the outcome, or a merge that must first be vetted. */
  const advance = async (record: SessionRecord): Promise<GetOutcome | Prepared> => {
    const target = await targetOf(context, options);
    if (prepared) requireSameBranch(prepared, target);
    if (prepared?.plan.offer.target.commit === target.commit) return apply(context, prepared, batch);
    if (prepared) context.notify({ level: "info", message: `${targetName(target)} has moved, so it is merged again.` });
    const inspection = prepared ? asFirstSeen(prepared, record) : await inspectIdle(context, record, target, options);
    const plan = await planGet(context, inspection, target, options);
    check = undefined;
    if (await bringsNothing(plan, options)) return outcomeOf(plan, "nothing-new");
    const next = await prepare(context, plan, options, prepared);
    const needsVetting = (batch.check !== null && plan.merged.clean) || next.hookWarning !== consentedTo;
    return needsVetting ? next : apply(context, next, batch);
  };

  for (let round = 1; ; round++) {
    throwIfInterrupted("Interrupted before its turn.");
    const step = await withBaseLock(context, () => changeWorktree(context, id, advance));
    if ("outcome" in step) return check ? { ...step, check } : step;
    if (round > MOST_ROUNDS) {
      throw new HarnessError(
        "refused",
        `Your branch moved during each of ${MOST_ROUNDS} checks, so nothing was changed.`,
        ["Run the command again once it is still."],
      );
    }
    prepared = step;
    if (step.hookWarning !== null && step.hookWarning !== consentedTo)
      await requireHookConsent(step.plan, step.hookWarning, options);
    consentedTo = step.hookWarning;
    if (batch.check !== null && step.plan.merged.clean)
      check = await (await import("./check.ts")).checkMergedResult(context, step.plan, step.commit.tip, batch.check);
  }
}

/** The agent's commits that cancel each other out are still worth a merge, though a squash of them would be empty. */
async function bringsNothing({ inspection, offer, merged, changes }: GetPlan, options: GetOptions): Promise<boolean> {
  if (!merged.clean || merged.tree !== offer.target.tree) return false;
  if (options.squash || !offer.followsHistory || changes.length > 0) return true;
  return !(await listCommits(offer.base, [inspection.head], offer.known)).some(isAgentsCommit);
}

function conflictsLeft(context: Context, { inspection, merged, warnings }: GetPlan, squashed: boolean): HarnessError {
  for (const message of warnings) warnOf(context, { message });
  return new HarnessError(
    "conflict",
    `Session ${handleOf(inspection.record)} was merged into your checkout, with conflicts.`,
    [
      "Resolve them, `git add` them, then: git commit",
      `Or give up: ${squashed ? "git reset --merge" : "git merge --abort"}`,
    ],
    merged.conflicts.map(fromRaw),
  );
}
