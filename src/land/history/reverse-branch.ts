import { resolveRevision } from "../../base/git/refs.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import type { BaseEffect } from "../../core/store/effects.ts";
import type { Cause } from "../../core/store/step.ts";
import { keepStates } from "../../session/worktree/keep-states.ts";
import { moveBranch, refuseCheckedOut, tipOf } from "../integrate/move-branch.ts";
import { type BaseStep, refuseMovedBranch } from "./base-refusals.ts";

/** Refuses unless a branch that is not checked out is still as these steps, newest first, left it. */
export async function checkBranchEffects(context: Context, steps: BaseStep[], dryRun: boolean): Promise<void> {
  const base = requireRepository(context);
  const { effect } = steps[0] as BaseStep;
  const ref = effect.ref as string;
  await refuseCheckedOut(base, ref);
  const now = await resolveRevision(base, ref);
  if (now === tipOf(effect.after)) return;
  const { before } = (steps.at(-1) as BaseStep).effect;
  await refuseMovedBranch(context, steps, { ref, commit: now ?? before.commit }, dryRun);
}

export async function reverseBranchEffect(
  context: Context,
  id: string,
  effect: BaseEffect,
  cause: Cause,
): Promise<void> {
  await keepStates(requireRepository(context), [effect.after]);
  await moveBranch(context, id, cause, { ...effect, before: effect.after, after: effect.before });
}
