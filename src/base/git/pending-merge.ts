import { join } from "node:path";
import { readText, writeAtomically } from "../system/files.ts";
import { setConflicts } from "./index-file.ts";
import { forgetPendingMerge, mergeHeads, recordPendingMerge } from "./merge.ts";
import { type Checkout, gitFields } from "./run.ts";

/** A merge or squash that waits for its commit. */
export interface PendingMerge {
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
  if (heads.length > 0 || message !== null) recordPendingMerge(at, heads[0] ?? null, message ?? "");
  if (heads.length > 1) writeAtomically(join(at.gitDir, "MERGE_HEAD"), `${heads.join("\n")}\n`);
}
