// The first half of a get: a session's commit is planned and made in the object store. No branch of the developer's
// moves, so a landing can be planned on top of another. `land.ts` then lands the whole chain.

import { listCommits, scratchCommit } from "../../base/git/commits.ts";
import { commitTreeAsDeveloper, signsCommits } from "../../base/git/developer-commit.ts";
import { pathChangesBetween, toChangedFile } from "../../base/git/diff.ts";
import type { HookScene } from "../../base/git/hooks.ts";
import type { Head } from "../../base/git/refs.ts";
import type { CheckResult } from "../../base/model/check.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { GetOptions, GetOutcome } from "../../base/model/integration.ts";
import type { Integration, SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { headline, listOf, printable, printableLine } from "../../base/model/text.ts";
import type { Context } from "../../core/context/context.ts";
import { withBaseLock } from "../../core/context/locks.ts";
import { readLink } from "../../core/store/links.ts";
import { recordOwnMerge } from "../../session/changes/borrowed.ts";
import { withNotesCombined } from "../../session/changes/combine.ts";
import { isAgentsCommit } from "../../session/changes/commits.ts";
import { requireTarget, targetName } from "../../session/changes/target.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { refuseCollisions } from "../../session/worktree/collisions.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import { requireIdle, saveWork } from "../../session/worktree/save-work.ts";
import { requireNoOverlap } from "./base-state.ts";
import { type CommitPlan, chooseMessage, planCommit } from "./commit-plan.ts";
import { type Hooks, OUTSIDE_HINT } from "./hooks.ts";
import { tickInTree } from "./lists.ts";
import { branchTarget } from "./move-branch.ts";
import { conflictError, type GetPlan, planGet } from "./plan.ts";

/** How the train has made a session's merge fit. */
export interface Mended {
  /** Of the session's own commit. */
  tree: string;
  /** Each becomes a commit of its own, after that one. */
  repairs: { tree: string; summary: string }[];
}

/** One session's work on top of `plan.offer.target`. */
export interface Landing {
  record: SessionRecord;
  plan: GetPlan;
  commit: CommitPlan;
  repairs: Mended["repairs"];
  /** The branch with this work. Until `commitLanding`, its commit is a stand-in with the same files and parents. */
  after: Head;
  /** What the session's record gains. `landed` is null until `commitLanding`. */
  integration: Integration;
  /** The check that it passed. */
  check?: CheckResult;
}

export interface LandingRequest {
  /** Where the branch is. */
  start: Head;
  /** The landings that come before this one. */
  chain: Landing[];
  options: GetOptions;
  hooks: Hooks;
  /** This session's landing before the branch moved. What the session has written since then was not reviewed. */
  first?: Landing;
  /** Gives null if it cannot resolve the plan's conflicts. */
  mend?(plan: GetPlan): Promise<Mended | null>;
}

export function targetOf(context: Context, { into }: GetOptions): Promise<Head> {
  return into === undefined ? requireTarget(context) : branchTarget(context, into);
}

export function outcomeOf(
  { inspection, changes, warnings, offer }: GetPlan,
  outcome: GetOutcome["outcome"],
): GetOutcome {
  const { id, name } = inspection.record;
  return {
    id,
    name,
    outcome,
    commit: null,
    snapshot: inspection.snapshot.id,
    files: changes.map(toChangedFile),
    warnings,
    deleted: false,
    ...(offer.unconfirmed.length > 0 && { unconfirmed: offer.unconfirmed }),
  };
}

/** Gives an outcome instead if the session has nothing new. Throws if it cannot land. */
export function planLanding(context: Context, id: string, request: LandingRequest): Promise<Landing | GetOutcome> {
  const { start, chain, options, first } = request;
  const target = chain.at(-1)?.after ?? start;
  if (first && first.after.ref !== start.ref) {
    const message = `Your checkout has moved off ${targetName(first.after)}, so nothing was changed.`;
    throw new HarnessError("refused", message, ["Go back to it, and run the command again."]);
  }
  const planSession = async (record: SessionRecord): Promise<Landing | GetOutcome> => {
    const inspection = first ? asFirstSeen(first, record) : await inspectIdle(context, record, start, options);
    const asMerged = await planGet(
      context,
      inspection,
      target,
      options,
      chain.map((one) => one.plan),
    );
    if (await bringsNothing(asMerged, options)) return outcomeOf(asMerged, "nothing-new");
    const mended = await withTick(context, asMerged, await (request.mend ?? combineNotes)(asMerged), options);
    const repairs = mended?.repairs ?? [];
    const tree = repairs.at(-1)?.tree ?? mended?.tree ?? asMerged.merged.tree;
    const plan =
      mended && (repairs.length > 0 || tree !== asMerged.merged.tree)
        ? await withRepairs(asMerged, mended.tree, tree)
        : asMerged;
    const saved =
      first?.commit.saved ?? (options.dryRun ? await plan.offer.theirs() : await saveWork(context, inspection));
    if (!plan.merged.clean && (options.dryRun || !options.leaveConflicts)) throw conflictError(plan, options);
    if (options.into === undefined) await refuseWhatIsInTheWay(plan, start, tree, options);
    const commit = options.dryRun ? rehearsed(saved) : await planCommit(context, plan, saved, request);
    const after = { ...target, tree, commit: await scratchCommit(plan.offer.base, tree, parentsOf(plan, commit)) };
    const integration = { ...integrationOf(asMerged, commit, options), tree };
    return { record, plan, commit, repairs, after, integration };
  };
  return withBaseLock(context, () => changeWorktree(context, id, planSession));
}

async function combineNotes({ offer, merged }: GetPlan): Promise<Mended | null> {
  const { clean, tree } = await withNotesCombined(offer.base, merged);
  return clean ? { tree, repairs: [] } : null;
}

/** The tick goes into the landing's last commit. */
async function withTick(
  context: Context,
  plan: GetPlan,
  mended: Mended | null,
  { tick }: GetOptions,
): Promise<Mended | null> {
  if (!tick || mended === null || plan.part !== null) return mended;
  const last = mended.repairs.at(-1);
  const tree = await tickInTree(context, plan.inspection.record.id, (last ?? mended).tree);
  return last ? { ...mended, repairs: mended.repairs.with(-1, { ...last, tree }) } : { ...mended, tree };
}

async function withRepairs(plan: GetPlan, own: string, repaired: string): Promise<GetPlan> {
  const baseChanges = await pathChangesBetween(plan.offer.base, plan.offer.target.tree, repaired);
  return { ...plan, baseChanges, merged: { tree: own, clean: true, conflicts: [], stages: [] } };
}

/** A dry run saves nothing, signs nothing and runs no hook. */
function rehearsed(tip: string): CommitPlan {
  return { squash: false, commits: true, message: "", judgedMessage: "", saved: tip, tip };
}

const parentsOf = ({ offer }: GetPlan, { squash, tip }: CommitPlan): string[] => [
  offer.target.commit,
  ...(squash ? [] : [tip]),
];

function asFirstSeen({ plan, commit }: Landing, record: SessionRecord): Inspection {
  const { snapshot } = plan.inspection;
  const head = { ref: snapshot.head?.ref ?? null, commit: commit.saved, tree: snapshot.tree };
  return { ...plan.inspection, record, head: commit.saved, unfinished: null, snapshot: { ...snapshot, head } };
}

async function inspectIdle(
  context: Context,
  record: SessionRecord,
  start: Head,
  options: GetOptions,
): Promise<Inspection> {
  if (options.dryRun) return inspect(context, record);
  const anyway = hint("Or take its work as it is now", ["gz-ia", "get", handleOf(record), "--force"]);
  // Nothing writes to the mirror of a runner that is out of reach.
  if (!options.force && !readLink(context.layout, record.id)?.trouble?.isOutOfReach)
    requireIdle(context, record, [anyway]);
  const inspection = await inspect(context, record);
  if (options.into !== undefined) return inspection;
  // The end of a run records a merge of the developer's branch into the session. One made by hand is recorded here.
  return recordOwnMerge(context, inspection, start);
}

/** The agent's commits that cancel each other out are still worth a merge, though a squash of them would be empty. */
async function bringsNothing({ inspection, offer, merged, changes }: GetPlan, options: GetOptions): Promise<boolean> {
  if (!merged.clean || merged.tree !== offer.target.tree) return false;
  if (options.squash || !offer.followsHistory || changes.length > 0) return true;
  return !(await listCommits(offer.base, [inspection.head], offer.known)).some(isAgentsCommit);
}

async function refuseWhatIsInTheWay(
  { offer, baseChanges, merged }: GetPlan,
  start: Head,
  tree: string,
  options: GetOptions,
): Promise<void> {
  const { base, target } = offer;
  const changes = target.tree === start.tree ? baseChanges : await pathChangesBetween(base, start.tree, tree);
  refuseCollisions(base, changes, "The merge");
  if (options.allowDirty) await requireNoOverlap(base, changes, merged.clean && options.commit !== false);
}

function integrationOf(
  { offer, merged, part }: GetPlan,
  { squash, saved, tip }: CommitPlan,
  { into }: GetOptions,
): Integration {
  const { target, forkPoint, from } = offer;
  return {
    commit: tip,
    ...(!squash && tip !== saved && { rewrittenFrom: saved }),
    ...(part !== null && { partial: true }),
    ...(target.ref !== null && { branch: target.ref, ...(into !== undefined && { into: target.ref }) }),
    ...(!squash && { withCommits: true }),
    footing: forkPoint,
    from,
    onto: target.commit,
    tree: merged.tree,
    conflicts: merged.conflicts,
    landed: null,
  };
}

/** The hooks that `commitLanding` runs. With `--into`, as with `git update-ref`, none sees the files. */
export function hooksBeforeCommit({ commit, dryRun, into }: GetOptions): string[] {
  return commit === false || dryRun || into !== undefined
    ? []
    : ["pre-merge-commit", "pre-commit", "reference-transaction"];
}

export function rejection(record: SessionRecord, output: string, ...more: string[]): HarnessError {
  const handle = handleOf(record);
  return new HarnessError(
    "failed",
    `Git or one of your hooks rejected the commit, so your checkout is as it was.\n${output}`.trim(),
    [
      hint("Fix the cause, then", ["gz-ia", "get", handle], "(--message sets the commit message)"),
      hint("Or stage the result and commit it yourself", ["gz-ia", "get", handle, "--no-commit"]),
      ...more,
    ],
  );
}

/** What `git commit --cleanup=whitespace` does to a message. */
const tidied = (message: string): string =>
  message
    .replace(/[ \t\r]+$/gm, "")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/^\n+|\n+$/g, "");

/** Makes the commit, with the developer's identity and key, if their hooks accept its files. It still moves no branch. */
export async function commitLanding(
  context: Context,
  landing: Landing,
  hooks: Hooks,
  options: GetOptions,
): Promise<Landing> {
  const { record, plan, commit, after } = landing;
  if (options.into === undefined) await hooks.requireSafeFilters(record, plan.baseChanges);
  if (!commit.commits) return landing;
  const { base, target } = plan.offer;
  const scene: HookScene = { head: target.commit, tree: after.tree, merging: commit.squash ? undefined : commit.tip };
  const warnings = [...plan.warnings];
  const runHook = async (event: string, args?: string[], input?: string): Promise<void> => {
    if (!hooksBeforeCommit(options).includes(event)) return;
    const { ok, output, changed } = await hooks.runApart(event, scene, args, input);
    if (!ok) throw rejection(record, printable(output), ...(hooks.confined ? [OUTSIDE_HINT] : []));
    if (output.trim()) context.notify({ level: "output", message: output });
    // The hook may have run the session's code, and nobody has read what that wrote.
    if (changed.length > 0)
      warnings.push(`Your ${event} hook changed ${listOf(changed)}. Only what you read has landed.`);
  };
  if (!commit.squash) await runHook("pre-merge-commit");
  await runHook("pre-commit");
  const sign = await signsCommits(base);
  let landed = await commitTreeAsDeveloper(base, {
    tree: plan.merged.tree,
    parents: parentsOf(plan, commit),
    message: tidied(commit.judgedMessage),
    sign,
  });
  for (const { tree, summary } of landing.repairs) {
    // The second is for projects that ask for Conventional Commits.
    const messages = [summary, `chore: ${summary.toLowerCase()}`].map((message) =>
      headline(printableLine(message), 100),
    );
    const isJudged = ["commit-msg", "prepare-commit-msg"].some(hooks.has);
    const chosen = isJudged ? await chooseMessage(base, messages, "message") : { ok: true, output: messages[0] ?? "" };
    if (!chosen.ok) throw rejection(record, printable(chosen.output));
    landed = await commitTreeAsDeveloper(base, { tree, parents: [landed], message: tidied(chosen.output), sign });
  }
  await runHook("reference-transaction", ["prepared"], `${target.commit} ${landed} ${target.ref ?? "HEAD"}\n`);
  return {
    ...landing,
    plan: { ...plan, warnings },
    after: { ...after, commit: landed },
    integration: { ...landing.integration, landed },
  };
}
