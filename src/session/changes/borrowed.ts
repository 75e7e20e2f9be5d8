import { forkPointInReflog, hasObject, isAncestor, mergeBases } from "../../base/git/commits.ts";
import type { Head } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { updateRecord } from "../../core/store/records.ts";
import type { Inspection } from "../worktree/inspection.ts";

/** Each remembered merge costs every review two git calls, and a newer merge mostly contains the older ones. */
const REMEMBERED_MERGES = 5;

export function withMerged({ synced }: SessionRecord, commit: string): string[] {
  return [...new Set([...synced, commit])].slice(-REMEMBERED_MERGES);
}

/** Records, as `sync` does, a commit of the developer's that the agent has merged or rebased onto by itself. */
export async function recordOwnMerge(
  context: Context,
  inspection: Inspection,
  target: Head | null,
): Promise<Inspection> {
  const { record, head } = inspection;
  const recorded = [record.baseCommit, ...record.synced];
  if (!target?.ref || recorded.includes(head)) return inspection;
  const commit = await forkPointInReflog(requireRepository(context), target.ref, head);
  if (commit === null || recorded.includes(commit)) return inspection;
  const updated = await updateRecord(context.layout, record.id, (current) => ({ synced: withMerged(current, commit) }));
  return { ...inspection, record: updated };
}

/**
 * The newest commits that the session took from the developer, at its start or by a merge, and that the target lacks:
 * after an amend, a reset or an undo, or on another branch.
 */
export async function borrowedCommits(
  base: Checkout,
  record: SessionRecord,
  tip: string,
  target: Head,
): Promise<string[]> {
  const sources = new Set([record.baseCommit ?? tip]);
  for (const commit of record.synced) if (await hasObject(base, commit)) sources.add(commit);

  const borrowed = new Set<string>();
  for (const source of sources) {
    if (await isAncestor(base, source, target.commit)) continue;
    for (const commit of await mergeBases(base, source, tip)) {
      if (commit === source || !(await isAncestor(base, commit, target.commit))) borrowed.add(commit);
    }
  }
  return [...borrowed];
}
