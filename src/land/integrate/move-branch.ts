import { join } from "node:path";
import { isAncestor, treeOf } from "../../base/git/commits.ts";
import { clearAbandonedLocks } from "../../base/git/lock-files.ts";
import {
  clashingBranch,
  type Head,
  isBranchName,
  isOurRef,
  resolveRevision,
  shortBranch,
  symbolicTarget,
  updateRefs,
} from "../../base/git/refs.ts";
import type { Repository } from "../../base/git/repository.ts";
import { checkedOutBranches, isBeingRebased } from "../../base/git/worktrees.ts";
import { HarnessError } from "../../base/model/error.ts";
import { withoutInterruption } from "../../base/system/signals.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { baseLockName, beginJournal } from "../../core/context/locks.ts";
import { type BranchIntent, closeJournal, type JournalStamp, type MoveStep } from "../../core/store/journal.ts";
import type { BaseState } from "../../core/store/step.ts";
import { requireTarget } from "../../session/changes/target.ts";
import { recordStep } from "./bookkeeping.ts";

export const tipOf = ({ commit, noBranch }: BaseState): string | null => (noBranch ? null : commit);

/** Moving a branch under a checkout would make its files look like a change that takes the commit back. */
export async function refuseCheckedOut(base: Repository, ref: string): Promise<void> {
  // If the branch moved, `git rebase --continue` would fail at its end, and `--abort` would drop the new commit.
  if (isBeingRebased(base, ref))
    throw new HarnessError("refused", `${shortBranch(ref)} is being rebased.`, ["Finish that, or give it up, first."]);
  const [place] = (await checkedOutBranches(base)).get(ref) ?? [];
  if (place === undefined) return;
  throw new HarnessError("refused", `${shortBranch(ref)} is checked out in ${place}.`, [
    place === base.workTree ? "Leave out --into." : "Switch that checkout to another branch first.",
  ]);
}

/** The branch that `--into` names, as a target. One that is missing starts from HEAD. */
export async function branchTarget(context: Context, name: string): Promise<Head> {
  const base = requireRepository(context);
  const named = `refs/heads/${name}`;
  // A branch may be another name for one that is checked out.
  const ref = (await isBranchName(base, name)) ? ((await symbolicTarget(base, named)) ?? named) : null;
  if (ref === null || isOurRef(ref)) {
    throw new HarnessError("usage", `"${name}" cannot be the name of a branch of yours.`, [
      "Choose one such as: --into fix-login",
    ]);
  }
  const [commit] = await Promise.all([resolveRevision(base, ref), refuseCheckedOut(base, ref)]);
  if (commit !== null) return { commit, tree: await treeOf(base, commit), ref };
  const clash = await clashingBranch(base, ref);
  if (clash === undefined) return { ...(await requireTarget(context)), ref };
  throw new HarnessError("usage", `Git cannot have a branch "${name}" beside your branch "${shortBranch(clash)}".`, [
    "Choose another name: no branch's name may be a folder in that of another.",
  ]);
}

/** The steps of one move as a whole. */
export function spanOf(steps: MoveStep[]): MoveStep["effect"] & { kind: string } {
  const [first, last] = [steps[0], steps.at(-1)] as [MoveStep, MoveStep];
  return { ...last.effect, before: first.effect.before, kind: first.cause.kind };
}

/** Makes, moves or deletes a branch that is not checked out, and logs that. Call under the base lock. */
export function moveBranch(unmarked: Context, steps: MoveStep[]): Promise<void> {
  const { ref, before, after, kind } = spanOf(steps);
  return withoutInterruption(async () => {
    const context = beginJournal(unmarked, baseLockName(unmarked), { kind: "move-branch", steps });
    const update = { ref: ref as string, from: tipOf(before), to: tipOf(after) };
    await updateRefs(requireRepository(context), [update], kind).catch((error) => {
      closeJournal(context.layout, baseLockName(context));
      throw error;
    });
    for (const step of steps) await recordStep(context, step);
    closeJournal(context.layout, baseLockName(context));
  });
}

/** The ref moves in one step, so all that can be left is to write that down. */
export async function recoverBranchMove(context: Context, entry: BranchIntent & JournalStamp): Promise<void> {
  const base = requireRepository(context);
  const { ref, before, after } = spanOf(entry.steps);
  const locked = [ref as string, "packed-refs", "reftable/tables.list"].map((name) => join(base.commonDir, name));
  await clearAbandonedLocks(locked, entry.began);
  const now = await resolveRevision(base, ref as string);
  const hasGoneOn = now !== null && after.integration !== undefined && (await isAncestor(base, after.commit, now));
  const hasMoved = now !== tipOf(before) && (now === tipOf(after) || hasGoneOn);
  for (const step of hasMoved ? entry.steps : []) await recordStep(context, step);
  closeJournal(context.layout, baseLockName(context));
}
