import { copyFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { randomId, removeTree, unlessMissing } from "../system/files.ts";
import { readPlainBytes } from "../system/untrusted-files.ts";
import type { TreeChange } from "./diff.ts";
import { giveBackLargeFiles } from "./large-files.ts";
import { type Checkout, git, gitFields, type RawPath, rawInput, runGit, withIndex } from "./run.ts";
import type { IndexEntry } from "./status.ts";
import { parseEntry } from "./status.ts";

export const indexOf = (at: Checkout): string => at.env.GIT_INDEX_FILE ?? join(at.gitDir, "index");

/** Git trusts an entry only if it is older than the index file, so the copy must not look any newer. */
export function copyIndex(from: string, to: string): boolean {
  const stats = unlessMissing(() => statSync(from));
  if (stats === null) return false;
  copyFileSync(from, to);
  utimesSync(to, stats.atime, Math.floor(stats.mtimeMs) / 1000);
  return true;
}

/** Works on a throwaway index: a copy of `source`, or an empty one. */
export async function withScratchIndex<T>(
  at: Checkout,
  source: string | null,
  work: (scratch: Checkout) => Promise<T>,
): Promise<T> {
  const file = join(at.gitDir, `gz-ia-index-${randomId()}`);
  try {
    if (source !== null) copyIndex(source, file);
    return await work(withIndex(at, file));
  } finally {
    removeTree(file);
  }
}

/** A split index would leave a new shared file behind for every scratch copy. */
export function updateIndex(at: Checkout, flags: string[], lines: string[]): Promise<unknown> {
  if (lines.length === 0) return Promise.resolve();
  return git(at, ["-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "update-index", "-z", ...flags], {
    input: rawInput(lines),
  });
}

/** Adds or replaces these entries, leaving the files alone. A mode of zeros removes one. */
export function putEntries(at: Checkout, entries: IndexEntry[]): Promise<unknown> {
  const lines = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`);
  return updateIndex(at, ["--index-info"], lines);
}

const entriesOn = (side: "old" | "new", changes: TreeChange[]): IndexEntry[] =>
  changes.map((change) => ({ mode: change[`${side}Mode`], id: change[`${side}Id`], path: change.path }));

/** Sets each path's entry to one side of its change. */
export const setEntries = (at: Checkout, changes: TreeChange[], side: "old" | "new"): Promise<unknown> =>
  putEntries(at, entriesOn(side, changes));

/** Replaces each conflicted path's entry with its stages. */
export function setConflicts(at: Checkout, stages: string[]): Promise<unknown> {
  const removals = stages.map((stage) => stage.replace(/^\d+ (\w+) \d/, "0 $1"));
  return updateIndex(at, ["--index-info"], [...removals, ...stages]);
}

export function writeTree(at: Checkout): Promise<string> {
  return git(at, ["-c", "core.splitIndex=false", "write-tree", "--missing-ok"]);
}

/** Makes the index this tree, keeping what it knows of unchanged files and touching none. */
export async function resetIndex(at: Checkout, tree: string): Promise<void> {
  await git(at, ["read-tree", "--reset", "-i", "--no-recurse-submodules", tree]);
}

/** A tree with these entries put into it. Null stands for the empty tree. */
export async function treeWithEntries(at: Checkout, tree: string | null, entries: IndexEntry[]): Promise<string> {
  if (tree !== null && entries.length === 0) return tree;
  return withScratchIndex(at, null, async (scratch) => {
    if (tree !== null) await resetIndex(scratch, tree);
    await putEntries(scratch, entries);
    return writeTree(scratch);
  });
}

/** A tree with these paths set to one side of their changes. */
export const treeWith = (at: Checkout, tree: string, changes: TreeChange[], side: "old" | "new"): Promise<string> =>
  treeWithEntries(at, tree, entriesOn(side, changes));

export async function refreshIndex(at: Checkout): Promise<void> {
  await git(at, ["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"], { expect: [1] });
}

/** Moves the index and the files from one tree to another. Git refuses, changing nothing, if an edit is in the way. */
export async function switchTree(at: Checkout, from: string, to: string, dryRun = false): Promise<void> {
  await git(at, ["read-tree", "-m", "-u", "--no-recurse-submodules", ...(dryRun ? ["-n"] : []), from, to]);
}

/** Writes these entries out, over whatever is there. */
export async function writeFiles(at: Checkout, paths: RawPath[]): Promise<void> {
  if (paths.length === 0) return;
  await git(at, ["checkout-index", "--force", "-z", "--stdin"], { input: rawInput(paths) });
  await giveBackLargeFiles(at, paths);
}

/** Entries whose files are not there, apart from those outside a sparse checkout. */
export function missingFiles(at: Checkout): Promise<RawPath[]> {
  return gitFields(at, ["ls-files", "-z", "--deleted"]);
}

/** Makes git compare all that the index notes of a file, whatever the user has set. */
export const FULL_STAT = ["-c", "core.trustctime=true", "-c", "core.checkStat=default", "-c", "core.preloadIndex=true"];

/** No submodules, and nothing edited, conflicted or unwatched. */
async function unchangedFiles(at: Checkout, settings: string[]): Promise<RawPath[]> {
  const [changed, all] = await Promise.all([
    gitFields(at, [...settings, "diff-files", "-z", "--name-only", "--ignore-submodules=all"]),
    gitFields(at, ["ls-files", "-z", "-v", "--stage"]),
  ]);
  const isChanged = new Set(changed);
  const plain = all.flatMap((line) => (/^H 1[02]0/.test(line) ? parseEntry(line.slice(2)).path : []));
  return plain.filter((path) => !isChanged.has(path));
}

/** Files that the index can give back exactly. */
export const reproducibleFiles = (at: Checkout): Promise<RawPath[]> => unchangedFiles(at, []);

/** The files that still have the size, times and inode that the index noted. */
export const untouchedFiles = (at: Checkout): Promise<RawPath[]> => unchangedFiles(at, FULL_STAT);

/** True only for a whole index of version 2 with SHA-1 ids and no flag set. See gitformat-index(5). */
export function isPlainIndex(index: Buffer): boolean {
  const [header, beforeFlags, checksum] = [12, 60, 20];
  const end = index.length - checksum;
  if (end < header || index.toString("latin1", 0, 8) !== "DIRC\0\0\0\x02") return false;
  let offset = header;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    // The top four bits are flags, and the rest is the length of the name that follows.
    const length = offset + beforeFlags < end ? index.readUInt16BE(offset + beforeFlags) : 0;
    const nameEnd = beforeFlags + 2 + length;
    if (length === 0 || length >= 0xfff || index[offset + nameEnd] !== 0) return false;
    offset += (nameEnd + 8) & ~7;
  }
  // An extension whose name is not in capitals changes what the entries mean, as that of a split index does.
  while (offset < end && /^[A-Z]/.test(index.toString("latin1", offset, offset + 4)))
    offset += 8 + index.readUInt32BE(offset + 4);
  return offset === end;
}

/** The entries whose files git has been told not to look at. */
export async function flaggedEntries(at: Checkout): Promise<{ assumeUnchanged: RawPath[]; skipWorktree: RawPath[] }> {
  const index = readPlainBytes(indexOf(at), 16 * 1024 * 1024);
  if (index && isPlainIndex(index)) return { assumeUnchanged: [], skipWorktree: [] };
  const listing = (await runGit(at, ["ls-files", "-z", "-v"])).stdout.toString("latin1");
  const flagged = `\0${listing}`.match(/\0[^H][^\0]*/g)?.map((entry) => entry.slice(1)) ?? [];
  const tagged = (tag: RegExp): RawPath[] =>
    flagged.filter((entry) => tag.test(entry)).map((entry) => entry.slice(2) as RawPath);
  return { assumeUnchanged: tagged(/^[a-z]/), skipWorktree: tagged(/^[Ss]/) };
}

/** Sets these entries to what a tree has, leaving the files alone. */
export async function resetPaths(at: Checkout, tree: string, paths: RawPath[]): Promise<void> {
  if (paths.length === 0) return;
  await git(at, ["--literal-pathspecs", "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", tree], {
    input: rawInput(paths),
  });
}

export function trackedFilesAt(at: Checkout, path: string): Promise<RawPath[]> {
  return gitFields(at, ["ls-files", "-z", "--", `:(literal)${path}`]);
}

export async function isTrackedPath(at: Checkout, path: string): Promise<boolean> {
  return (await trackedFilesAt(at, path)).length > 0;
}

/** The files that differ from their entries. A submodule counts only if it is at another commit. */
export function unstagedFiles(at: Checkout): Promise<RawPath[]> {
  return gitFields(at, ["diff-files", "-z", "--name-only", "--ignore-submodules=dirty"]);
}

/** The tracked files that pass through a filter other than that of Git LFS. */
export function filteredFiles(at: Checkout): Promise<RawPath[]> {
  return gitFields(at, ["ls-files", "-z", "--", ".", ":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)"]);
}

export function removeEntries(at: Checkout, paths: RawPath[]): Promise<unknown> {
  return updateIndex(at, ["--force-remove", "--stdin"], paths);
}

/** Untracked and ignored files alike, apart from those in folders of these names. A wholly new folder is one path. */
export function pathsNotInIndex(at: Checkout, exceptFolders: string[]): Promise<RawPath[]> {
  const rules = exceptFolders.map((name) => `--exclude=${name}/`);
  return gitFields(at, ["ls-files", "-z", "--others", "--directory", "--no-empty-directory", ...rules]);
}
