import { join } from "node:path";
import { exists, readText, removeTree, writeAtomically } from "../system/files.ts";
import { readPlainFile } from "../system/untrusted-files.ts";
import { pathChangesBetween } from "./diff.ts";
import { setConflicts, treeWith, treeWithEntries } from "./index-file.ts";
import { resolveRevision } from "./refs.ts";
import { type Checkout, gitFailure, gitFields, type RawPath, rawLocation, runGit } from "./run.ts";
import { parseEntry } from "./status.ts";

export interface MergeResult {
  /** Conflicted files are in it with their markers. */
  tree: string;
  conflicts: RawPath[];
  /** The index entries of the conflicted files, as `update-index --index-info` takes them. */
  stages: string[];
  clean: boolean;
}

/** Merges two commits in the object store, touching no index and no file. */
export async function mergeCommits(at: Checkout, ours: string, theirs: string): Promise<MergeResult> {
  const args = ["merge-tree", "--write-tree", "-z", "--no-messages", "--allow-unrelated-histories", ours, theirs];
  const result = await runGit(at, args, { expect: [1], about: [ours, theirs], bySettings: "writes" });
  const [tree, ...stages] = result.stdout.toString("latin1").split("\0").filter(Boolean);
  // Status 1 also means that a commit could not be read.
  if (tree === undefined) throw gitFailure(args, result);
  const conflicts = [...new Set(stages.map((stage) => parseEntry(stage).path))];
  return { tree, conflicts, stages, clean: result.status === 0 };
}

/** A merged tree, with these files as one side has them. */
export async function withFilesOf(at: Checkout, tree: string, paths: RawPath[], side: string): Promise<string> {
  if (paths.length === 0) return tree;
  const changes = (await pathChangesBetween(at, side, tree)).filter(({ path }) => paths.includes(path));
  return treeWith(at, tree, changes, "old");
}

/** A tree with these blobs as plain files. */
export function withFiles(at: Checkout, tree: string, files: { path: RawPath; id: string }[]): Promise<string> {
  const entries = files.map((file) => ({ ...file, mode: "100644" }));
  return treeWithEntries(at, tree, entries);
}

const OPERATION_MARKERS = {
  "rebase-merge": "rebase",
  "rebase-apply/applying": "am",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_LOG: "bisect",
};

/** The git command that this checkout is in the middle of. */
export function unfinishedCommandAt(at: Pick<Checkout, "gitDir">): string | null {
  return Object.entries(OPERATION_MARKERS).find(([marker]) => exists(join(at.gitDir, marker)))?.[1] ?? null;
}

export function abortCommand(name: string): string {
  return name === "bisect" ? "git bisect reset" : `git ${name} --abort`;
}

export const mergeHeads = (at: Checkout): string[] => readText(join(at.gitDir, "MERGE_HEAD"))?.match(/\S+/g) ?? [];

/** The edits that `--autostash` has set aside until a rebase or merge ends. `git gc` does not count them as in use. */
export async function autostashOf(at: Checkout): Promise<string | null> {
  const isMerging = ["MERGE_HEAD", "MERGE_AUTOSTASH"].some((name) => exists(join(at.gitDir, name)));
  const noted = (folder: string): string | undefined => readText(join(at.gitDir, folder, "autostash"))?.trim();
  const name = isMerging ? "MERGE_AUTOSTASH" : (noted("rebase-merge") ?? noted("rebase-apply"));
  return name ? resolveRevision(at, `${name}^{commit}`) : null;
}

/** Leaves what `git merge --no-commit` would, so that the next `git commit` concludes it. No `theirs` is a squash. */
export function recordPendingMerge(at: Checkout, theirs: string | null, message: string): void {
  writeAtomically(join(at.gitDir, theirs ? "MERGE_MSG" : "SQUASH_MSG"), `${message}\n`);
  if (theirs === null) return;
  writeAtomically(join(at.gitDir, "MERGE_MODE"), "no-ff");
  writeAtomically(join(at.gitDir, "MERGE_HEAD"), `${theirs}\n`);
}

export function forgetPendingMerge(at: Checkout): void {
  for (const name of ["MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "SQUASH_MSG"]) removeTree(join(at.gitDir, name));
}

export function hasConflictMarkers({ workTree }: Checkout, path: RawPath): boolean {
  const text = readPlainFile(rawLocation(workTree, path), 64 * 1024 * 1024) ?? "";
  const opening = text.search(/^<{7} /m);
  return opening >= 0 && /^>{7} /m.test(text.slice(opening));
}

/** A merge or squash that waits for its commit. */
interface PendingMerge {
  /** Empty for a squash. */
  heads: string[];
  message: string | null;
  /** The index entries of the conflicted files, as `update-index --index-info` takes them. */
  stages: string[];
}

export const NO_MERGE: PendingMerge = { heads: [], message: null, stages: [] };

export async function readPendingMerge(at: Checkout): Promise<PendingMerge> {
  const heads = mergeHeads(at);
  const message = readText(join(at.gitDir, heads.length > 0 ? "MERGE_MSG" : "SQUASH_MSG"))?.trimEnd() ?? null;
  return { heads, message, stages: await gitFields(at, ["ls-files", "-z", "--unmerged"]) };
}

export async function setPendingMerge(at: Checkout, { heads, message, stages }: PendingMerge): Promise<void> {
  forgetPendingMerge(at);
  await setConflicts(at, stages);
  if (heads.length > 0 || message !== null) recordPendingMerge(at, heads.join("\n") || null, message ?? "");
}
