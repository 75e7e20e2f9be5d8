import { listCommits, treeOf } from "../../base/git/commits.ts";
import { pathChangesBetween, type TreeChange } from "../../base/git/diff.ts";
import { type Head, listDevelopersRefs } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { GetOptions } from "../../base/model/integration.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf, plural } from "../../base/model/text.ts";
import type { Context } from "../../core/context/context.ts";
import { lastPush } from "../../core/store/publication.ts";
import { type Offer, offerOf } from "../../session/changes/offer.ts";
import { refuseUnready } from "../../session/changes/refusals.ts";
import { requireShownDiff, type Work, workOf } from "../../session/changes/selection.ts";
import { targetName } from "../../session/changes/target.ts";
import { failedCheckWarnings, reviewWarnings, unreadWarnings } from "../../session/changes/warnings.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import { commentsOn } from "../review/comments/list.ts";
import { type HistoryPlan, hiddenFiles, historyWarnings, planHistory } from "./copy-history.ts";

/** What integrating one session would do. Making it changes nothing. */
export interface GetPlan extends Offer, Work {
  /** The commits that a merge brings. Null for a squash. */
  history: HistoryPlan | null;
  /** The commits of the developer's branches, tags and remotes, if they had to be listed. */
  branchTips?: string[];
  /** What the base's files go through. */
  baseChanges: TreeChange[];
  warnings: string[];
}

/** The commits that earlier gets and pushes made in place of the session's, with the same files. */
async function earlierCopies({ layout }: Context, { record, base }: Offer): Promise<[string, string][]> {
  const copies = record.integrations.flatMap(({ rewrittenFrom, commit, into }): [string, string][] =>
    rewrittenFrom && !into?.startsWith("refs/remotes/") ? [[rewrittenFrom, commit]] : [],
  );
  const pushed = lastPush(layout, record.id);
  if (pushed && (await treeOf(base, pushed.source)) === (await treeOf(base, pushed.commit)))
    copies.unshift([pushed.source, pushed.commit]);
  return copies;
}

async function planMergedCommits(
  context: Context,
  offer: Offer,
  { keepCommits }: GetOptions,
  knownTips: string[] | undefined,
): Promise<Pick<GetPlan, "history" | "warnings" | "branchTips">> {
  const { record, snapshot, base, target, tip } = offer;
  const incoming = await listCommits(base, [tip], [target.commit]);
  const copies = await earlierCopies(context, offer);
  const branchTips =
    incoming.length + copies.length > 0
      ? (knownTips ?? [...new Set((await listDevelopersRefs(base)).values())])
      : undefined;
  const shared = [target.commit, ...(branchTips ?? [])];
  const commits = keepCommits ? "keep" : "keep-if-shown";
  const history = await planHistory({ offer, tree: snapshot.tree, shared, copies, onto: [], commits });
  const warnings = historyWarnings(history, "get");
  // After an earlier get, a commit of the session's files may itself hold lines that the developer has taken out.
  if (history.isOneCommit && offer.from !== offer.forkPoint) return { history: null, warnings, branchTips };

  const unshared = new Set(incoming.length > 0 ? (await listCommits(base, [tip], shared)).map(({ id }) => id) : []);
  const inShared = await hiddenFiles(
    history,
    incoming.filter(({ id }) => !unshared.has(id)),
  );
  if (inShared.length > 0) {
    const fact = `Commits that a remote or another branch already has come along as they are, with lines or files that the diff lacks, in ${listOf(inShared)}`;
    warnings.push(`${fact}. To leave them out: gz-ia get ${handleOf(record)} --squash`);
  }
  return { history, warnings, branchTips };
}

async function commentWarnings(context: Context, { record, snapshot }: Offer): Promise<string[]> {
  const comments = await commentsOn(context, record, snapshot.tree);
  const open = comments.filter(({ state, isUnsent }) => isUnsent || state === "sent").length;
  const handle = handleOf(record);
  return open === 0 ? [] : [`Session ${handle} has ${plural(open, "open comment")}: gz-ia comments ${handle}`];
}

/** `planned` are the plans that made `target`, where several sessions land in one operation. */
export async function planGet(
  context: Context,
  inspection: Inspection,
  target: Head,
  options: GetOptions,
  planned: GetPlan[] = [],
): Promise<GetPlan> {
  const { again, ancestors } = options;
  let offer = await offerOf(context, inspection, target, { again, planned });
  await requireShownDiff(offer, options);
  if (ancestors === "include")
    offer = await offerOf(context, inspection, target, { again, planned, withAncestors: true });
  const work = await workOf(offer, options.paths);
  await refuseUnready(offer, work.changes, ancestors !== undefined);
  // A merge commit would make ancestors of commits that were left out, as if their changes had come too.
  const isSquash = options.squash || offer.leavesOut || work.part !== null;
  const commits = isSquash
    ? { history: null, warnings: [] }
    : await planMergedCommits(context, offer, options, planned.at(-1)?.branchTips);
  const warnings = [
    ...unreadWarnings(offer, options.expect),
    ...(await reviewWarnings(offer, work.changes)),
    ...commits.warnings,
    ...failedCheckWarnings(context.layout, offer),
    ...(await commentWarnings(context, offer)),
  ];
  const baseChanges = await pathChangesBetween(offer.base, target.tree, work.merged.tree);
  return { ...offer, ...work, ...commits, baseChanges, warnings };
}

export function conflictError({ record, target, leavesOut, merged }: GetPlan, { into }: GetOptions): HarnessError {
  const handle = handleOf(record);
  const branch = targetName(target);
  const viaAgent = record.provider ? "(--resolve hands the conflicts to its agent)" : undefined;
  const viaSync = [
    hint(`Merge ${branch} into the session`, ["gz-ia", "sync", handle], viaAgent),
    `Resolve the conflicts there, and \`git add\` them: cd "$(gz-ia session path ${handle})"`,
    hint("Or resolve them in your own checkout", ["gz-ia", "get", handle, "--leave-conflicts"]),
  ];
  // A sync cannot help where the session's work needs the commits that are being left out.
  const withoutSync = [
    hint("Resolve them in your own checkout", ["gz-ia", "get", handle, "--only-session", "--leave-conflicts"]),
    hint("Or also take the commits that it builds on", ["gz-ia", "get", handle, "--with-ancestors"]),
  ];
  const message = `Session ${handle} conflicts with ${branch}. Your checkout is unchanged.`;
  const there = into === undefined ? [] : [hint("These need that branch checked out", ["git", "switch", into])];
  return new HarnessError(
    "conflict",
    message,
    [...there, ...(leavesOut ? withoutSync : viaSync)],
    merged.conflicts.map(fromRaw),
  );
}
