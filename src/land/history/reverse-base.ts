import { treeOf } from "../../base/git/commits.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { indexOf, refreshIndex, resetPaths, treeWith, withScratchIndex } from "../../base/git/index-file.ts";
import { mergeHeads } from "../../base/git/merge.ts";
import { readPendingMerge, setPendingMerge } from "../../base/git/pending-merge.ts";
import { type Head, updateRefs } from "../../base/git/refs.ts";
import { type Checkout, fromRaw, type RawPath } from "../../base/git/run.ts";
import { stagedTree } from "../../base/git/snapshot.ts";
import { readStatus } from "../../base/git/status.ts";
import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import { shortId } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import type { BaseEffect } from "../../core/store/effects.ts";
import type { Cause, Step } from "../../core/store/step.ts";
import { readTrashEntry } from "../../core/store/trash.ts";
import { requireTarget } from "../../session/changes/target.ts";
import { restoreLocked } from "../../session/manage/remove/restore.ts";
import { isStateKept, keepStates } from "../../session/worktree/keep-states.ts";
import { refuseUnfinishedCommand } from "../integrate/base-state.ts";
import { type BaseMove, checkMove, moveBase } from "../integrate/move-base.ts";
import { type BaseStep, refuseMovedBranch, refuseOtherBranch } from "./base-refusals.ts";
import { checkBranchEffects, reverseBranchEffect } from "./reverse-branch.ts";

const isUncommittedGet = ({ before, after }: BaseEffect): boolean =>
  before.commit === after.commit && after.integration !== undefined;

/** A get made with `--into` is taken back like any other once the developer has switched to its branch. */
const isElsewhere = ({ notCheckedOut, ref }: BaseEffect, now: Head): boolean =>
  notCheckedOut === true && now.ref !== ref;

async function pathsBetween(base: Checkout, from: string, to: string): Promise<Set<RawPath>> {
  return new Set((await pathChangesBetween(base, from, to)).map(({ path }) => path));
}

/** Refuses unless the base is still as these steps, newest first, left it. */
export async function checkBaseEffects(context: Context, all: Step[], dryRun: boolean): Promise<void> {
  const steps = all.filter((step): step is BaseStep => step.effect?.type === "base");
  const [newest] = steps;
  if (newest === undefined) return;
  const base = requireRepository(context);
  const now = await requireTarget(context);
  if (isElsewhere(newest.effect, now)) return checkBranchEffects(context, steps, dryRun);
  await refuseOtherBranch(context, steps, now, dryRun);
  const current = await asItStands(base, newest.effect, now);
  const isChain = steps
    .slice(1)
    .every(({ effect }, index) => effect.after.commit === steps[index]?.effect.before.commit);
  if (current === null || !isChain) return refuseMovedBranch(context, steps, now, dryRun);
  for (const { effect, session } of steps) {
    if (await isStateKept(base, effect.before)) continue;
    throw new HarnessError("refused", "That is too old to take back: git has collected its commit.", [
      hint("Integrate the work afresh", ["gz-ia", "get", session]),
    ]);
  }
  // Edits that are in the way must be found before an earlier step has restored a session.
  if (!dryRun && all.length === 1) return;
  const oldest = (steps.at(-1) as BaseStep).effect;
  const whole = steps.length === 1 ? current : { ...current, before: oldest.before };
  const move = await planReversal(base, newest.session, whole, now, newest);
  await withScratchIndex(base, indexOf(base), (scratch) => checkMove(scratch, move));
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

export async function reverseBaseEffect(context: Context, id: string, effect: BaseEffect, cause: Cause): Promise<void> {
  const base = requireRepository(context);
  // After the undo only the session has this work, so bring it back if it was removed as integrated.
  if (effect.after.integration && readTrashEntry(context.layout, id))
    await withSessionLock(context, id, () => restoreLocked(context, id, { ...cause, origin: undefined }));
  const now = await requireTarget(context);
  if (isElsewhere(effect, now)) return reverseBranchEffect(context, id, effect, cause);
  const current = await asItStands(base, effect, now);
  if (current === null) {
    throw new HarnessError("refused", "Your branch moved while this was being prepared.", ["Run the command again."]);
  }
  const move = await planReversal(base, id, current, now, cause);
  await keepStates(base, [move.purpose.effect.before]);
  await moveBase(context, move);
}

async function planReversal(
  base: Checkout,
  id: string,
  effect: BaseEffect,
  head: Head,
  cause: Cause,
): Promise<BaseMove & { purpose: { effect: BaseEffect } }> {
  const from = { ...effect.after, merge: isUncommittedGet(effect) ? await readPendingMerge(base) : undefined };
  const to = { ...effect.before, noBranch: undefined, tree: await treeOf(base, effect.before.tree) };
  return {
    head,
    fromTree: from.tree,
    toTree: to.tree,
    heldBack: [],
    purpose: { kind: "undo", id, cause, effect: { type: "base", ref: head.ref, before: from, after: to } },
    async verify(draft) {
      const isOwnMerge = from.integration !== undefined && mergeHeads(draft)[0] === from.integration.commit;
      if (!isOwnMerge) refuseUnfinishedCommand(draft);
      if (isUncommittedGet(effect)) await stageAsLeft(draft, to.tree, from.tree);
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
