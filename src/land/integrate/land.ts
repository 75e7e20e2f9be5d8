// The second half of a get: a chain of landings reaches the branch in one journalled move.

import { commitAsDeveloper, type HookedResult, runProjectHook } from "../../base/git/developer-commit.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { indexOf, resetIndex, setConflicts, setEntries, withScratchIndex } from "../../base/git/index-file.ts";
import { recordPendingMerge } from "../../base/git/merge.ts";
import { type Head, readHead, resolveRevision, updateRefs } from "../../base/git/refs.ts";
import { type Checkout, fromRaw, type RawPath } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { GetOptions, GetOutcome } from "../../base/model/integration.ts";
import { handleOf } from "../../base/model/session.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { withBaseLock, withSessionLock } from "../../core/context/locks.ts";
import type { MoveStep } from "../../core/store/journal.ts";
import { findRecord } from "../../core/store/records.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { holderOf } from "../../session/changes/stack.ts";
import { listSessionBranches } from "../../session/worktree/inspect.ts";
import { warnOfMovedSubmodules } from "../../session/worktree/submodules.ts";
import { requireCleanBase, requireNoOverlap } from "./base-state.ts";
import { hookFileChanges } from "./hook-files.ts";
import type { Hooks } from "./hooks.ts";
import { type Batch, type Landing, outcomeOf, rejection, targetOf } from "./landing.ts";
import { moveBase } from "./move-base.ts";
import { moveBranch } from "./move-branch.ts";

const COMMIT_HOOKS = ["pre-merge-commit", "pre-commit", "prepare-commit-msg", "commit-msg", "reference-transaction"];

/** Whether to leave a landing uncommitted, so that `land` runs `git commit` and its hooks in the developer's checkout. */
export function commitsInCheckout(hooks: Hooks, { into, dryRun }: GetOptions): boolean {
  return into === undefined && !dryRun && !hooks.confined && COMMIT_HOOKS.some(hooks.has);
}

/**
 * All of the chain lands, and gets its result, or none. Gives false if it is out of date, because the branch has moved
 * or one of its sessions is gone. A landing that `commitLanding` has not committed must be alone in its chain.
 */
export async function land(context: Context, chain: Landing[], batch: Batch): Promise<boolean> {
  const { options, results } = batch;
  const [first] = chain;
  if (first === undefined || options.dryRun) {
    for (const landing of chain) results.set(landing.record.id, outcomeOf(landing, "planned"));
    return true;
  }
  // Oldest first, so that a parent is locked before its child.
  const sessions = chain.map(({ record }) => record).sort((one, other) => one.createdAt.localeCompare(other.createdAt));
  const locked = async ([next, ...rest]: typeof sessions): Promise<boolean> => {
    if (next)
      return withSessionLock(context, next.id, async () => !!findRecord(context.layout, next.id) && locked(rest));
    const now = await targetOf(context, options);
    if (now.commit !== first.target.commit || now.ref !== first.target.ref) return false;
    for (const landing of chain) await prepareSession(context, landing);
    const steps = chain.map((landing) => stepOf(landing, batch.operation));
    if (options.into === undefined) await moveCheckout(context, chain, steps, batch);
    else await moveOtherBranch(context, steps);
    if (!first.merged.clean) throw conflictsLeft(context, first);
    for (const landing of chain) results.set(landing.record.id, await outcomeAfter(context, landing));
    return true;
  };
  const hasLanded = await withBaseLock(context, () => locked(sessions));
  if (!hasLanded) context.notify({ level: "info", message: "Your branch has moved, so it is merged again." });
  return hasLanded;
}

/** The session goes on from the copy of its commits that lands, so that git knows of it. The two have the same files. */
async function prepareSession(context: Context, landing: Landing): Promise<void> {
  const { record, base, checkout, history, integration } = landing;
  const { rewrittenFrom: from, commit: to } = integration;
  const holder = await holderOf(base, record.id, integration);
  // Where one commit stands for several, the session keeps its own: they are the only copy of those steps.
  if (from === undefined || history?.isOneCommit) return updateRefs(base, [holder], "hold an integration");
  await runnerOf(record).bringBack(context, record);
  const [branches, head] = await Promise.all([listSessionBranches(checkout, record.id), readHead(checkout)]);
  const refs = [...branches].filter(([, commit]) => commit === from).map(([ref]) => ref);
  if (head?.ref === null && head.commit === from) refs.push("HEAD");
  await updateRefs(checkout, [holder, ...refs.map((ref) => ({ ref, to, from }))], "get");
  await runnerOf(record).sendIn(context, record);
}

function stepOf({ record, snapshot, target, after, integration }: Landing, operation: string): MoveStep {
  const { ref, commit, tree } = target;
  return {
    id: record.id,
    cause: { operation, kind: "get" },
    snapshot: snapshot.tree,
    effect: {
      type: "base",
      ref,
      ...(integration.into !== undefined && { notCheckedOut: true }),
      before: { commit, tree },
      after: { commit: integration.landed ?? commit, tree: after.tree, integration },
    },
  };
}

async function moveOtherBranch(context: Context, steps: MoveStep[]): Promise<void> {
  const { effect } = steps[0] as MoveStep;
  if ((await resolveRevision(requireRepository(context), effect.ref as string)) === null) effect.before.noBranch = true;
  await moveBranch(context, steps);
}

async function moveCheckout(context: Context, chain: Landing[], steps: MoveStep[], batch: Batch): Promise<void> {
  const { hooks, options } = batch;
  const { base, target } = chain[0] as Landing;
  const last = chain.at(-1) as Landing;
  const { commits, squash, tip, message } = last.commit;
  const { landed } = last.integration;
  const changes = chain.length === 1 ? last.baseChanges : await pathChangesBetween(base, target.tree, last.after.tree);
  const runsGitCommit = commits && landed === null;
  // `git commit` runs `post-commit` by itself.
  const closingHooks = commits ? [...(runsGitCommit ? [] : ["post-commit"]), "post-merge"].filter(hooks.has) : [];
  const argsOf = (event: string): string[] => (event === "post-merge" ? [squash ? "1" : "0"] : []);
  const runsHooksHere = runsGitCommit || (closingHooks.length > 0 && !hooks.confined);
  let dirty: RawPath[] = [];
  await moveBase(context, {
    head: target,
    steps,
    runsGitCommit,
    heldBack: runsHooksHere ? hookFileChanges(base, hooks.folder, changes) : [],
    async verify(draft) {
      if (options.allowDirty) dirty = await requireNoOverlap(draft, changes, commits);
      else await requireCleanBase(draft);
    },
    async conclude(draft) {
      if (landed !== null) return updateRefs(draft, [{ ref: "HEAD", to: landed, from: target.commit }], "get");
      await setConflicts(draft, last.merged.stages);
      if (!squash || !commits) recordPendingMerge(draft, squash ? null : tip, message);
      if (commits) await commitInCheckout(context, draft, last, dirty, hooks);
    },
    async afterwards(draft) {
      for (const event of runsHooksHere ? closingHooks : [])
        show(context, await runProjectHook(draft, event, argsOf(event)));
    },
  });
  // These hooks are there to act on the developer's checkout, which a sandbox cannot.
  for (const event of runsHooksHere ? [] : closingHooks) {
    const args = event === "post-merge" ? ["--", ...argsOf(event)] : [];
    warnOf(context, {
      message: `Your ${event} hook was not run, as it could run a sandboxed session's code outside the sandbox.`,
      hints: [hint("Run it yourself", ["git", "hook", "run", event, ...args])],
    });
  }
  warnOfMovedSubmodules(context, changes);
}

function show(context: Context, { output }: HookedResult): void {
  if (output) context.notify({ level: "output", message: output });
}

/** Runs `git commit`. `dirty` are the developer's own uncommitted files, which stay as they are, staged or not. */
async function commitInCheckout(
  context: Context,
  draft: Checkout,
  landing: Landing,
  dirty: RawPath[],
  hooks: Hooks,
): Promise<void> {
  const { record, target, commit, after } = landing;
  const accept = (result: HookedResult): void => {
    if (!result.ok) throw rejection(record, result.output);
    show(context, result);
  };
  const commitFrom = async (index: Checkout): Promise<void> => {
    // A hook's output is shown only when it has ended.
    if (hooks.has("pre-commit")) context.notify({ level: "info", message: "Running your commit hooks." });
    if (!commit.squash) accept(await runProjectHook(index, "pre-merge-commit"));
    accept(await commitAsDeveloper(index, commit.message));
  };
  if (dirty.length === 0) return commitFrom(draft);
  await withScratchIndex(draft, indexOf(draft), async (scratch) => {
    await resetIndex(scratch, after.tree);
    await commitFrom(scratch);
  });
  const made = (await readHead(draft)) as Head;
  const byHooks = await pathChangesBetween(draft, after.tree, made.tree);
  const swept = byHooks.filter(({ path }) => dirty.includes(path)).map(({ path }) => fromRaw(path));
  if (swept.length === 0) return void (await setEntries(draft, byHooks, "new"));
  await updateRefs(draft, [{ ref: "HEAD", to: target.commit, from: made.commit }], "take back get");
  const message = "One of your hooks added your own uncommitted changes to the commit, so it was taken back.";
  throw new HarnessError("dirty-base", message, [hint("Set them aside", ["git", "stash"])], swept);
}

async function outcomeAfter(context: Context, landing: Landing): Promise<GetOutcome> {
  const { commit, integration, check } = landing;
  const outcome = { ...outcomeOf(landing, commit.commits ? "integrated" : "staged"), ...(check && { check }) };
  return commit.commits ? { ...outcome, commit: integration.landed ?? (await targetOf(context, {})).commit } : outcome;
}

function conflictsLeft(context: Context, { record, merged, warnings, commit }: Landing): HarnessError {
  for (const message of warnings) warnOf(context, { message });
  return new HarnessError(
    "conflict",
    `Session ${handleOf(record)} was merged into your checkout, with conflicts.`,
    [
      "Resolve them, `git add` them, then: git commit",
      `Or give up: ${commit.squash ? "git reset --merge" : "git merge --abort"}`,
    ],
    merged.conflicts.map(fromRaw),
  );
}
