import { scratchCommit } from "../../base/git/commits.ts";
import { changesBetween, pathChangesBetween, type TreeChange } from "../../base/git/diff.ts";
import { treeWith } from "../../base/git/index-file.ts";
import { type MergeResult, mergeCommits } from "../../base/git/merge.ts";
import { resolveRevision } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { inTheWayOf, isWithin } from "../../base/model/path.ts";
import type { Integration } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf, shortId } from "../../base/model/text.ts";
import { sessionRefs } from "../../core/store/layout.ts";
import { type Offer, predictMerge } from "./offer.ts";

/** Where the diff began when the developer last read it. */
export const readFromRef = (id: string): string => `${sessionRefs(id)}/read-from`;

/**
 * Refuses to act on anything but the diff that the developer saw: `expect` is its end, and `from` its start, by default
 * as `read` last showed it. An undo or a change of branch moves the start, and the same snapshot then brings other work.
 */
export async function requireShownDiff(
  offer: Offer,
  { expect, from }: { expect?: string; from?: string },
): Promise<void> {
  if (expect === undefined) return;
  const { record, snapshot } = offer;
  const handle = handleOf(record);
  const refusal = (fact: string): HarnessError =>
    new HarnessError("refused", fact, [hint("Read it again", ["gz-ia", "read", handle])]);
  if (!snapshot.id.startsWith(expect))
    throw refusal(`Session ${handle} is at snapshot ${shortId(snapshot.id)}, not ${shortId(expect)}.`);
  if (from === undefined && record.lastRead !== snapshot.id) return;
  const shown = await resolveRevision(offer.base, `${from ?? readFromRef(record.id)}^{commit}`);
  if (shown === null && from === undefined) return;
  if (shown === null) throw refusal(`The diff of ${handle} does not begin at ${shortId(from ?? "")}.`);
  // Files that have left the diff, as by a get of those alone, do no harm.
  const moved = new Set((await pathChangesBetween(offer.base, shown, offer.from)).map(({ path }) => path));
  const now = moved.size > 0 ? await pathChangesBetween(offer.base, offer.from, snapshot.tree) : [];
  const unseen = now.filter(({ path }) => moved.has(path)).map(({ path }) => fromRaw(path));
  if (unseen.length > 0)
    throw refusal(
      `Your branch has moved since the diff of ${handle} was shown, and it now differs in ${listOf(unseen)}.`,
    );
}

export interface Selection {
  /** As `read` shows them. */
  shown: TreeChange[];
  /** The same, a path each: a rename is a deletion and an addition. */
  byPath: TreeChange[];
}

/** Where a file has replaced a folder, or the reverse, writing the one removes the other, which must not happen unasked. */
function refuseHalfReplacement(selected: TreeChange[], others: TreeChange[], side: "old" | "new"): void {
  const written = selected.filter(({ status }) => status !== (side === "new" ? "deleted" : "added"));
  const displaced = inTheWayOf(
    written.map(({ path }) => path),
    others.map(({ path }) => path),
  ).map(fromRaw);
  if (displaced.length === 0) return;
  throw new HarnessError(
    "usage",
    `That would also remove ${listOf(displaced)}, as a file and a folder have changed places.`,
    ["Name that too."],
  );
}

/**
 * The session's changes at or under these paths. Either name of a renamed file selects the whole rename.
 * `side` is the one that is to be written: a get writes the new, and a drop the old.
 */
export async function selectChanges(
  { record, snapshot, base, from }: Offer,
  paths: string[],
  side: "old" | "new" = "new",
): Promise<Selection> {
  const [all, allByPath] = await Promise.all([
    changesBetween(base, from, snapshot.tree),
    pathChangesBetween(base, from, snapshot.tree),
  ]);
  const isAt = (wanted: string, { path, oldPath = path }: TreeChange): boolean =>
    wanted !== "" &&
    [path, oldPath].some((name) => isWithin(`/top/${wanted.normalize()}`, `/top/${fromRaw(name).normalize()}`));
  const unchanged = paths.filter(
    (wanted) => wanted.split("/").includes("..") || !all.some((change) => isAt(wanted, change)),
  );
  if (paths.length === 0 || unchanged.length > 0) {
    const handle = handleOf(record);
    const message =
      paths.length === 0 ? "Name a file or folder." : `Session ${handle} has no change to ${listOf(unchanged)}.`;
    throw new HarnessError("usage", message, [hint("See the changed files", ["gz-ia", "diff", handle, "--stat"])]);
  }
  const shown = all.filter((change) => paths.some((wanted) => isAt(wanted, change)));
  const names = new Set(shown.flatMap(({ path, oldPath = path }) => [path, oldPath]));
  const byPath = allByPath.filter(({ path }) => names.has(path));
  refuseHalfReplacement(
    byPath,
    allByPath.filter(({ path }) => !names.has(path)),
    side,
  );
  return { shown, byPath };
}

/** The session's changes, or some of them, and their merge into the target. */
export interface Work {
  /** As `read` shows them. */
  changes: TreeChange[];
  /** The files with those changes made. */
  tree: string;
  /** Where only some are taken, a commit of that tree. */
  part: string | null;
  merged: MergeResult;
}

export async function workOf(offer: Offer, paths: string[] | undefined): Promise<Work> {
  const { base, from, ours } = offer;
  if (paths === undefined) {
    const { tree } = offer.snapshot;
    const [changes, merged] = await Promise.all([changesBetween(base, from, tree), predictMerge(offer)]);
    return { changes, tree, part: null, merged };
  }
  const { shown, byPath } = await selectChanges(offer, paths);
  const tree = await treeWith(base, from, byPath, "new");
  const part = await scratchCommit(base, tree, [from]);
  return { changes: shown, tree, part, merged: await mergeCommits(base, ours, part) };
}

/** What the session's record keeps of a get or a push, which hands over `commit` and leaves the target with `tree`. */
export function integrationOf(work: Offer & Work, commit: string, tree: string): Integration {
  const { forkPoint: footing, from, target, merged, part } = work;
  const partial = part !== null && { partial: true as const };
  return { commit, ...partial, footing, from, onto: target.commit, tree, conflicts: merged.conflicts, landed: null };
}
