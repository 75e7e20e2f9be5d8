import { dirname, join } from "node:path";
import * as v from "valibot";
import {
  indexOf,
  missingFiles,
  refreshIndex,
  resetIndex,
  withScratchIndex,
  writeFiles,
} from "../../../base/git/index-file.ts";
import { updateRefs } from "../../../base/git/refs.ts";
import { sessionCheckout } from "../../../base/git/repository.ts";
import { type Checkout, type RawPath, rawLocation } from "../../../base/git/run.ts";
import { setLockReason } from "../../../base/git/worktrees.ts";
import { timestamp } from "../../../base/model/clock.ts";
import { errnoOf, HarnessError, hint, toHarnessError } from "../../../base/model/error.ts";
import { isUnbuilt, type SessionRecord } from "../../../base/model/record.ts";
import { handleOf, type Session } from "../../../base/model/session.ts";
import {
  exists,
  makeFolder,
  moveFile,
  moveIfPresent,
  removeIfEmpty,
  removeTree,
  statOf,
  writeJson,
} from "../../../base/system/files.ts";
import { loadConfig } from "../../../core/config/load.ts";
import { requireMayChange } from "../../../core/context/caller.ts";
import { startChore } from "../../../core/context/chores.ts";
import { type Context, requireRepository, warnOf } from "../../../core/context/context.ts";
import { toSession } from "../../../core/context/describe.ts";
import { ensureGuard } from "../../../core/context/guard.ts";
import { beginJournal, withRepositoryLock, withSessionLock } from "../../../core/context/locks.ts";
import { lookUpSession, pickSession } from "../../../core/context/lookup.ts";
import { appendEvent } from "../../../core/store/events.ts";
import { logStep, newOperation } from "../../../core/store/history.ts";
import { closeJournal, type SessionIntent } from "../../../core/store/journal.ts";
import { eventsFile, heldRef, stateFolder, trashFolder, trashRef } from "../../../core/store/layout.ts";
import {
  findRecord,
  portsInUse,
  readRecord,
  scanRecords,
  updateRecord,
  writeRecord,
} from "../../../core/store/records.ts";
import { readStateFile } from "../../../core/store/state-file.ts";
import type { Cause } from "../../../core/store/step.ts";
import { discard, readTrashEntry, scanTrash, type TrashEntry, trashParts } from "../../../core/store/trash.ts";
import { runnerOf } from "../../../runners/runner-of.ts";
import { allocatePorts } from "../../provision/ports.ts";
import { provisionWorktree } from "../../provision/provision.ts";
import { isWorktreePresent, listSessionBranches } from "../../worktree/inspect.ts";
import { takeDueSnapshot } from "./late-snapshot.ts";
import { removeSession } from "./remove.ts";

export async function restoreSession(context: Context, handle: string): Promise<Session> {
  const { layout } = context;
  const trashed = scanTrash(layout).map(({ record }) => record);
  const listed = lookUpSession(context, handle);
  const hasLostFiles =
    listed?.isWorktree && !isUnbuilt(listed) && !isWorktreePresent(sessionCheckout(requireRepository(context), listed));
  const record = (hasLostFiles ? listed : null) ?? pickSession(trashed, handle) ?? listed;
  if (record === null) {
    throw new HarnessError("not-found", `There is no deleted session "${handle}".`, [
      hint("See what can be restored", ["gz-ia", "list", "--deleted"]),
    ]);
  }
  requireMayChange(context, record);
  const cause = newOperation("restore");
  const restored = await withSessionLock(context, record.id, async () => {
    const whole = await restoreLocked(context, record.id, cause);
    // Work that came from its runner after the delete is not in the trash.
    const runner = runnerOf(whole);
    if (runner.hasMirror) await runner.bringBack(context, whole);
    return whole;
  });
  return toSession(layout, restored);
}

/** Call under the session's lock. A session that is whole already is left as it is. */
export async function restoreLocked(context: Context, id: string, cause?: Cause): Promise<SessionRecord> {
  const { layout } = context;
  let entry = readTrashEntry(layout, id);
  if (entry === null) {
    const record = readRecord(layout, id);
    if (
      !record.isWorktree ||
      isUnbuilt(record) ||
      isWorktreePresent(sessionCheckout(requireRepository(context), record))
    ) {
      context.notify({ level: "info", message: `Session ${handleOf(record)} is not deleted.` });
      return record;
    }
    // Its worktree is lost. Move what is left of it to the trash, and restore it from there.
    entry = await removeSession(context, record, { reason: "archived" });
  }
  if (exists(entry.record.path) && !removeIfEmpty(entry.record.path)) {
    throw new HarnessError("refused", `Something else is now at ${entry.record.path}.`, [
      hint("Move it away, then restore again", ["mv", entry.record.path, `${entry.record.path}.other`]),
    ]);
  }
  // The history tells by the snapshot whether the session has been worked in since. The files come back without one too.
  const unsaved = entry;
  entry = await takeDueSnapshot(context, unsaved).catch(() => readTrashEntry(layout, id) ?? unsaved);
  const intent = {
    kind: "restore",
    id,
    cause,
    wasListed: findRecord(layout, id)?.record.worktreeRemoved === true,
  } as const;
  await finishRestore(beginJournal(context, id, intent), entry, intent);
  closeJournal(layout, id);
  startChore(context, "tidy");
  return isUnbuilt(entry.record) || runnerOf(entry.record).hasMirror
    ? readRecord(layout, id)
    : provisionAgain(context, readRecord(layout, id));
}

/** Safe to repeat from any point. The worktree is made whole in the trash, and only then appears. */
export async function finishRestore(
  context: Context,
  entry: TrashEntry,
  { cause, wasListed = false }: SessionIntent & { kind: "restore" },
): Promise<void> {
  const { layout } = context;
  const repository = requireRepository(context);
  const { record, removal } = entry;
  const { id } = record;
  if (isUnbuilt(record)) await withRepositoryLock(context, () => relist(context, entry));
  else await bringBackWorktree(context, entry);
  appendEvent(layout, id, { type: "restored" });
  // Recovery has nothing to go by once the trash entry is gone, so this comes first.
  if (cause) {
    await logStep(layout, cause, readRecord(layout, id), {
      type: "session",
      before: { place: "trash", reason: removal.reason, listed: wasListed },
      after: { place: "worktree", files: removal.snapshot },
    });
  }
  discard(layout, trashFolder(layout, id));
  await updateRefs(
    repository,
    [trashRef(id), heldRef(id)].map((ref) => ({ ref, to: null })),
    "restore session",
  );
}

async function bringBackWorktree(context: Context, entry: TrashEntry): Promise<void> {
  const { layout } = context;
  const repository = requireRepository(context);
  const { record, removal } = entry;
  const { id } = record;
  const parts = trashParts(layout, entry);
  const checkout = sessionCheckout(repository, record);
  const existing = await listSessionBranches(repository, id);
  const missing = Object.entries(removal.branches).filter(([ref]) => !existing.has(ref));
  await updateRefs(
    repository,
    missing.map(([ref, to]) => ({ ref, to, from: null })),
    "restore session",
  );
  // Locked, or git would prune it for having no files yet.
  if (exists(parts.gitDir)) setLockReason(parts.gitDir, "gz-ia: being restored");
  await withRepositoryLock(context, () => moveIfPresent(parts.gitDir, checkout.gitDir));
  if (!exists(record.path)) {
    context.notify({ level: "progress", message: "Writing the files back" });
    const isWhole = removal.snapshot === null && exists(parts.files);
    if (!isWhole)
      await refill(
        { ...checkout, workTree: parts.files },
        removal.snapshot ?? "HEAD",
        join(trashFolder(layout, id), "refill.json"),
      );
    await withRepositoryLock(context, () => moveIfPresent(parts.files, record.path));
    if (removal.filesElsewhere) removeIfEmpty(dirname(removal.filesElsewhere));
  }
  await withRepositoryLock(context, () => relist(context, entry));
  await ensureGuard(context, record);
  removeTree(`${indexOf(checkout)}.lock`);
  // It only saves time later, and fails in a worktree that cannot be read.
  if (removal.snapshot !== null) await refreshIndex(checkout);
  setLockReason(checkout.gitDir, null);
}

/** Git takes a file for deleted if it may not enter its folder. The trash keeps such a folder whole. */
function isInClosedFolder({ workTree }: Checkout, path: RawPath): boolean {
  try {
    statOf(rawLocation(workTree, path));
    return false;
  } catch (error) {
    return errnoOf(error) === "EACCES";
  }
}

/** Writes the snapshot's files that the trash no longer has. They are listed first, since a crash may tear one. */
async function refill(trashed: Checkout, snapshot: string, listFile: string): Promise<void> {
  makeFolder(trashed.workTree);
  await withScratchIndex(trashed, indexOf(trashed), async (scratch) => {
    await resetIndex(scratch, snapshot);
    const missing = (await missingFiles(scratch)).filter((path) => !isInClosedFolder(trashed, path));
    const paths = [...new Set([...((readStateFile(listFile, v.array(v.string())) ?? []) as RawPath[]), ...missing])];
    writeJson(listFile, paths);
    await writeFiles(scratch, paths);
  });
}

/** Its name and ports may have been taken meanwhile. */
async function relist(context: Context, entry: TrashEntry): Promise<void> {
  const { layout } = context;
  const { id, name, port } = entry.record;
  const parts = trashParts(layout, entry);
  // One that stayed listed as `no-changes` may have been given other permissions, or a sandbox, since.
  const listed = findRecord(layout, id)?.record;
  const taken = portsInUse(layout);
  const nameIsTaken =
    name !== null &&
    scanRecords(layout).records.some((other) => other.id !== id && other.name === name && !other.worktreeRemoved);
  if (nameIsTaken)
    warnOf(context, {
      message: `Another session is now named "${name}", so this one goes by its id, ${id}.`,
    });
  moveFile(parts.events, eventsFile(layout, id));
  if (exists(parts.state)) removeTree(stateFolder(layout, id));
  moveIfPresent(parts.state, stateFolder(layout, id));
  writeRecord(layout, {
    ...(listed ?? entry.record),
    worktreeRemoved: false,
    name: nameIsTaken ? null : name,
    port: !listed && port !== null && taken.includes(port) ? await allocatePorts(taken) : port,
    updatedAt: timestamp(),
  });
}

/** The trash does not keep dependencies, so they are copied from the base again. */
async function provisionAgain(context: Context, record: SessionRecord): Promise<SessionRecord> {
  const { values } = await loadConfig(context.layout, context.env);
  const copied = await provisionWorktree(context, record, values).catch((error) => {
    warnOf(context, toHarnessError(error));
    return [];
  });
  // `provisionedAt` stays, so that a copy which the agent had changed still counts as its own.
  return updateRecord(context.layout, record.id, { provisioned: [...new Set([...record.provisioned, ...copied])] });
}
