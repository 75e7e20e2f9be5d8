import { treeOf } from "../../base/git/commits.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { indexOf, refreshIndex, resetPaths, treeWith, withScratchIndex } from "../../base/git/index-file.ts";
import { mergeHeads, readPendingMerge, setPendingMerge } from "../../base/git/merge.ts";
import { type Head, resolveRevision, updateRefs } from "../../base/git/refs.ts";
import { type Checkout, fromRaw, type RawPath } from "../../base/git/run.ts";
import { stagedTree } from "../../base/git/snapshot.ts";
import { readStatus } from "../../base/git/status.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { shortId } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import type { MoveStep } from "../../core/store/journal.ts";
import type { BaseEffect, Cause } from "../../core/store/step.ts";
import { requireTarget } from "../../session/changes/target.ts";
import { isStateKept, keepStates } from "../../session/worktree/keep-states.ts";
import { refuseUnfinishedCommand } from "../integrate/base-state.ts";
import { type BaseMove, checkMove, moveBase } from "../integrate/move-base.ts";
import { moveBranch, refuseCheckedOut, spanOf, tipOf } from "../integrate/move-branch.ts";
import { type BaseStep, type BaseSteps, refuseMovedBranch, refuseOtherBranch } from "./base-refusals.ts";
import { originOf } from "./timeline.ts";

const isUncommittedGet = ({ before, after }: BaseEffect): boolean =>
  before.commit === after.commit && after.integration !== undefined;

/** Whether each of these steps, newest first, began where the one before it ended. */
const isChain = (steps: BaseStep[]): boolean =>
  steps.slice(1).every(({ effect }, index) => effect.after.commit === steps[index]?.effect.before.commit);

async function pathsBetween(base: Checkout, from: string, to: string): Promise<Set<RawPath>> {
  return new Set((await pathChangesBetween(base, from, to)).map(({ path }) => path));
}

/**
 * Takes these steps back, newest first, in one move of the branch. Both `check` and `apply` refuse unless the base is
 * still as the steps left it.
 */
export function baseReversal(context: Context, steps: BaseSteps, cause: Cause, dryRun: boolean) {
  const base = requireRepository(context);
  return {
    async check(): Promise<void> {
      const move = await planMove(context, steps, cause, dryRun);
      if (move) await withScratchIndex(base, indexOf(base), (scratch) => checkMove(scratch, move));
    },
    async apply(): Promise<void> {
      const move = await planMove(context, steps, cause, dryRun);
      const backwards = move?.steps ?? steps.map((step) => reversed(step, cause));
      await keepStates(base, [spanOf(backwards).before]);
      await (move ? moveBase(context, move) : moveBranch(context, backwards));
    },
  };
}

/** Null for a branch that is not checked out, which moves without any file. */
async function planMove(context: Context, steps: BaseSteps, cause: Cause, dryRun: boolean): Promise<BaseMove | null> {
  const base = requireRepository(context);
  const [newest, ...older] = steps;
  const { ref, after, notCheckedOut } = newest.effect;
  const now = await requireTarget(context);
  // A get made with `--into` is taken back like any other once the developer has switched to its branch.
  if (notCheckedOut && ref !== null && now.ref !== ref) {
    await refuseCheckedOut(base, ref);
    const tip = await resolveRevision(base, ref);
    if (tip === tipOf(after) && isChain(steps)) return null;
    return refuseMovedBranch(
      context,
      steps,
      { ref, commit: tip ?? (older.at(-1) ?? newest).effect.before.commit },
      dryRun,
    );
  }
  await refuseOtherBranch(context, steps, now, dryRun);
  const current = await asItStands(base, newest.effect, now);
  if (current === null || !isChain(steps)) return refuseMovedBranch(context, steps, now, dryRun);
  for (const { effect, session } of steps) {
    if (await isStateKept(base, effect.before)) continue;
    throw new HarnessError("refused", "That is too old to take back: git has collected its commit.", [
      hint("Integrate the work afresh", ["gz-ia", "get", session]),
    ]);
  }
  return checkoutMove(base, [{ ...newest, effect: current }, ...older], now, cause);
}

/** What is left of the effect to take back. Null if the branch has moved on in a way that rules that out. */
async function asItStands(base: Checkout, effect: BaseEffect, now: Head): Promise<BaseEffect | null> {
  const { before, after } = effect;
  if (now.commit === after.commit) return effect;
  if (!isUncommittedGet(effect)) return null;
  // `git commit <path>` moves the branch, and leaves the rest of a squash staged.
  const brought = await pathChangesBetween(base, before.tree, after.tree);
  const staged = await stagedTree(base, (await readStatus(base, "no")).unmerged);
  const [committed, uncommitted, edited] = await Promise.all([
    pathsBetween(base, before.tree, now.tree),
    pathsBetween(base, now.tree, staged),
    pathsBetween(base, after.tree, staged),
  ]);
  const waiting = brought.filter(({ path }) => uncommitted.has(path) && !edited.has(path));
  if (waiting.length === 0) return null;
  if (brought.some(({ path }) => committed.has(path))) {
    const files = waiting.map(({ path }) => fromRaw(path));
    throw new HarnessError(
      "refused",
      "Some of the get has been committed since, and these files of it are still staged.",
      [hint("Take back the commits, and then undo again", ["git", "reset", "--soft", shortId(before.commit)])],
      files,
    );
  }
  return {
    ...effect,
    before: { commit: now.commit, tree: now.tree },
    after: { ...after, commit: now.commit, tree: await treeWith(base, now.tree, brought, "new") },
  };
}

function reversed(step: BaseStep, cause: Cause): MoveStep {
  const { session, effect } = step;
  const backwards = { ...effect, before: effect.after, after: effect.before };
  return { id: session, cause: { ...cause, origin: originOf(step) }, effect: backwards };
}

async function checkoutMove(base: Checkout, undone: BaseSteps, head: Head, cause: Cause): Promise<BaseMove> {
  const isUncommitted = isUncommittedGet(undone[0].effect);
  const merge = isUncommitted ? await readPendingMerge(base) : undefined;
  const steps = undone.map((step): MoveStep => {
    const { effect, ...rest } = reversed(step, cause);
    const before = { ...effect.before, merge };
    const after = { ...effect.after, noBranch: undefined };
    return { ...rest, effect: { type: "base", ref: head.ref, before, after } };
  });
  const { before: from, after: to } = spanOf(steps);
  to.tree = await treeOf(base, to.tree);
  return {
    head,
    steps,
    heldBack: [],
    async verify(draft) {
      const isOwnMerge = from.integration !== undefined && mergeHeads(draft)[0] === from.integration.commit;
      if (!isOwnMerge) refuseUnfinishedCommand(draft);
      if (isUncommitted) await stageAsLeft(draft, to.tree, from.tree);
    },
    async conclude(draft) {
      const reason = to.integration ? "redo get" : "undo get";
      if (to.merge) await setPendingMerge(draft, to.merge);
      if (head.commit !== to.commit)
        await updateRefs(draft, [{ ref: "HEAD", to: to.commit, from: head.commit }], reason);
    },
  };
}

/** With the conflicted files, and those since unstaged, staged as `get` left them, git can tell whether they were edited. */
async function stageAsLeft(draft: Checkout, onto: string, tree: string): Promise<void> {
  const { unmerged, unstaged, untracked } = await readStatus(draft);
  const [brought, staged] = await Promise.all([
    pathsBetween(draft, onto, tree),
    stagedTree(draft, unmerged).then((index) => pathsBetween(draft, onto, index)),
  ]);
  const loose = [...unstaged, ...untracked].filter((path) => brought.has(path) && !staged.has(path));
  await resetPaths(draft, tree, [...unmerged, ...loose]);
  await refreshIndex(draft);
}
