import {
  type CommitDetails,
  emptyTree,
  isAncestor,
  listCommits,
  mergeBases,
  scratchCommit,
} from "../../base/git/commits.ts";
import { type MergeResult, mergeCommits, mergeHeads, withFilesOf } from "../../base/git/merge.ts";
import type { Head } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import { fromRaw } from "../../base/git/run.ts";
import type { Integration, SessionRecord } from "../../base/model/record.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import type { Inspection } from "../worktree/inspection.ts";
import { borrowedCommits, deliveredByOthers } from "./borrowed.ts";
import { deliveriesOf, unconfirmedFiles, withDelivered, withNothingDelivered } from "./delivered.ts";

/** What a session has to give a target commit. This decides what `read` shows, `get` merges and `prune` removes. */
export interface Offer {
  base: Checkout;
  target: Head;
  /** Commits whose work is not the session's to deliver. */
  known: string[];
  /** Commits that it took from the developer, that the target lacks, and that no earlier `get` took or left out. */
  foreign: CommitDetails[];
  /** Whether its history has commits whose changes are to stay out of the target. */
  leavesOut: boolean;
  /** The newest of the developer's work that the session builds on. */
  forkPoint: string;
  /** Where the diff and the merge start: `forkPoint`, plus what the session has delivered already. */
  from: string;
  /** Files that count as delivered, though only the record says so. */
  unconfirmed: string[];
  /** Whether `from` is the merge base that git itself would choose. */
  followsHistory: boolean;
  /** The target, and the session's snapshot, as commits whose merge starts at `from`. */
  ours: string;
  theirs(): Promise<string>;
}

/**
 * The merge base of two commits. Several are merged into one, as git does. If two of them conflict and the target has
 * only one, that one's version of the file is taken, since the session has resolved the conflict already.
 */
async function commonStart(base: Checkout, one: string, other: string, target: Head): Promise<string> {
  const [first, ...rest] = await mergeBases(base, one, other);
  let start = first ?? (await scratchCommit(base, await emptyTree(base), []));
  for (const next of rest) {
    const { tree, conflicts } = await mergeCommits(base, start, next);
    const onTarget: string[] = [];
    for (const side of conflicts.length > 0 ? [start, next] : [])
      if (await isAncestor(base, side, target.commit)) onTarget.push(side);
    const [only, another] = onTarget;
    start = await scratchCommit(base, only && !another ? await withFilesOf(base, tree, conflicts, only) : tree, [
      start,
      next,
    ]);
  }
  return start;
}

export interface OfferOptions {
  /** Count the commits that the session borrowed as its own work. */
  withAncestors?: boolean;
  /** Count nothing as delivered. */
  again?: boolean;
}

/** A merge that is not yet committed already has the other side's work in its files. */
function tipOf({ checkout, head, snapshot, unfinished }: Inspection): Promise<string> | string {
  const merging = unfinished === null ? [] : mergeHeads(checkout);
  return merging.length > 0 ? scratchCommit(checkout, snapshot.tree, [head, ...merging]) : head;
}

/** Decides what becomes of the commits that the session took from the developer and that the target lacks. */
async function ruleOnBorrowed(
  context: Context,
  record: SessionRecord,
  { tip, target, last }: { tip: string; target: Head; last: Integration | undefined },
): Promise<{ foreign: CommitDetails[]; leftOut: string[] }> {
  const base = requireRepository(context);
  const borrowed = await borrowedCommits(base, record, tip, target);
  if (borrowed.length === 0) return { foreign: [], leftOut: [] };
  const others = await deliveredByOthers(context, record.id, borrowed, target);
  const foreign = await listCommits(base, borrowed, [target.commit, ...others, ...(last ? [last.commit] : [])]);
  // With none new since the last get, leave out what that get left out: the commits under its fork point.
  return { foreign, leftOut: foreign.length === 0 && last ? [last.footing] : borrowed };
}

export async function offerOf(
  context: Context,
  inspection: Inspection,
  target: Head,
  { withAncestors = false, again = false }: OfferOptions = {},
): Promise<Offer> {
  const base = requireRepository(context);
  const { record, snapshot } = inspection;
  const [tip, deliveries] = await Promise.all([tipOf(inspection), deliveriesOf(base, record, target.commit)]);
  const last = deliveries.findLast(
    ({ stands, integration }) => stands && record.integrations.includes(integration),
  )?.integration;
  const ruling = await ruleOnBorrowed(context, record, { tip, target, last });
  const leftOut = withAncestors ? [] : ruling.leftOut;

  // Commits that are left out count as the target's, so that the session's work is measured from them.
  const developers =
    leftOut.length > 0 ? await scratchCommit(base, target.tree, [target.commit, ...leftOut]) : target.commit;
  const forkPoint = await commonStart(base, developers, tip, target);
  const from = again
    ? await withNothingDelivered(base, forkPoint, record)
    : await withDelivered(base, forkPoint, deliveries);

  const followsHistory = from === forkPoint && leftOut.length === 0;
  const isCommitted = followsHistory && snapshot.tree === snapshot.head?.tree;
  return {
    base,
    target,
    known: [target.commit, ...(last && !again ? [last.commit] : []), ...leftOut],
    foreign: ruling.foreign,
    leavesOut: leftOut.length > 0,
    forkPoint,
    from,
    unconfirmed: again ? [] : unconfirmedFiles(deliveries).map(fromRaw),
    followsHistory,
    ours: followsHistory ? target.commit : await scratchCommit(base, target.tree, [from]),
    theirs: async () => (isCommitted ? tip : scratchCommit(base, snapshot.tree, [followsHistory ? tip : from])),
  };
}

export async function predictMerge({ base, target, from, ours, theirs }: Offer, tree: string): Promise<MergeResult> {
  if (from === target.commit) return { tree, conflicts: [], stages: [], clean: true };
  return mergeCommits(base, ours, await theirs());
}

/** The files that would stop a `get`: those of the merge, and those that the worktree has yet to resolve. */
export function conflictingFiles({ conflicts }: MergeResult, { unresolved }: Inspection): string[] {
  return [...new Set([...conflicts, ...unresolved])].map(fromRaw);
}
