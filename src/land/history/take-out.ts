// `undo <session>`: one session's work leaves the branch, and the rest of its landing stays.

import { mergeFrom } from "../../base/git/apply-change.ts";
import { isAncestor, listCommits, treeOf } from "../../base/git/commits.ts";
import { commitTreeAsDeveloper, signsCommits } from "../../base/git/developer-commit.ts";
import { resolveRevision, shortBranch } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { handleOf } from "../../base/model/session.ts";
import { shortId } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { withNotesCombined } from "../../session/changes/combine.ts";
import { recordEvenIfDeleted } from "../../session/changes/stack.ts";
import { checkTogether } from "../../session/check/session-check.ts";
import type { BaseStep } from "./base-refusals.ts";

/**
 * A step that `undo` can reverse, and that takes this get's work off the branch as it is now. If the get is the
 * branch's last commit, that is the get itself. Otherwise the step's `before` is a new commit that reverts the get.
 */
export async function withoutGet(context: Context, get: BaseStep, dryRun: boolean): Promise<BaseStep> {
  const base = requireRepository(context);
  const { ref, before, after } = get.effect;
  const landed = after.integration?.landed;
  const tip = await resolveRevision(base, ref ?? "HEAD");
  // The usual refusals of an undo explain a get that the branch does not have as a commit.
  if (!landed || tip === null || tip === landed || !(await isAncestor(base, landed, tip))) return get;

  const handle = handleOf({ id: get.session, name: get.name });
  const [{ tree, clean, conflicts }, [commit], present] = await Promise.all([
    mergeFrom(base, landed, tip, before.commit).then((merged) => withNotesCombined(base, merged)),
    listCommits(base, [landed], [], 1),
    treeOf(base, tip),
  ]);
  const branch = shortBranch(ref) ?? "HEAD";
  if (!clean) {
    const mainline = after.integration?.withCommits ? ["-m", "1"] : [];
    throw new HarnessError(
      "conflict",
      `Later commits on ${branch} changed the same lines as ${handle}, so nothing was taken out.`,
      [
        "Take out the later session first.",
        hint("Or resolve the conflicts yourself", ["git", "revert", ...mainline, shortId(landed)]),
      ],
      conflicts.map(fromRaw),
    );
  }
  if (tree === present) throw new HarnessError("refused", `${branch} no longer has the work of ${handle}.`);
  const message = `Revert "${commit?.subject}"\n\nThis reverts commit ${landed}, the work of session ${handle}.`;
  const sign = !dryRun && (await signsCommits(base));
  const reverted = await commitTreeAsDeveloper(base, { tree, parents: [tip], message, sign });
  const effect = { ...get.effect, before: { commit: reverted, tree }, after: { ...after, commit: tip, tree: present } };
  return { ...get, effect };
}

/** Throws unless the branch without the step's work passes the config's check, and those of the `others` that stay. */
export async function requireRestPasses(context: Context, step: BaseStep, others: string[]): Promise<void> {
  const records = others.flatMap((id) => recordEvenIfDeleted(context, id) ?? []);
  const verdicts = await checkTogether(context, records, step.effect.before, { output: "on-failure" });
  const failure = verdicts.at(-1)?.failure;
  if (!failure) return;
  const handle = handleOf({ id: step.session, name: step.name });
  throw new HarnessError("check-failed", `${failure}\nIt ran on your branch without ${handle}. Nothing was changed.`, [
    "Take out the sessions that need its work first.",
    hint("Or take it out all the same", ["gz-ia", "undo", handle, "--no-check"]),
  ]);
}
