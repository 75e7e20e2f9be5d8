import { scratchCommit } from "../../base/git/commits.ts";
import { changesBetween, pathChangesBetween, type TreeChange } from "../../base/git/diff.ts";
import { treeWith } from "../../base/git/index-file.ts";
import { type MergeResult, mergeCommits } from "../../base/git/merge.ts";
import type { Head } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { GetOptions } from "../../base/model/integration.ts";
import { handleOf } from "../../base/model/session.ts";
import { plural } from "../../base/model/text.ts";
import type { Context } from "../../core/context/context.ts";
import { historyWarnings } from "../../session/changes/commits.ts";
import { type Offer, offerOf, predictMerge } from "../../session/changes/offer.ts";
import { refuseUnready } from "../../session/changes/refusals.ts";
import { requireSnapshot, selectChanges } from "../../session/changes/selection.ts";
import { targetName } from "../../session/changes/target.ts";
import { failedCheckWarnings, reviewWarnings, unreadWarnings } from "../../session/changes/warnings.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import { commentsOn } from "../review/comments/list.ts";

/** What integrating one session would do. Making it changes nothing. */
export interface GetPlan {
  inspection: Inspection;
  offer: Offer;
  merged: MergeResult;
  /** The session's own changes, as `read` shows them. */
  changes: TreeChange[];
  /** For a partial get, a commit of just those changes. */
  part: string | null;
  /** What the base's files go through. */
  baseChanges: TreeChange[];
  warnings: string[];
}

type Merge = Pick<GetPlan, "changes" | "merged" | "part">;

async function mergeWhole({ snapshot }: Inspection, offer: Offer): Promise<Merge> {
  const [changes, merged] = await Promise.all([
    changesBetween(offer.base, offer.from, snapshot.tree),
    predictMerge(offer, snapshot.tree),
  ]);
  return { changes, merged, part: null };
}

async function mergePart(inspection: Inspection, offer: Offer, paths: string[]): Promise<Merge> {
  const { base, from, ours } = offer;
  const { shown, byPath } = await selectChanges(inspection, offer, paths);
  const part = await scratchCommit(base, await treeWith(base, from, byPath, "new"), [from]);
  return { changes: shown, merged: await mergeCommits(base, ours, part), part };
}

export async function planGet(
  context: Context,
  inspection: Inspection,
  target: Head,
  options: GetOptions,
): Promise<GetPlan> {
  const { record, snapshot } = inspection;
  const handle = handleOf(record);
  requireSnapshot(inspection, options.expect);
  const offer = await offerOf(context, inspection, target, {
    withAncestors: options.ancestors === "include",
    again: options.again,
  });
  const { base } = offer;
  const { changes, merged, part } = await (options.paths
    ? mergePart(inspection, offer, options.paths)
    : mergeWhole(inspection, offer));
  await refuseUnready(inspection, offer, changes, options.ancestors !== undefined);
  const warnings = await reviewWarnings(inspection, offer, changes);
  if (!options.squash && part === null) warnings.push(...(await historyWarnings(inspection, offer)));
  warnings.push(...failedCheckWarnings(context.layout, inspection));
  const open = (await commentsOn(context, record, snapshot.tree)).filter(
    ({ state }) => state === "open" || state === "sent",
  );
  if (open.length > 0)
    warnings.push(`Session ${handle} has ${plural(open.length, "open comment")}: gz-ia comments ${handle}`);
  warnings.unshift(...unreadWarnings(inspection, options.expect));
  return {
    inspection,
    offer,
    merged,
    changes,
    part,
    baseChanges: await pathChangesBetween(base, target.tree, merged.tree),
    warnings,
  };
}

export function conflictError({ inspection, offer, merged }: GetPlan, { into }: GetOptions): HarnessError {
  const handle = handleOf(inspection.record);
  const branch = targetName(offer.target);
  const viaSync = [
    hint(
      `Merge ${branch} into the session`,
      ["gz-ia", "sync", handle],
      inspection.record.provider ? "(--resolve hands the conflicts to its agent)" : undefined,
    ),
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
    [...there, ...(offer.leavesOut ? withoutSync : viaSync)],
    merged.conflicts.map(fromRaw),
  );
}
