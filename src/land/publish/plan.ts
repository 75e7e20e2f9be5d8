import { isAncestor, listCommits, scratchCommit, treeOf } from "../../base/git/commits.ts";
import { mergeHeads } from "../../base/git/merge.ts";
import { readHead } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { versionsIn } from "../../base/git/versions.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { PublishOptions, PublishResult } from "../../base/model/publish.ts";
import type { Integration, SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import type { Publication, Push } from "../../core/store/publication.ts";
import { recordOwnMerge } from "../../session/changes/borrowed.ts";
import { isMerge } from "../../session/changes/commits.ts";
import { type Offer, offerOf } from "../../session/changes/offer.ts";
import { refuseNestedRepositories } from "../../session/changes/refusals.ts";
import { riskWarnings } from "../../session/changes/risks.ts";
import { integrationOf, requireShownDiff, workOf } from "../../session/changes/selection.ts";
import { failedCheckWarnings, unreadWarnings } from "../../session/changes/warnings.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import { requireIdle, saveWork } from "../../session/worktree/save-work.ts";
import { refuseUnresolved } from "../../session/worktree/unresolved.ts";
import type { Destination } from "./destination.ts";
import { historyToPublish } from "./history.ts";
import { commitsOfOthers } from "./others-commits.ts";
import { isSamePlace, refOf } from "./push.ts";
import { refuseOverwriting, refuseRestacking, refuseSecrets, refuseUnpushed } from "./refusals.ts";
import { type Stacking, topOfBranch } from "./stack.ts";
import { requirePushedSubmodules } from "./submodules.ts";

/** What publishing would push. */
export interface PublishPlan {
  offer: Offer;
  push: Push;
  integration: Integration;
  /** Of all the branch's commits, for the pull request. */
  subjects: string[];
  shown: Pick<PublishResult, "snapshot" | "commits" | "files" | "repairs" | "warnings">;
}

/** What this session has on the branch already. It takes over the branch of the pull request that it started from. */
function earlierPush(
  { pushed, origin }: Publication,
  place: Pick<Push, "remote" | "branch">,
): Pick<Push, "source" | "commit" | "squash" | "own" | "under"> | undefined {
  if (isSamePlace(pushed, place)) return pushed;
  if (origin?.kind !== "pull" || origin.remote !== place.remote || origin.branch !== place.branch) return undefined;
  return { source: origin.head, commit: origin.head, squash: false };
}

/** Call within `changeWorktree`. It may record a merge and, unless this is a dry run, make a safety commit. */
export async function planPublish(
  context: Context,
  record: SessionRecord,
  publication: Publication,
  destination: Destination,
  options: PublishOptions,
  stacking?: Stacking,
): Promise<PublishPlan> {
  const base = requireRepository(context);
  const handle = handleOf(record);
  const { branch, tip, baseTip } = destination;
  const place = { remote: destination.remote.name, branch };
  const baseName = `${destination.upstream.name}/${destination.base}`;
  requireIdle(context, record);
  // A merge made by hand may have brought in commits that the developer has not pushed.
  const checkedOut = await readHead(base);
  const inspection = await recordOwnMerge(context, await inspect(context, record), checkedOut);
  const { checkout, snapshot, head } = inspection;
  refuseUnresolved(inspection);
  const target = { commit: baseTip, tree: await treeOf(base, baseTip), ref: `refs/heads/${destination.base}` };
  if (options.expect !== undefined)
    await requireShownDiff(await offerOf(context, inspection, checkedOut ?? target), options);

  const last = earlierPush(publication, place);
  const pushed = isSamePlace(publication.pushed, place) ? publication.pushed : undefined;
  if (stacking) refuseRestacking(inspection, destination, pushed, stacking);
  // Deleting the branch is how someone takes back what they pushed, so the next push then starts afresh.
  const earlier = tip === null ? undefined : last;
  await refuseOverwriting(context, inspection, destination, earlier?.commit);
  const planned = stacking?.under.map(({ offer }) => offer) ?? [];
  const offer = await offerOf(context, inspection, target, { withAncestors: true, planned });
  const onRemote = [...(publication.origin?.kind === "pull" ? [publication.origin.head] : []), ...(tip ? [tip] : [])];
  const others = await commitsOfOthers(offer, destination, [...onRemote, ...(last ? [last.source] : [])]);
  if (!options.withAncestors) refuseUnpushed(record, destination, others.unpushed);
  const work = { ...offer, ...(await workOf(offer, options.paths)) };
  const { changes, merged, part } = work;
  await refuseNestedRepositories(offer, changes);
  if (merged.clean && merged.tree === target.tree) {
    throw new HarnessError("failed", `Session ${handle} holds nothing that ${baseName} lacks.`, [
      hint("See how it stands", ["gz-ia", "show", handle]),
    ]);
  }
  if (offer.from !== offer.forkPoint && !earlier) {
    throw new HarnessError("refused", `${baseName} has part of the work of ${handle}, which would be proposed again.`, [
      hint("Pull that branch, bring it into the session, then publish again", ["gz-ia", "sync", handle]),
    ]);
  }
  const unknownSubmodules = await requirePushedSubmodules(offer, changes, branch);

  const isCommitted = snapshot.tree === snapshot.head?.tree;
  const rehearsed = () => (isCommitted ? head : scratchCommit(base, snapshot.tree, [head, ...mergeHeads(checkout)]));
  const saved = await (options.dryRun ? rehearsed() : saveWork(context, inspection));
  const source = part ?? saved;
  // Commits that the base branch has under other ids must not come along again.
  const squash = options.squash === true || (!options.keepCommits && last?.squash) || (!earlier && offer.hasDelivered);
  const shared = [baseTip, ...onRemote, ...others.pushed, ...(squash ? [] : others.developers)];
  // The session's commits go on from its own last one, and not from the train's merges and repairs on top of that.
  const above = earlier?.own && tip === earlier.commit ? tip : null;
  const ownBefore = earlier && { source: earlier.source, commit: earlier.own ?? earlier.commit };
  const remoteTip = above && ownBefore ? ownBefore.commit : tip;
  const outgoing = { ...work, saved, earlier: ownBefore, remoteTip, shared, squash };
  const { commit: own, warnings: inHistory } = await historyToPublish(outgoing, options);
  const { commit, repairs } = await topOfBranch(context, { ...work, own, above }, stacking, options.dryRun);
  const stacked = {
    own: commit === own ? undefined : own,
    under: [...new Set([...(earlier?.under ?? []), ...planned.map((other) => other.record.id)])],
  };
  const isMerged = commit !== own && (await isAncestor(base, baseTip, commit));

  const commits = await listCommits(base, [commit], [baseTip, ...onRemote]);
  const paths = [...new Set((await versionsIn(base, commits)).map(({ path }) => path))];
  if (!options.allowSecrets) await refuseSecrets(offer, paths, [offer.forkPoint, ...onRemote]);

  const warnings = [
    ...unreadWarnings(inspection, options.expect),
    !merged.clean && !isMerged && `It conflicts with ${baseName} in ${listOf(merged.conflicts.map(fromRaw))}.`,
    ...inHistory,
    unknownSubmodules.length > 0 &&
      `You have no checkout of these submodules, so their commits may not be pushed: ${listOf(unknownSubmodules)}`,
    ...failedCheckWarnings(context.layout, inspection),
    ...inspection.otherWork,
    ...(await riskWarnings(checkout, changes)),
  ];
  const proposed = await listCommits(base, [commit], [baseTip]);
  return {
    offer,
    push: { ...place, upstream: destination.upstream.name, base: destination.base, source, commit, squash, ...stacked },
    integration: {
      ...integrationOf(work, source, isMerged ? await treeOf(base, commit) : merged.tree),
      landed: commit,
      into: refOf(place),
      // The remote branch may go on to merge the base, which would look as if the base had merged it.
      branch: commit,
    },
    subjects: proposed.filter((one) => !isMerge(one)).map(({ subject }) => subject),
    shown: {
      snapshot: snapshot.id,
      commits: commits.map(({ id, subject }) => ({ id, subject })),
      files: paths.map(fromRaw),
      repairs,
      warnings: warnings.filter((warning) => warning !== false),
    },
  };
}
