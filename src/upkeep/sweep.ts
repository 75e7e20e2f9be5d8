import { basename, join } from "node:path";
import { deleteRefs, listRefs, readHead } from "../base/git/refs.ts";
import { largeFilesFolder, type Repository, sessionCheckout } from "../base/git/repository.ts";
import { rawLocation } from "../base/git/run.ts";
import { now } from "../base/model/clock.ts";
import { DAY_MS } from "../base/model/duration.ts";
import { toHarnessError } from "../base/model/error.ts";
import { isUnbuilt, type SessionRecord } from "../base/model/record.ts";
import type { RemovalReason } from "../base/model/session.ts";
import { plural } from "../base/model/text.ts";
import type { PruneAction, PruneOptions } from "../base/model/upkeep.ts";
import { removeTree, statOf } from "../base/system/files.ts";
import { isLocked } from "../base/system/lock.ts";
import { requireHuman } from "../core/context/caller.ts";
import { startChore } from "../core/context/chores.ts";
import { type Context, requireRepository, warnOf } from "../core/context/context.ts";
import { toSession } from "../core/context/describe.ts";
import { withSessionLock } from "../core/context/locks.ts";
import { newOperation } from "../core/store/history.ts";
import {
  claimFile,
  HISTORY_REFS,
  lockFile,
  RESCUED_REFS,
  sessionRefs,
  trashFolder,
  trashRef,
} from "../core/store/layout.ts";
import { readLink } from "../core/store/links.ts";
import { sandboxFolder } from "../core/store/outside.ts";
import { findRecord, scanRecords } from "../core/store/records.ts";
import {
  discard,
  expiryOf,
  readTrashEntry,
  scanTrash,
  TRASH_LIFE_MS,
  type TrashEntry,
  trashParts,
} from "../core/store/trash.ts";
import { runnerOf } from "../runners/runner-of.ts";
import { summarizeInspection } from "../session/changes/summary.ts";
import { removeSession } from "../session/manage/remove/remove.ts";
import { dropUnusedSpares } from "../session/provision/pool/pool.ts";
import { isWorktreePresent, lookAt } from "../session/worktree/inspect.ts";
import type { Inspection } from "../session/worktree/inspection.ts";

const ARCHIVE_AFTER_MS = 30 * DAY_MS;

/** Why the sweep removes a session. */
interface Grounds {
  reason: RemovalReason;
  why: string;
  inspection?: Inspection;
}

export function prune(context: Context, options: PruneOptions): Promise<PruneAction[]> {
  requireHuman(context, "prune");
  return sweep(context, options);
}

export async function sweep(context: Context, { dryRun = false, olderThanMs }: PruneOptions): Promise<PruneAction[]> {
  const { layout, repository } = context;
  const { records, problems } = scanRecords(layout);
  for (const problem of problems.values()) warnOf(context, problem);
  const cause = newOperation("prune");
  const actions: PruneAction[] = [];
  for (const found of records) {
    if (await isLive(context, found)) continue;
    const { id } = found;
    try {
      await withSessionLock(context, id, async () => {
        const record = findRecord(layout, id)?.record;
        const grounds =
          record && !(await isLive(context, record)) ? await judge(context, record, olderThanMs ?? 0) : null;
        // A run may have been queued while the session was inspected. It waits for this lock.
        if (!record || !grounds || (await isLive(context, record))) return;
        if (!dryRun) await removeSession(context, record, { ...grounds, cause });
        actions.push({ id, action: grounds.reason === "archived" ? "archived" : "removed", reason: grounds.why });
      });
    } catch (error) {
      actions.push({ id, action: "kept", reason: toHarnessError(error).message });
    }
  }
  if (repository === null) return actions;
  actions.push(...(await expire(context, repository, dryRun)));
  const spares = await dropUnusedSpares(context, dryRun, !olderThanMs);
  if (spares > 0) actions.push({ id: null, action: "removed", reason: plural(spares, "spare checkout") });
  if (!dryRun && statOf(layout.home)) startChore(context, "tidy");
  return actions;
}

async function isLive(context: Context, record: SessionRecord): Promise<boolean> {
  const { layout } = context;
  return (
    isUnbuilt(record) ||
    // However unchanged it is, its task has yet to be done.
    ["working", "waiting", "queued", "paused"].includes(toSession(layout, record).state) ||
    isLocked(claimFile(layout, record.id)) ||
    (await runnerOf(record).isAlive(context, record.id))
  );
}

/** Someone may be working in the worktree by hand, which leaves no mark in the record. */
function lastUsed({ record, checkout, snapshot }: Inspection): number {
  const files = [...snapshot.status.changed, ...snapshot.status.untracked].map((path) =>
    rawLocation(checkout.workTree, path),
  );
  const stamps = [join(checkout.gitDir, "logs/HEAD"), ...files].map((file) => statOf(file)?.mtimeMs ?? 0);
  return stamps.reduce((latest, stamp) => Math.max(latest, stamp), Date.parse(record.updatedAt));
}

async function judge(context: Context, record: SessionRecord, minimumIdleMs: number): Promise<Grounds | null> {
  const { repository } = context;
  if (now() - Date.parse(record.updatedAt) < minimumIdleMs) return null;
  if (!repository || !record.isWorktree) return { reason: "unchanged", why: "it ran in place, and has ended" };
  if (record.worktreeRemoved) return { reason: "unchanged", why: "it changed nothing" };
  if (!isWorktreePresent(sessionCheckout(repository, record)))
    return { reason: "archived", why: "its worktree has gone" };
  const [inspection, target] = await Promise.all([lookAt(context, record), readHead(repository)]);
  const idleMs = now() - lastUsed(inspection);
  if (target === null || (minimumIdleMs > 0 && idleMs < minimumIdleMs)) return null;
  const { merge, unconfirmed } = await summarizeInspection(context, inspection, target);
  if (merge === "unchanged") return { reason: "unchanged", why: "it changed nothing", inspection };
  if (merge === "integrated" && !unconfirmed)
    return { reason: "integrated", why: "all its work is integrated", inspection };
  return idleMs < ARCHIVE_AFTER_MS
    ? null
    : { reason: "archived", why: `it has been idle for ${Math.floor(idleMs / DAY_MS)} days`, inspection };
}

/** For good. Call holding the session's lock. */
export async function eraseFromTrash(context: Context, entry: TrashEntry): Promise<void> {
  const { layout } = context;
  const { id } = entry.record;
  const repository = requireRepository(context);
  await deleteRefs(repository, [trashRef(id), sessionRefs(id)]);
  const kept = [trashParts(layout, entry).files, sandboxFolder(layout, id), largeFilesFolder(repository, id)];
  for (const folder of [...kept, trashFolder(layout, id)]) discard(layout, folder);
}

export async function expire(context: Context, repository: Repository, dryRun: boolean): Promise<PruneAction[]> {
  const { layout } = context;
  const isDue = (entry: TrashEntry | null): entry is TrashEntry =>
    entry !== null &&
    (expiryOf(entry.removal)?.getTime() ?? Number.POSITIVE_INFINITY) < now() &&
    findRecord(layout, entry.record.id) === null;
  const due = scanTrash(layout)
    .filter(isDue)
    .map(({ record }) => record.id);
  for (const id of dryRun ? [] : due) {
    await withSessionLock(context, id, async () => {
      const entry = readTrashEntry(layout, id);
      if (!isDue(entry)) return;
      if (readLink(layout, id)) await (await import("../runners/far/release.ts")).forgetFarSide(context, id);
      await eraseFromTrash(context, entry);
      for (const lock of [claimFile(layout, id), lockFile(layout, id)]) removeTree(lock);
    });
  }
  const dated = [...(await listRefs(repository, [RESCUED_REFS, HISTORY_REFS])).keys()];
  const old = dated.filter((ref) => Number.parseInt(basename(ref), 10) + TRASH_LIFE_MS < now());
  if (!dryRun && old.length > 0) await deleteRefs(repository, old);
  return due.map((id) => ({ id, action: "expired", reason: "it was removed more than 30 days ago" }));
}
