import { join } from "node:path";
import { hasObject, isAncestor } from "../../base/git/commits.ts";
import { filesWithMarkerChanges, GITLINK_MODE, type TreeChange } from "../../base/git/diff.ts";
import { statIfLarge } from "../../base/git/large-files.ts";
import { hasConflictMarkers } from "../../base/git/merge.ts";
import { shortBranch } from "../../base/git/refs.ts";
import { type Checkout, fromRaw, type RawPath } from "../../base/git/run.ts";
import { declaredSubmodules, gitDirOf } from "../../base/git/submodule-changes.ts";
import { branchOf, branchRef, handleOf } from "../../base/model/session.ts";
import { bytesInWords, listOf, plural } from "../../base/model/text.ts";
import { readSavedCheck } from "../../core/store/checks.ts";
import type { Layout } from "../../core/store/layout.ts";
import type { Inspection } from "../worktree/inspection.ts";
import type { Offer } from "./offer.ts";
import { dependencyWarnings, riskWarnings } from "./risks.ts";

export function failedCheckWarnings(layout: Layout, { record, snapshot }: Inspection): string[] {
  const check = readSavedCheck(layout, record.id);
  if (check?.status !== "failed") return [];
  const when = check.snapshot === snapshot.id ? "on these same files" : "before its files changed";
  return [`The last check of session ${handleOf(record)} failed, ${when}: gz-ia show ${handleOf(record)}`];
}

export function unreadWarnings({ record, snapshot }: Inspection, expected: string | undefined): string[] {
  if (expected !== undefined || record.lastRead === null || record.lastRead === snapshot.id) return [];
  return [`Session ${handleOf(record)} has changed since you last read it.`];
}

/** Repositories that were added without being submodules: git holds only a pointer to each, and none of its files. */
export async function strayPointers({ checkout, snapshot }: Inspection, changes: TreeChange[]): Promise<string[]> {
  const pointers = changes.filter(({ newMode }) => newMode === GITLINK_MODE).map(({ path }) => fromRaw(path));
  const declared = pointers.length > 0 ? await declaredSubmodules(checkout, snapshot.tree) : [];
  return pointers.filter((path) => !declared.includes(path));
}

/** Null if the developer has not checked it out. */
export function developersSubmodule(base: Checkout, path: RawPath): Checkout | null {
  const workTree = join(base.workTree, fromRaw(path));
  const gitDir = gitDirOf(workTree);
  return gitDir === null ? null : { gitDir, workTree, env: base.env };
}

/** `git add -A` does this by accident when a merge has left the submodule's checkout behind. */
async function submodulesMovedBack({ base }: Offer, changes: TreeChange[]): Promise<string[]> {
  const warnings: string[] = [];
  for (const { path, oldMode, newMode, oldId, newId } of changes) {
    if (oldMode !== GITLINK_MODE || newMode !== GITLINK_MODE) continue;
    const developers = developersSubmodule(base, path);
    if (developers === null) continue;
    const isKnown = (await hasObject(developers, oldId)) && (await hasObject(developers, newId));
    if (isKnown && (await isAncestor(developers, newId, oldId)))
      warnings.push(`Moves submodule ${fromRaw(path)} back to an older commit.`);
  }
  return warnings;
}

/** Reads the sizes from the worktree, which has every changed file, committed or not. */
function largeFiles({ checkout }: Inspection, changes: TreeChange[]): string[] {
  return changes.flatMap(({ path, status }) => {
    const stats = status === "deleted" ? null : statIfLarge(checkout, path);
    if (stats === null) return [];
    return `${fromRaw(path)} is large: ${bytesInWords(stats.size)}. Once it is integrated, it stays in your history.`;
  });
}

/** What a reviewer should know that the diff does not show. */
export async function reviewWarnings(offer: Offer, changes: TreeChange[]): Promise<string[]> {
  const { record, checkout, snapshot, otherWork, unresolved, unfinished, from, unconfirmed } = offer;
  const warnings = [...otherWork, ...largeFiles(offer, changes)];
  for (const path of snapshot.keptPins ?? [])
    warnings.push(`Submodule ${path} stays at your commit: the session committed its old one without ever moving it.`);
  if (unconfirmed.length > 0) {
    const doubt = `Your changes to ${listOf(unconfirmed)} count as edits of this session's earlier work, though they may have replaced it`;
    warnings.push(`${doubt}. To be offered all of it: gz-ia get ${handleOf(record)} --again`);
  }
  if (unfinished && unfinished.name !== "merge")
    warnings.push(`The worktree is in the middle of a ${unfinished.name}.`);
  else if (snapshot.head?.ref !== branchRef(record.id)) {
    const place = shortBranch(snapshot.head?.ref ?? null) ?? "a detached HEAD";
    warnings.push(`The worktree is on ${place}, not on ${branchOf(record.id)}. The diff shows what is checked out.`);
  }
  if (unresolved.length > 0)
    warnings.push(`${plural(unresolved.length, "unresolved conflict")}: ${listOf(unresolved.map(fromRaw))}.`);
  const marked = (await filesWithMarkerChanges(checkout, from, snapshot.tree)).filter(
    (path) => !unresolved.includes(path) && hasConflictMarkers(checkout, path),
  );
  if (marked.length > 0) warnings.push(`Adds conflict markers to ${listOf(marked.map(fromRaw))}.`);
  for (const path of await strayPointers(offer, changes)) {
    warnings.push(`${path} is a git repository of its own, so its files are not in the diff.`);
  }
  warnings.push(...(await dependencyWarnings(checkout, changes)));
  return [...warnings, ...(await submodulesMovedBack(offer, changes)), ...(await riskWarnings(checkout, changes))];
}
