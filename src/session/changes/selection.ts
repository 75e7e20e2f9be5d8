import { changesBetween, pathChangesBetween, type TreeChange } from "../../base/git/diff.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import { inTheWayOf, isWithin } from "../../base/model/path.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf, shortId } from "../../base/model/text.ts";
import type { Inspection } from "../worktree/inspection.ts";
import type { Offer } from "./offer.ts";

/** Refuses to act on anything but what the developer saw. */
export function requireSnapshot({ record, snapshot }: Inspection, expected: string | undefined): void {
  if (expected === undefined || snapshot.id.startsWith(expected)) return;
  const handle = handleOf(record);
  throw new HarnessError(
    "refused",
    `Session ${handle} is at snapshot ${shortId(snapshot.id)}, not ${shortId(expected)}.`,
    [hint("Read it again", ["gz-ia", "read", handle])],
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
  { record, snapshot }: Inspection,
  { base, from }: Offer,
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
