import { type CommitDetails, listCommits, scratchCommit, treeOf } from "../../base/git/commits.ts";
import { changesBetween, GITLINK_MODE } from "../../base/git/diff.ts";
import { mergeHeads } from "../../base/git/merge.ts";
import { readHead } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { PublishOptions } from "../../base/model/publish.ts";
import type { Integration, SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import type { Publication, Push } from "../../core/store/publication.ts";
import { recordOwnMerge } from "../../session/changes/borrowed.ts";
import { isMerge } from "../../session/changes/commits.ts";
import { refuseNestedRepositories } from "../../session/changes/nested-repositories.ts";
import { offerOf, predictMerge } from "../../session/changes/offer.ts";
import { riskWarnings } from "../../session/changes/risks.ts";
import { requireSnapshot } from "../../session/changes/selection.ts";
import { failedCheckWarnings, unreadWarnings } from "../../session/changes/warnings.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import { requireIdle, saveWork } from "../../session/worktree/save-work.ts";
import { refuseUnresolved } from "../../session/worktree/unresolved.ts";
import type { Destination } from "./destination.ts";
import { historyToPublish } from "./history.ts";
import { filesChangedBy, unreviewedFiles } from "./outgoing.ts";
import { isSamePlace, refOf } from "./push.ts";
import { refuseDropped, refuseOverwriting, refuseReverting, refuseSecrets, refuseUnpushed } from "./refusals.ts";

/** What publishing would push. */
export interface PublishPlan {
  push: Push;
  integration: Integration;
  snapshot: string;
  /** Those that the remote lacks, and every file that they change. */
  commits: CommitDetails[];
  files: string[];
  /** Of all the branch's commits, for the pull request. */
  subjects: string[];
  warnings: string[];
}

/** What this session has on the branch already. It takes over the branch of the pull request that it started from. */
function earlierPush(
  { pushed, origin }: Publication,
  place: Pick<Push, "remote" | "branch">,
): Pick<Push, "source" | "commit" | "squash"> | undefined {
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
): Promise<PublishPlan> {
  const base = requireRepository(context);
  const handle = handleOf(record);
  const { branch, tip, baseTip } = destination;
  const place = { remote: destination.remote.name, branch };
  const baseName = `${destination.upstream.name}/${destination.base}`;
  requireIdle(context, record);
  // A merge made by hand may have brought in commits that the developer has not pushed.
  const inspection = await recordOwnMerge(context, await inspect(context, record), await readHead(base));
  const { checkout, snapshot, head } = inspection;
  requireSnapshot(inspection, options.expect);
  refuseUnresolved(inspection);

  const earlier = earlierPush(publication, place);
  await refuseOverwriting(base, inspection, destination, earlier?.commit);
  await refuseReverting(context, inspection, destination, earlier?.commit);
  const target = { commit: baseTip, tree: await treeOf(base, baseTip), ref: `refs/heads/${destination.base}` };
  const offer = await offerOf(context, inspection, target, { withAncestors: true });
  const others = publication.origin?.kind === "pull" ? [publication.origin.head] : [];
  const onRemote = [...others, ...(tip === null ? [] : [tip])];
  if (!options.withAncestors)
    await refuseUnpushed(inspection, offer, destination, [...onRemote, ...(earlier ? [earlier.source] : [])]);
  const changes = await changesBetween(base, offer.from, snapshot.tree);
  await refuseNestedRepositories(inspection, changes, target);
  const merged = await predictMerge(offer, snapshot.tree);
  if (merged.clean && merged.tree === target.tree) {
    throw new HarnessError("failed", `Session ${handle} holds nothing that ${baseName} lacks.`, [
      hint("See how it stands", ["gz-ia", "show", handle]),
    ]);
  }
  if (!offer.followsHistory && !earlier) {
    throw new HarnessError("refused", `${baseName} has part of the work of ${handle}, which would be proposed again.`, [
      hint("Pull that branch, bring it into the session, then publish again", ["gz-ia", "sync", handle]),
    ]);
  }

  const isCommitted = snapshot.tree === snapshot.head?.tree;
  const rehearsed = () => (isCommitted ? head : scratchCommit(base, snapshot.tree, [head, ...mergeHeads(checkout)]));
  const source = await (options.dryRun ? rehearsed() : saveWork(context, inspection));
  // Commits that were left out once, or that the base branch has under other ids, must not come along later.
  const squash = options.squash === true || (earlier?.squash ?? offer.known.length > 1);
  const { title, dryRun = false } = options;
  // Deleting the branch and squashing again is how someone takes back what they pushed.
  const kept = squash && tip === null ? undefined : earlier;
  const commit = await historyToPublish({ record, offer, source, earlier: kept, tip, others, squash, title, dryRun });

  const commits = await listCommits(base, [commit], [baseTip, ...onRemote]);
  const paths = await filesChangedBy(base, commits);
  const unreviewed = await unreviewedFiles(inspection, offer, paths, onRemote);
  if (!options.allowSecrets) {
    await refuseSecrets(base, record, paths, [offer.forkPoint, ...onRemote]);
    await refuseDropped(record, offer, source, unreviewed);
  }

  const submodules = changes.filter(({ newMode }) => newMode === GITLINK_MODE).map(({ path }) => fromRaw(path));
  const warnings = [
    ...unreadWarnings(inspection, options.expect),
    !merged.clean && `It conflicts with ${baseName} in ${listOf(merged.conflicts.map(fromRaw))}.`,
    unreviewed.length > 0 &&
      `Its commits change files that the diff does not show: ${listOf(unreviewed.map(fromRaw))}.`,
    submodules.length > 0 && `The commits of these submodules are not pushed: ${listOf(submodules)}`,
    ...failedCheckWarnings(context.layout, inspection),
    ...inspection.otherWork,
    ...(await riskWarnings(checkout, changes)),
  ];
  const proposed = await listCommits(base, [commit], [baseTip]);
  return {
    push: { ...place, upstream: destination.upstream.name, base: destination.base, source, commit, squash },
    integration: {
      commit: source,
      footing: offer.forkPoint,
      from: offer.from,
      onto: baseTip,
      tree: merged.tree,
      conflicts: merged.conflicts,
      landed: commit,
      into: refOf(place),
      // The remote branch may go on to merge the base, which would look as if the base had merged it.
      branch: commit,
    },
    snapshot: snapshot.id,
    commits,
    files: paths.map(fromRaw),
    subjects: proposed.filter((one) => !isMerge(one)).map(({ subject }) => subject),
    warnings: warnings.filter((warning) => warning !== false),
  };
}
