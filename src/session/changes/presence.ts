import { availableParallelism } from "node:os";
import pMap from "p-map";
import { scratchCommit } from "../../base/git/commits.ts";
import { pathChangesBetween, renamesBetween, type TreeChange } from "../../base/git/diff.ts";
import { type Hunk, hunksBetween, type LineRange, reverseHunks } from "../../base/git/hunks.ts";
import { treeWith } from "../../base/git/index-file.ts";
import type { Checkout, RawPath } from "../../base/git/run.ts";
import type { Integration } from "../../base/model/record.ts";
import type { Landing } from "./landing.ts";

/** How much of a get a branch's files have. */
export interface Presence {
  /** The session's commit, without the changes for which the branch has the old lines again. */
  kept: string;
  isAllMissing: boolean;
  /** Every file that the get brought. */
  paths: RawPath[];
  /** Those in which `kept` differs from the session's commit. */
  missing: RawPath[];
  /** Those in which the branch has neither the old lines nor the new. */
  reworked: RawPath[];
}

/** A tree entry. */
interface Version {
  mode: string;
  id: string;
}

interface FileVersions {
  /** In the session, before and after the work that the get brought. */
  before: Version;
  brought: Version;
  /** On the branch, before and after the merge. */
  merge: { before: Version; after: Version } | null;
  now: Version;
  wasConflicted: boolean;
}

type FileFate = "kept" | "missing" | "reworked" | { partly: string; isReworked: boolean };

const oldVersion = ({ oldMode, oldId }: TreeChange): Version => ({ mode: oldMode, id: oldId });
const newVersion = ({ newMode, newId }: TreeChange): Version => ({ mode: newMode, id: newId });
const isSame = (one: Version, other: Version): boolean => one.mode === other.mode && one.id === other.id;
const isFile = ({ mode }: Version): boolean => mode.startsWith("100");
const isAbsent = ({ mode }: Version): boolean => Number(mode) === 0;
const byPath = (changes: TreeChange[]): Map<RawPath, TreeChange> =>
  new Map(changes.map((change) => [change.oldPath ?? change.path, change]));

/** One file three ways: before a get, as that get brought it, and as the branch has it now. */
interface FileHunks {
  /** From before to now. */
  sinceBefore: Hunk[];
  /** From as brought to now. */
  sinceBrought: Hunk[];
}

const isGap = ({ start, end }: LineRange): boolean => start === end;

function disturbs({ old }: Hunk, range: LineRange): boolean {
  if (isGap(range)) return old.start <= range.start && range.start <= old.end;
  return old.start < range.end && range.start < old.end;
}

/** `kept`: the branch has the new lines. `missing`: it has the old ones. `reworked`: it has something else there. */
export function fateOf(hunk: Hunk, { sinceBefore, sinceBrought }: FileHunks): "kept" | "missing" | "reworked" {
  if (!sinceBrought.some((later) => disturbs(later, hunk.new))) return "kept";
  if (sinceBefore.some((later) => disturbs(later, hunk.old))) return "reworked";
  const wasMoved = isGap(hunk.old) && sinceBefore.some(({ text }) => text === hunk.text);
  return wasMoved ? "reworked" : "missing";
}

async function fateOfFile(base: Checkout, file: FileVersions, { kind }: Landing): Promise<FileFate> {
  const hasLanded = kind === "landed";
  const changedSince = kind === "elsewhere" ? "missing" : "reworked";
  const { merge, now, wasConflicted } = file;
  // Whatever the developer committed for a conflict is their resolution, even their own side unchanged.
  if (wasConflicted && hasLanded) return "kept";
  if (merge && isSame(now, merge.after) && !wasConflicted) return "kept";
  if (isSame(now, file.before) || (merge && isSame(now, merge.before))) return "missing";
  // After a conflict the session's versions never were on the branch, so compare the branch's own, before and after.
  const [before, brought] = wasConflicted && merge ? [merge.before, merge.after] : [file.before, file.brought];
  if (isAbsent(brought)) return "missing";
  if (![before, brought, now].every(isFile)) return changedSince;
  if (before.id === brought.id) return now.mode === before.mode ? "missing" : "kept";

  const [hunks, sinceBefore, sinceBrought] = await Promise.all([
    hunksBetween(base, before.id, brought.id),
    hunksBetween(base, before.id, now.id),
    hunksBetween(base, brought.id, now.id),
  ]);
  const isBinary = hunks.length === 0 || (sinceBrought.length === 0 && brought.id !== now.id);
  if (isBinary) return changedSince;
  const fates = hunks
    .map((hunk) => fateOf(hunk, { sinceBefore, sinceBrought }))
    .map((fate) => (fate === "reworked" ? changedSince : fate));
  const missing = hunks.filter((_, index) => fates[index] === "missing");
  if (missing.length === hunks.length) return "missing";
  if (wasConflicted) return changedSince;
  const isReworked = fates.includes("reworked");
  // From a get that has landed, the developer took those lines out on purpose.
  if (missing.length === 0 || hasLanded) return isReworked ? "reworked" : "kept";
  return { partly: await reverseHunks(base, before.id, brought.id, missing), isReworked };
}

/** The branch's version of each of the get's files that differs from the session's, under a new name if it has one. */
async function versionsNow(
  base: Checkout,
  commit: string,
  target: string,
  paths: Set<RawPath>,
  { kind }: Landing,
): Promise<Map<RawPath, Version>> {
  const differing = (await pathChangesBetween(base, commit, target)).filter(({ path }) => paths.has(path));
  const isAnyGone = differing.some(({ status }) => status === "deleted");
  // Where the get went elsewhere, a file that is alike, such as any empty one, is somebody else's.
  const renames = isAnyGone && kind !== "elsewhere" ? await renamesBetween(base, commit, target) : [];
  // A move to another of the get's paths is the session's own rename, seen backwards.
  const moved = renames.filter(({ path }) => !paths.has(path));
  return new Map([...byPath([...differing, ...moved])].map(([path, change]) => [path, newVersion(change)]));
}

export async function presenceOf(
  base: Checkout,
  { from, commit, onto, tree, conflicts }: Integration,
  target: string,
  landing: Landing,
): Promise<Presence> {
  const changes = await pathChangesBetween(base, from, commit);
  const paths = changes.map(({ path }) => path);
  const now = await versionsNow(base, commit, target, new Set(paths), landing);
  const merged = byPath(now.size > 0 ? await pathChangesBetween(base, onto, tree) : []);
  const fates = await pMap(
    changes,
    (change): Promise<FileFate> | FileFate => {
      const [version, merge] = [now.get(change.path), merged.get(change.path)];
      if (version === undefined || isSame(version, newVersion(change))) return "kept";
      const file = {
        before: oldVersion(change),
        brought: newVersion(change),
        merge: merge ? { before: oldVersion(merge), after: newVersion(merge) } : null,
        now: version,
        wasConflicted: conflicts.includes(change.path),
      };
      return fateOfFile(base, file, landing);
    },
    { concurrency: availableParallelism() },
  );

  const takenOut: TreeChange[] = [];
  const reworked: RawPath[] = [];
  for (const [index, change] of changes.entries()) {
    const fate = fates[index];
    if (fate === "missing") takenOut.push(change);
    if (typeof fate === "object") takenOut.push({ ...change, oldMode: change.newMode, oldId: fate.partly });
    if (fate === "reworked" || (typeof fate === "object" && fate.isReworked)) reworked.push(change.path);
  }
  const isAllMissing = changes.length > 0 && fates.every((fate) => fate === "missing");
  const missing = takenOut.map(({ path }) => path);
  if (isAllMissing || takenOut.length === 0)
    return { kept: isAllMissing ? from : commit, isAllMissing, paths, missing, reworked };
  const kept = await scratchCommit(base, await treeWith(base, commit, takenOut, "old"), [from]);
  return { kept, isAllMissing, paths, missing, reworked };
}
