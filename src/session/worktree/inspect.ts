import { treeWith } from "../../base/git/index-file.ts";
import { hasConflictMarkers } from "../../base/git/merge.ts";
import { listRefsFrom } from "../../base/git/refs.ts";
import { sessionCheckout } from "../../base/git/repository.ts";
import { type Checkout, fromRaw, type RawPath, rawLocation, toRaw } from "../../base/git/run.ts";
import { type Snapshot, takeSnapshot } from "../../base/git/snapshot.ts";
import { pinsSweptBack } from "../../base/git/stale-submodules.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { branchRef, handleOf } from "../../base/model/session.ts";
import { listOf, printableLine } from "../../base/model/text.ts";
import { exists, statOf } from "../../base/system/files.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { ignoredOutput } from "./ignored-files.ts";
import type { Inspection } from "./inspection.ts";
import { findOtherWork } from "./other-work.ts";
import { unfinishedCommandIn } from "./unfinished-command.ts";

export async function listSessionBranches(at: Checkout, id: string): Promise<Map<string, string>> {
  const own = branchRef(id);
  return new Map([...(await listRefsFrom(at, own))].filter(([ref]) => ref === own || ref.startsWith(`${own}-`)));
}

export function isWorktreePresent(checkout: Checkout): boolean {
  return statOf(checkout.workTree)?.isDirectory() === true && exists(`${checkout.gitDir}/HEAD`);
}

/** The session's checkout, or an error that says why there is none. */
export function requireWorktree(context: Context, record: SessionRecord): Checkout {
  const handle = handleOf(record);
  if (!record.isWorktree) {
    const reason = `Session ${handle} ran directly in ${record.path}, with no worktree, so it has no changes of its own.`;
    throw new HarnessError("not-a-worktree", reason, ["Whatever it changed is already in that folder."]);
  }
  if (record.start === null && record.lifecycle.kind !== "new") {
    throw new HarnessError("not-a-worktree", `Session ${handle} has not had its turn, so it has no worktree yet.`, [
      hint("See how it stands", ["gz-ia", "show", handle]),
    ]);
  }
  if (record.start === null) {
    throw new HarnessError("failed", `Session ${handle} is still being created.`, ["Try again in a moment."]);
  }
  const checkout = sessionCheckout(requireRepository(context), record);
  if (!record.worktreeRemoved && isWorktreePresent(checkout)) return checkout;
  const reason = record.worktreeRemoved ? "changed nothing, so its worktree was removed" : "has lost its worktree";
  throw new HarnessError("not-a-worktree", `Session ${handle} ${reason}.`, [
    hint("See what it did", ["gz-ia", "logs", handle]),
    hint("Bring it back", ["gz-ia", "restore", handle]),
  ]);
}

/** For what will commit, merge or hand out the session's files. It stores every one of them, however large. */
export const inspect = (context: Context, record: SessionRecord): Promise<Inspection> =>
  survey(context, record, "store");

/** For what only shows or compares them, or takes a checkpoint. Uncommitted large files are not even read. */
export const lookAt = (context: Context, record: SessionRecord): Promise<Inspection> =>
  survey(context, record, "stand-in");

async function survey(context: Context, record: SessionRecord, largeFiles: "store" | "stand-in"): Promise<Inspection> {
  const checkout = requireWorktree(context, record);
  await runnerOf(record).bringBack(context, record);
  const [asFound, branches] = await Promise.all([
    takeSnapshot(checkout, provisionedFilter(context, record), largeFiles),
    listSessionBranches(checkout, record.id),
  ]);
  const head = asFound.head?.commit ?? branches.get(branchRef(record.id)) ?? record.baseCommit ?? "";
  const snapshot = await withPinsKept(checkout, asFound, record.baseCommit ?? head, head);
  const found = { record, checkout, snapshot, head, branches };
  // Markers count only in files that `sync` left conflicted: elsewhere they may be a test's data.
  const marked = record.conflicted.map((path) => path as RawPath).filter((path) => hasConflictMarkers(checkout, path));
  const otherWork = await findOtherWork(context, found);
  // Beside a diff, ignored files are taken for its build products. With no diff, they are all that the session made.
  if (isAtStart(found)) {
    const output = await ignoredOutput(checkout, record, provisionedFilter(context, record));
    if (output.length > 0) otherWork.push(`Git ignores ${printableLine(listOf(output))}, which is not in the diff.`);
  }
  return {
    ...found,
    unresolved: [...new Set([...snapshot.status.unmerged, ...marked])],
    unfinished: await unfinishedCommandIn(context, record, checkout),
    otherWork,
  };
}

async function withPinsKept(at: Checkout, snapshot: Snapshot, start: string, head: string): Promise<Snapshot> {
  const swept = await pinsSweptBack(at, start, head, snapshot.tree);
  if (swept.length === 0) return snapshot;
  const [tree, id] = await Promise.all([
    treeWith(at, snapshot.tree, swept, "old"),
    treeWith(at, snapshot.id, swept, "old"),
  ]);
  const checkouts = swept.map(({ path, newId }) => [fromRaw(path), newId] as const);
  return {
    ...snapshot,
    tree,
    id,
    staleSubmodules: new Map([...snapshot.staleSubmodules, ...checkouts]),
    keptPins: checkouts.map(([path]) => path),
  };
}

/** Tells a file that was copied in from the base from one that the session has added beside it. */
export function provisionedFilter({ layout }: Context, record: SessionRecord): (path: RawPath) => boolean {
  const prefixes = record.provisioned.map((path) => toRaw(`${path}/`.replace(/\/+$/, "/")));
  const isCopy = (path: RawPath): boolean =>
    exists(rawLocation(layout.base, path)) ||
    (statOf(rawLocation(record.path, path))?.mtimeMs ?? 0) < record.provisionedAt + 1;
  return (path) => prefixes.some((prefix) => `${path}/`.startsWith(prefix)) && isCopy(path);
}

/** Whether its HEAD, and the files that git does not ignore, are as when it began. */
export function isAtStart({ record, snapshot, head }: Pick<Inspection, "record" | "snapshot" | "head">): boolean {
  return head === record.start?.head && snapshot.tree === record.start.tree;
}

/** Whether it holds nothing at all that would be missed. */
export function isUnchanged(inspection: Inspection): boolean {
  return isAtStart(inspection) && inspection.otherWork.length === 0;
}
