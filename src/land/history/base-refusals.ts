import { listCommits } from "../../base/git/commits.ts";
import { type Head, resolveRevision, shortBranch } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { handleOf } from "../../base/model/session.ts";
import { shellWord, shortId } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { logGone } from "../../core/store/history.ts";
import type { BaseEffect, Step } from "../../core/store/step.ts";
import { deliveryOf } from "../../session/changes/delivered.ts";
import { originOf } from "./timeline.ts";

export type BaseStep = Step & { effect: BaseEffect };

/** Those of one operation, newest first. */
export type BaseSteps = [BaseStep, ...BaseStep[]];

export const isBaseStep = (step: Step): step is BaseStep => step.effect.type === "base";

/** The command that reverses what the branch has of this get, or null if it has none of it. */
async function revertCommand(
  base: Checkout,
  { session, effect }: BaseStep,
  now: Pick<Head, "commit">,
): Promise<string | null> {
  const { integration } = effect.after;
  const delivery = integration && (await deliveryOf(base, session, integration, now.commit));
  if (!integration || !delivery?.stands) return null;
  const since = await listCommits(base, [now.commit], [integration.onto]);
  const merge = since.find(({ parents }) => parents.endsWith(` ${integration.commit}`));
  if (merge) return `git revert -m 1 ${shortId(merge.id)}`;
  const { landing } = delivery;
  if (landing.kind === "landed" && landing.commit !== integration.commit)
    return `git revert ${shortId(landing.commit)}`;
  return `git revert <its commit, from: git log ${shortId(integration.onto)}..>`;
}

/** A get that is gone already is passed over from now on, so that it does not stand in the way of those before it. */
async function passOver({ layout }: Context, gets: BaseStep[], why: string, dryRun: boolean): Promise<never> {
  if (!dryRun) await logGone(layout, gets.map(originOf));
  throw new HarnessError("refused", `${why}, so there is nothing to take back.`, [
    dryRun
      ? "gz-ia undo will say the same once, and then go on to the get or delete before it."
      : hint("To take back the get or delete before it", ["gz-ia", "undo"]),
  ]);
}

export async function refuseOtherBranch(context: Context, steps: BaseSteps, now: Head, dryRun: boolean): Promise<void> {
  const { ref, after } = steps[0].effect;
  if (now.ref === ref) return;
  const branch = shortBranch(ref);
  const isDeleted = ref !== null && (await resolveRevision(requireRepository(context), ref)) === null;
  const isRenamed = isDeleted && now.ref !== null && now.commit === after.commit;
  if (isRenamed) return;
  const onto = `The get was onto ${branch ?? "a detached HEAD"}`;
  if (isDeleted && after.integration) await passOver(context, steps, `${onto}, which has been deleted`, dryRun);
  const detach = `git switch --detach ${shortId(after.commit)}`;
  const back = branch === null ? detach : `git switch ${isDeleted ? "-c " : ""}${shellWord(branch)}`;
  throw new HarnessError("refused", `${onto}, which is not checked out.`, [
    `Go back first: ${back}${isDeleted ? ` ${shortId(after.commit)}` : ""}`,
  ]);
}

export async function refuseMovedBranch(
  context: Context,
  steps: BaseStep[],
  now: Pick<Head, "ref" | "commit">,
  dryRun: boolean,
): Promise<never> {
  const branch = shortBranch(now.ref) ?? "HEAD";
  if (!steps.some(({ effect }) => effect.after.integration)) {
    throw new HarnessError("refused", `${branch} has moved since the get was taken back.`, [
      hint("Integrate the work afresh", ["gz-ia", "get", ...steps.map(({ session }) => session)]),
    ]);
  }
  const base = requireRepository(context);
  const reverts = (await Promise.all(steps.map((step) => revertCommand(base, step, now)))).filter(Boolean);
  if (reverts.length === 0) await passOver(context, steps, `${branch} no longer has the get`, dryRun);
  throw new HarnessError("refused", `${branch} has moved since the get, so taking it back would drop newer commits.`, [
    `Reverse it with a new commit: ${reverts.join(" && ")}`,
    ...steps.flatMap(({ session, name, effect }) =>
      effect.after.integration?.landed
        ? hint("Or", ["gz-ia", "undo", handleOf({ id: session, name })], "(also checks what remains)")
        : [],
    ),
  ]);
}
