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
import { listOf, printable } from "../../base/model/text.ts";
import type { Context } from "../../core/context/context.ts";
import { withBaseLock } from "../../core/context/locks.ts";
import { readLink } from "../../core/store/links.ts";
import { recordOwnMerge } from "../../session/changes/borrowed.ts";
import { withNotesCombined } from "../../session/changes/combine.ts";
import { isAgentsCommit } from "../../session/changes/commits.ts";
import { integrationOf } from "../../session/changes/selection.ts";
import { requireTarget, targetName } from "../../session/changes/target.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { refuseCollisions } from "../../session/worktree/collisions.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import { requireIdle, saveWork } from "../../session/worktree/save-work.ts";
import { requireNoOverlap } from "./base-state.ts";
import { type CommitPlan, chooseMessage, judgesMessages, planCommit } from "./commit-plan.ts";
import { type Hooks, OUTSIDE_HINT } from "./hooks.ts";
import { tickInTree } from "./lists.ts";
import { summaryMessages } from "./message.ts";
import { branchTarget } from "./move-branch.ts";
import { conflictError, type GetPlan, planGet } from "./plan.ts";

/** How the train has made a session's merge fit. */
export interface Mended {
  /** Of the session's own commit. */
  tree: string;
  /** Each becomes a commit of its own, after that one. */
  repairs: { tree: string; summary: string }[];
}

export const lastTreeOf = ({ tree, repairs }: Mended): string => repairs.at(-1)?.tree ?? tree;

/** One `get` command, of one session or several. */
export interface Batch {
  /** Its id, which ties together what one `undo` takes back. */
  operation: string;
  options: GetOptions;
  hooks: Hooks;
  results: Map<string, GetOutcome>;
}

/** One session's work on top of `target`. */
export interface Landing extends GetPlan {
  commit: CommitPlan;
  repairs: Mended["repairs"];
  /** The branch with this work. Until `commitLanding`, its commit is a stand-in with the same files and parents. */
  after: Head;
  /** What the session's record gains. `landed` is null until `commitLanding`. */
  integration: Integration;
  /** The check that it passed. */
  check?: CheckResult;
}

export interface LandingRequest extends Pick<Batch, "options" | "hooks"> {
  /** Where the branch is. */
  start: Head;
  /** The landings that come before this one. */
  chain: Landing[];
  /** This session's landing before the branch moved. What the session has written since then was not reviewed. */
  first?: Landing;
  /** Gives null if it cannot resolve the plan's conflicts. By default only those in notes are resolved. */
  mend?(plan: GetPlan): Promise<Mended | null>;
}

export function targetOf(context: Context, { into }: GetOptions): Promise<Head> {
  return into === undefined ? requireTarget(context) : branchTarget(context, into);
}

export function outcomeOf(plan: GetPlan, outcome: GetOutcome["outcome"]): GetOutcome {
  const { record, snapshot, changes, warnings, unconfirmed } = plan;
  return {
    id: record.id,
    name: record.name,
    outcome,
    commit: null,
    snapshot: snapshot.id,
    files: changes.map(toChangedFile),
    warnings,
    deleted: false,
    ...(unconfirmed.length > 0 && { unconfirmed }),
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
    const asMerged = await planGet(context, inspection, target, options, chain);
    if (await bringsNothing(asMerged, options)) return outcomeOf(asMerged, "nothing-new");
    const mended = await (request.mend ?? combineNotes)(asMerged);
    const plan = mended ? await withMending(context, asMerged, mended, options) : { ...asMerged, repairs: [] };
    const tree = lastTreeOf({ tree: plan.merged.tree, repairs: plan.repairs });
    const saved = first?.commit.saved ?? (await (options.dryRun ? plan.theirs() : saveWork(context, inspection)));
    if (!plan.merged.clean && (options.dryRun || !options.leaveConflicts)) throw conflictError(plan, options);
    if (options.into === undefined) await refuseWhatIsInTheWay(plan, start, tree, options);
    const commit = options.dryRun ? rehearsed(saved) : await planCommit(context, plan, saved, request);
    const after = { ...target, tree, commit: await scratchCommit(plan.base, tree, parentsOf(plan, commit)) };
    const { squash, tip } = commit;
    const integration: Integration = {
      ...integrationOf(asMerged, tip, tree),
      ...(!squash && { withCommits: true, ...(tip !== saved && { rewrittenFrom: saved }) }),
      ...(target.ref !== null && { branch: target.ref, ...(options.into !== undefined && { into: target.ref }) }),
    };
    return { ...plan, commit, after, integration };
  };
  return withBaseLock(context, () => changeWorktree(context, id, planSession));
}

async function combineNotes({ base, merged }: GetPlan): Promise<Mended | null> {
  const { clean, tree } = await withNotesCombined(base, merged);
  return clean ? { tree, repairs: [] } : null;
}

/** The plan with its merge made clean. The tick goes into the landing's last commit. */
async function withMending(
  context: Context,
  plan: GetPlan,
  mended: Mended,
  { tick }: GetOptions,
): Promise<GetPlan & Pick<Mended, "repairs">> {
  const unticked = lastTreeOf(mended);
  const tree = tick && plan.part === null ? await tickInTree(context, plan.record.id, unticked) : unticked;
  const last = mended.repairs.at(-1);
  if (!last && tree === plan.merged.tree) return { ...plan, repairs: [] };
  return {
    ...plan,
    baseChanges: await pathChangesBetween(plan.base, plan.target.tree, tree),
    merged: { tree: last ? mended.tree : tree, clean: true, conflicts: [], stages: [] },
    repairs: last ? mended.repairs.with(-1, { ...last, tree }) : [],
  };
}

/** A dry run saves nothing, signs nothing and runs no hook. */
function rehearsed(tip: string): CommitPlan {
  return { squash: false, commits: true, message: "", judgedMessage: "", saved: tip, tip };
}

const parentsOf = ({ target }: GetPlan, { squash, tip }: CommitPlan): string[] =>
  squash ? [target.commit] : [target.commit, tip];

/** The session as it was when that landing was planned, with its files committed. */
function asFirstSeen(first: Landing, record: SessionRecord): Inspection {
  const { checkout, snapshot, branches, unresolved, otherWork } = first;
  const { saved } = first.commit;
  const head = { ref: snapshot.head?.ref ?? null, commit: saved, tree: snapshot.tree };
  const unchanged = { checkout, branches, unresolved, otherWork };
  return { ...unchanged, record, head: saved, unfinished: null, snapshot: { ...snapshot, head } };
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
async function bringsNothing(plan: GetPlan, options: GetOptions): Promise<boolean> {
  if (!plan.merged.clean || plan.merged.tree !== plan.target.tree) return false;
  if (options.squash || !plan.followsHistory || plan.changes.length > 0) return true;
  return !(await listCommits(plan.base, [plan.head], plan.known)).some(isAgentsCommit);
}

async function refuseWhatIsInTheWay(plan: GetPlan, start: Head, tree: string, options: GetOptions): Promise<void> {
  const { base, target, baseChanges, merged } = plan;
  const changes = target.tree === start.tree ? baseChanges : await pathChangesBetween(base, start.tree, tree);
  refuseCollisions(base, changes, "The merge");
  if (options.allowDirty) await requireNoOverlap(base, changes, merged.clean && options.commit !== false);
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
export async function commitLanding(context: Context, landing: Landing, request: LandingRequest): Promise<Landing> {
  const { hooks, options } = request;
  const { record, base, target, commit, after } = landing;
  if (options.dryRun) return landing;
  if (options.into === undefined) await hooks.requireSafeFilters(record, landing.baseChanges);
  if (!commit.commits) return landing;
  const scene: HookScene = { head: target.commit, tree: after.tree, merging: commit.squash ? undefined : commit.tip };
  const warnings = [...landing.warnings];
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
    tree: landing.merged.tree,
    parents: parentsOf(landing, commit),
    message: tidied(commit.judgedMessage),
    sign,
  });
  for (const { tree, summary } of landing.repairs) {
    const messages = summaryMessages(summary);
    const chosen = judgesMessages(hooks) ? await chooseMessage(base, messages, "message") : null;
    if (chosen && !chosen.ok) throw rejection(record, printable(chosen.output));
    const message = tidied(chosen?.output ?? messages[0] ?? "");
    landed = await commitTreeAsDeveloper(base, { tree, parents: [landed], message, sign });
  }
  await runHook("reference-transaction", ["prepared"], `${target.commit} ${landed} ${target.ref ?? "HEAD"}\n`);
  return { ...landing, warnings, after: { ...after, commit: landed }, integration: { ...landing.integration, landed } };
}
