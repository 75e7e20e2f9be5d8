import { join } from "node:path";
import { holdingCommit } from "../../base/git/commits.ts";
import {
  commitAsDeveloper,
  commitTreeAsDeveloper,
  type HookedResult,
  runProjectHook,
  signsCommits,
} from "../../base/git/developer-commit.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { indexOf, resetIndex, setConflicts, setEntries, withScratchIndex } from "../../base/git/index-file.ts";
import { recordPendingMerge } from "../../base/git/merge.ts";
import { type Head, readHead, resolveRevision, updateRefs } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import { fromRaw, type RawPath } from "../../base/git/run.ts";
import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { Integration } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { isExecutable } from "../../base/system/spawn.ts";
import type { Context } from "../../core/context/context.ts";
import { sessionRefs } from "../../core/store/layout.ts";
import { listSessionBranches } from "../../session/worktree/inspect.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import { requireCleanBase, requireNoOverlap } from "./base-state.ts";
import type { CommitPlan } from "./commit-plan.ts";
import { hookFileChanges } from "./hook-files.ts";
import { moveBase } from "./move-base.ts";
import { moveBranch } from "./move-branch.ts";
import type { GetPlan } from "./plan.ts";

/** The session goes on from the copy that the base is handed, so that git knows of it. The two have the same files. */
async function moveSessionTo({ checkout, record }: Inspection, { saved, tip }: CommitPlan): Promise<void> {
  const [branches, head] = await Promise.all([listSessionBranches(checkout, record.id), readHead(checkout)]);
  const refs = [...branches].filter(([, commit]) => commit === saved).map(([ref]) => ref);
  if (head?.ref === null && head.commit === saved) refs.push("HEAD");
  await updateRefs(
    checkout,
    refs.map((ref) => ({ ref, to: tip, from: saved })),
    "get",
  );
}

/** Makes the record of a get, and keeps what it names from `git gc`. */
async function prepareIntegration(
  { inspection, offer, merged, part }: GetPlan,
  commitPlan: CommitPlan,
): Promise<Integration> {
  const { base, target, forkPoint, from } = offer;
  const { squash, saved, tip } = commitPlan;
  const holder = await holdingCommit(
    base,
    merged.tree,
    [target.commit, tip, saved, forkPoint, from],
    "gz-ia: an integration",
  );
  await updateRefs(base, [{ ref: `${sessionRefs(inspection.record.id)}/integrations/${holder}`, to: holder }], "get");
  const isCopy = !squash && tip !== saved;
  if (isCopy) await moveSessionTo(inspection, commitPlan);
  return {
    commit: tip,
    ...(isCopy && { rewrittenFrom: saved }),
    ...(part !== null && { partial: true }),
    ...(target.ref !== null && { branch: target.ref }),
    ...(!squash && { withCommits: true }),
    footing: forkPoint,
    from,
    onto: target.commit,
    tree: merged.tree,
    conflicts: merged.conflicts,
    landed: null,
  };
}

/** Commits the merge onto a branch that is not checked out. Call under the base's and the session's lock. */
export async function applyToBranch(
  context: Context,
  plan: GetPlan,
  commitPlan: CommitPlan,
  batch: string,
): Promise<void> {
  const { base, target } = plan.offer;
  const { squash, message, tip } = commitPlan;
  const { tree } = plan.merged;
  const ref = target.ref as string;
  const [integration, sign, present] = await Promise.all([
    prepareIntegration(plan, commitPlan),
    signsCommits(base),
    resolveRevision(base, ref),
  ]);
  const commit = await commitTreeAsDeveloper(base, {
    tree,
    parents: [target.commit, ...(squash ? [] : [tip])],
    message,
    sign,
  });
  await moveBranch(
    context,
    plan.inspection.record.id,
    { operation: batch, kind: "get" },
    {
      type: "base",
      ref,
      notCheckedOut: true,
      before: { commit: target.commit, tree: target.tree, ...(present === null && { noBranch: true }) },
      after: { commit, tree, integration: { ...integration, landed: commit, into: ref } },
    },
  );
}

/** Commits from an index that holds the merge alone, so that what the developer has staged stays staged. */
async function commitBeside(
  draft: Checkout,
  { offer, merged }: GetPlan,
  dirty: RawPath[],
  commit: (index: Checkout) => Promise<void>,
): Promise<void> {
  await withScratchIndex(draft, indexOf(draft), async (scratch) => {
    await resetIndex(scratch, merged.tree);
    await commit(scratch);
  });
  const made = (await readHead(draft)) as Head;
  const byHooks = await pathChangesBetween(draft, merged.tree, made.tree);
  const swept = byHooks.filter(({ path }) => dirty.includes(path)).map(({ path }) => fromRaw(path));
  if (swept.length === 0) return void (await setEntries(draft, byHooks, "new"));
  await updateRefs(draft, [{ ref: "HEAD", to: offer.target.commit, from: made.commit }], "take back get");
  const message = "One of your hooks added your own uncommitted changes to the commit, so it was taken back.";
  throw new HarnessError("dirty-base", message, [hint("Set them aside", ["git", "stash"])], swept);
}

/** Puts a planned merge into the base: committed, staged, or conflicted. Call under the base's and the session's lock. */
export async function applyToBase(
  context: Context,
  plan: GetPlan,
  commitPlan: CommitPlan,
  batch: string,
  allowDirty: boolean,
): Promise<void> {
  const { inspection, offer, merged, baseChanges } = plan;
  const { base, target } = offer;
  const { record, snapshot } = inspection;
  const { squash, commits, message, tip, hooks } = commitPlan;
  const integration = await prepareIntegration(plan, commitPlan);
  const show = ({ output }: HookedResult): void => {
    if (output) context.notify({ level: "output", message: output });
  };
  const commit = async (index: Checkout): Promise<void> => {
    // A hook's output is shown only when it has ended.
    if (isExecutable(join(hooks, "pre-commit")))
      context.notify({ level: "info", message: "Running your commit hooks." });
    if (!squash) show(accepted(await runProjectHook(index, "pre-merge-commit"), handleOf(record)));
    show(accepted(await commitAsDeveloper(index, message), handleOf(record)));
  };
  let dirty: RawPath[] = [];
  await moveBase(context, {
    head: target,
    fromTree: target.tree,
    toTree: merged.tree,
    heldBack: commits ? hookFileChanges(base, hooks, baseChanges) : [],
    purpose: { kind: "get", id: record.id, batch, snapshot: snapshot.tree, commits, integration },
    async verify(draft: Checkout) {
      if (allowDirty) dirty = await requireNoOverlap(draft, baseChanges, commits);
      else await requireCleanBase(draft);
    },
    async conclude(draft: Checkout) {
      await setConflicts(draft, merged.stages);
      if (!squash || !commits) recordPendingMerge(draft, squash ? null : tip, message);
      if (commits) await (dirty.length > 0 ? commitBeside(draft, plan, dirty, commit) : commit(draft));
    },
    async afterwards(draft: Checkout) {
      if (commits) show(await runProjectHook(draft, "post-merge", [squash ? "1" : "0"]));
    },
  });
}

function accepted(result: HookedResult, handle: string): HookedResult {
  if (result.ok) return result;
  throw new HarnessError(
    "failed",
    `Git or one of your hooks rejected the commit, so your checkout is as it was.\n${result.output}`.trim(),
    [
      hint("Fix the cause, then", ["gz-ia", "get", handle], "(--message sets the commit message)"),
      hint("Or stage the result and commit it yourself", ["gz-ia", "get", handle, "--no-commit"]),
    ],
  );
}
