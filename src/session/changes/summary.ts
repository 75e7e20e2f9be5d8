import { countCommits } from "../../base/git/commits.ts";
import { changesBetween } from "../../base/git/diff.ts";
import type { Head } from "../../base/git/refs.ts";
import { HarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { ChangeSummary } from "../../base/model/session.ts";
import { headline } from "../../base/model/text.ts";
import type { Context } from "../../core/context/context.ts";
import { isUnchanged } from "../worktree/inspect.ts";
import type { Inspection } from "../worktree/inspection.ts";
import { withNotesCombined } from "./combine.ts";
import { conflictingFiles, type Offer, offerOf, predictMerge } from "./offer.ts";
import { refuseUnready } from "./refusals.ts";
import { remembered } from "./remembered.ts";

function refusalInWords(error: unknown): string {
  if (!(error instanceof HarnessError) || (error.code !== "refused" && error.code !== "conflict")) throw error;
  return headline(error.message, 200).replace(/:$/, ".");
}

export async function summarizeInspection(
  context: Context,
  inspection: Inspection,
  target: Head,
): Promise<ChangeSummary> {
  const { snapshot, head, otherWork } = inspection;
  const offer = await offerOf(context, inspection, target);
  const mergeOf = async (one: Offer) => withNotesCombined(one.base, await predictMerge(one));
  const [changes, commits, behind, merged] = await Promise.all([
    changesBetween(offer.base, offer.from, snapshot.tree),
    countCommits(offer.base, [head], offer.known, { merges: false }),
    countCommits(offer.base, [target.commit], [head]),
    mergeOf(offer),
  ]);
  // Commits that cancel each other out bring nothing either, but they exist nowhere else.
  const holdsMore = otherWork.length > 0 || offer.foreign.length > 0;
  const arrived = merged.tree === target.tree && (changes.length > 0 || commits === 0) && !holdsMore;
  const refusalIf = (hasRuledOnAncestors: boolean): Promise<string | null> =>
    refuseUnready(offer, changes, hasRuledOnAncestors).then(() => null, refusalInWords);
  const refusal = await refusalIf(false);
  const lacksAncestors = refusal !== null && (await refusalIf(true)) === null;
  // A follower lands after those that it builds on, so it does not conflict with a branch that merely lacks their lines.
  const isInLine = lacksAncestors && !merged.clean && inspection.record.follows.length > 0;
  const inTurn = isInLine ? await mergeOf(await offerOf(context, inspection, target, { withAncestors: true })) : merged;
  const conflicts = conflictingFiles(inTurn, inspection);
  const withoutConflicts = refusal !== null ? "blocked" : arrived ? "integrated" : "clean";
  const merge = !inTurn.clean || conflicts.length > 0 ? "conflicts" : withoutConflicts;
  return {
    files: changes.length,
    additions: changes.reduce((total, change) => total + change.additions, 0),
    deletions: changes.reduce((total, change) => total + change.deletions, 0),
    commits,
    behind,
    merge: isUnchanged(inspection) ? "unchanged" : merge,
    conflicts,
    ...(refusal !== null && { refusal }),
    ...(lacksAncestors && { lacksAncestors }),
    ...(offer.unconfirmed.length > 0 && { unconfirmed: offer.unconfirmed }),
  };
}

export function summarize(
  context: Context,
  record: SessionRecord,
  target: Head,
): Promise<{ change: ChangeSummary; snapshot: string }> {
  return remembered(context, record, target, "summary", async (inspection) => ({
    change: await summarizeInspection(context, inspection, target),
    snapshot: inspection.snapshot.id,
  }));
}
