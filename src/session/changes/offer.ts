import {
  type CommitDetails,
  emptyTree,
  independentCommits,
  isAncestor,
  listCommits,
  mergeBases,
  scratchCommit,
} from "../../base/git/commits.ts";
import { type MergeResult, mergeCommits, mergeHeads, withFilesOf } from "../../base/git/merge.ts";
import type { Head } from "../../base/git/refs.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import type { Inspection } from "../worktree/inspection.ts";
import { borrowedCommits } from "./borrowed.ts";
import { deliveriesOf, unconfirmedFiles, withDelivered, withNothingDelivered } from "./delivered.ts";
import { landedCommits, lentCommits, type PlannedLanding } from "./stack.ts";

/** A session, with what it has to give a target. This decides what `read` shows, `get` merges and `prune` removes. */
export interface Offer extends Inspection {
  base: Checkout;
  target: Head;
  /** The session's newest commit. */
  tip: string;
  /** Commits whose work is not the session's to deliver. */
  known: string[];
  /** Commits that it took from the developer, that the target lacks, and that no earlier `get` took or left out. */
  foreign: CommitDetails[];
  /** Whether its history has commits whose changes must not reach the target, so that it can only be squashed. */
  leavesOut: boolean;
  /** Whether the target has work of an earlier get or push of this session. */
  hasDelivered: boolean;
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
 * Merges several merge bases into one, as git does. If two of them conflict and the target has only one, that one's
 * version of the file is taken, since the session has resolved the conflict already.
 */
async function commonStart(base: Checkout, [first, ...rest]: string[], target: string): Promise<string> {
  let start = first ?? (await scratchCommit(base, await emptyTree(base), []));
  for (const next of rest) {
    const { tree, conflicts } = await mergeCommits(base, start, next);
    const onTarget: string[] = [];
    for (const side of conflicts.length > 0 ? [start, next] : [])
      if (await isAncestor(base, side, target)) onTarget.push(side);
    const [only, another] = onTarget;
    const files = only && !another ? await withFilesOf(base, tree, conflicts, only) : tree;
    start = await scratchCommit(base, files, [start, next]);
  }
  return start;
}

/** Where the session's own work begins. `landedIn` gives the commits whose work a commit has under other ids. */
async function forkPointOf(
  { base, target, tip }: Pick<Offer, "base" | "target" | "tip">,
  leftOut: string[],
  landedIn: (commit: string) => Promise<string[]>,
): Promise<string> {
  if (leftOut.length === 0) return commonStart(base, await mergeBases(base, target.commit, tip), target.commit);
  // Commits that are left out count as the target's, so that the session's work is measured from them.
  const bases = await mergeBases(base, await scratchCommit(base, target.tree, [target.commit, ...leftOut]), tip);
  const [synced] = bases.length > 1 ? await mergeBases(base, target.commit, tip) : [];
  const landed = synced === undefined ? [] : await landedIn(synced);
  if (synced === undefined || landed.length === 0) return commonStart(base, bases, target.commit);
  // The session has merged in a squash of commits that it began from. Had that been a merge, they would be its parents.
  const asMerge = await scratchCommit(base, `${synced}^{tree}`, [synced, ...landed]);
  const newest = await independentCommits(base, [asMerge, ...bases]);
  return newest.length === 1 ? synced : commonStart(base, newest, asMerge);
}

export interface OfferOptions {
  /** Count the commits that the session borrowed as its own work. */
  withAncestors?: boolean;
  /** Count nothing as delivered. */
  again?: boolean;
  /** The sessions that the target, which is on no branch yet, has just been given. */
  planned?: PlannedLanding[];
}

/** A merge that is not yet committed already has the other side's work in its files. */
function tipOf({ checkout, head, snapshot, unfinished }: Inspection): Promise<string> | string {
  const merging = unfinished === null ? [] : mergeHeads(checkout);
  return merging.length > 0 ? scratchCommit(checkout, snapshot.tree, [head, ...merging]) : head;
}

export async function offerOf(
  context: Context,
  inspection: Inspection,
  target: Head,
  { withAncestors = false, again = false, planned }: OfferOptions = {},
): Promise<Offer> {
  const base = requireRepository(context);
  const { record, snapshot } = inspection;
  const [tip, deliveries] = await Promise.all([tipOf(inspection), deliveriesOf(base, record, target.commit)]);
  const last = deliveries.findLast(
    ({ stands, integration }) => stands && record.integrations.includes(integration),
  )?.integration;
  const [borrowed, lent] = await Promise.all([
    borrowedCommits(base, record, tip, target),
    tip === record.baseCommit ? [] : lentCommits(base, record.id),
  ]);
  const delivered = last ? [last.commit, last.rewrittenFrom ?? last.commit] : [];
  const shared = { record, borrowed, lent };
  const landed = await landedCommits(context, shared, target.commit, planned);
  const foreign = await listCommits(base, borrowed, [target.commit, ...landed, ...delivered]);
  // The developer has ruled on these borrowed commits at the last get. Leave out the same ones: all below its fork point.
  const unwanted = borrowed.length > 0 && foreign.length === 0 && last ? [last.footing] : borrowed;
  const leftOut = [...new Set([...landed, ...(withAncestors ? [] : unwanted)])];
  const forkPoint = await forkPointOf({ base, target, tip }, leftOut, (commit) =>
    landedCommits(context, shared, commit),
  );
  const from = again
    ? await withNothingDelivered(base, forkPoint, record)
    : await withDelivered(base, forkPoint, deliveries);

  const followsHistory = from === forkPoint && leftOut.length === 0;
  const isCommitted = followsHistory && snapshot.tree === snapshot.head?.tree;
  return {
    ...inspection,
    base,
    target,
    tip,
    known: [target.commit, ...(again ? [] : delivered), ...leftOut],
    foreign,
    leavesOut: leftOut.length > 0,
    hasDelivered: last !== undefined,
    forkPoint,
    from,
    unconfirmed: again ? [] : unconfirmedFiles(deliveries).map(fromRaw),
    followsHistory,
    ours: followsHistory ? target.commit : await scratchCommit(base, target.tree, [from]),
    theirs: async () => (isCommitted ? tip : scratchCommit(base, snapshot.tree, [followsHistory ? tip : from])),
  };
}

export async function predictMerge(offer: Offer, tree = offer.snapshot.tree): Promise<MergeResult> {
  const { base, target, from, ours, theirs } = offer;
  if (from === target.commit) return { tree, conflicts: [], stages: [], clean: true };
  return mergeCommits(base, ours, await theirs());
}

/** The files that would stop a `get`: those of the merge, and those that the worktree has yet to resolve. */
export function conflictingFiles({ conflicts }: MergeResult, { unresolved }: Inspection): string[] {
  return [...new Set([...conflicts, ...unresolved])].map(fromRaw);
}
