import { chmodSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { updateRefs } from "../../../base/git/refs.ts";
import { type Repository, worktreeGitDir } from "../../../base/git/repository.ts";
import { checkedOutBranches, isLinked, lockReason, registeredPath } from "../../../base/git/worktrees.ts";
import { timestamp } from "../../../base/model/clock.ts";
import { HarnessError, hint, toHarnessError } from "../../../base/model/error.ts";
import { isWithin } from "../../../base/model/path.ts";
import { isUnbuilt, type SessionRecord } from "../../../base/model/record.ts";
import { handleOf, type RemovalReason } from "../../../base/model/session.ts";
import { shellWord } from "../../../base/model/text.ts";
import { exists, moveFile, moveIfPresent, removeIfEmpty, removeTree, statOf } from "../../../base/system/files.ts";
import { startChore } from "../../../core/context/chores.ts";
import { type Context, requireRepository, warnOf } from "../../../core/context/context.ts";
import { beginJournal, withRepositoryLock } from "../../../core/context/locks.ts";
import { clearSurroundings } from "../../../core/context/surroundings.ts";
import { appendEvent } from "../../../core/store/events.ts";
import { logStep } from "../../../core/store/history.ts";
import { closeJournal, type SessionIntent } from "../../../core/store/journal.ts";
import { eventsFile, recordFile, stateFolder, trashFolder } from "../../../core/store/layout.ts";
import { updateLink } from "../../../core/store/links.ts";
import { updateRecord, withRecordsLock } from "../../../core/store/records.ts";
import { isShortOfSpace, releaseReserve } from "../../../core/store/reserve.ts";
import type { Cause } from "../../../core/store/step.ts";
import { readTrashEntry, type TrashEntry, trashParts, writeTrashEntry } from "../../../core/store/trash.ts";
import { runnerOf } from "../../../runners/runner-of.ts";
import { listSessionBranches } from "../../worktree/inspect.ts";
import type { Inspection } from "../../worktree/inspection.ts";
import { holdForLater } from "./late-snapshot.ts";
import { saveForTrash } from "./save.ts";
import { tearDown } from "./teardown.ts";

export interface RemovalRequest {
  reason: RemovalReason;
  /** Leave the session listed, as `no-changes`. */
  keepRecord?: boolean;
  /** The operation under which the history is to show it. */
  cause?: Cause;
  /** Saves looking at the worktree again. Nothing may have run in the session since it was made. */
  inspection?: Inspection;
  /** The caller empties the trash itself, so no chore is started for that. */
  skipTidy?: boolean;
}

/** The one way that a session is removed. Call under its lock. Everything is renamed into the trash, not deleted. */
export async function removeSession(
  context: Context,
  record: SessionRecord,
  request: RemovalRequest,
): Promise<TrashEntry> {
  const { layout } = context;
  const { id } = record;
  const { reason } = request;
  await runnerOf(record).stop(context, id);
  const time = timestamp();
  if (!record.isWorktree) {
    for (const path of [stateFolder(layout, id), eventsFile(layout, id), recordFile(layout, id)]) removeTree(path);
    return { record, removal: { reason, time, snapshot: null, branches: {}, filesElsewhere: null, compacted: true } };
  }
  if (isShortOfSpace(layout)) releaseReserve(layout);
  const earlier = record.worktreeRemoved ? readTrashEntry(layout, id) : null;
  if (!earlier) verifyOwnership(context, requireRepository(context), record);
  if (runnerOf(record).hasMirror && !earlier && !exists(record.path))
    await updateLink(layout, id, { agreed: null, receiving: null });
  const toreDown = !earlier && !isUnbuilt(record) && (await tearDown(context, record));
  const intent = {
    kind: "remove",
    id,
    keepRecord: request.keepRecord ?? false,
    cause: request.cause,
  } as const;
  const marked = beginJournal(context, id, intent);
  const inspection = toreDown ? undefined : request.inspection;
  const mayWait = !earlier && !isUnbuilt(record) && !inspection && reason === "deleted";
  const held = mayWait ? await holdForLater(marked, record) : null;
  const saved = earlier?.removal ?? held ?? (await saveForTrash(marked, record, inspection));
  const entry = {
    record: { ...record, worktreeRemoved: false },
    removal: { ...saved, reason, time },
  };
  writeTrashEntry(layout, entry);
  await finishRemoval(marked, entry, intent);
  closeJournal(layout, id);
  if (!earlier && !request.skipTidy) startChore(context, "tidy");
  return entry;
}

/** Only a folder that gz-ia made, and that git still has down as this session's, is ever moved. */
function verifyOwnership({ layout }: Context, repository: Repository, record: SessionRecord): void {
  const gitDir = worktreeGitDir(repository, record.id);
  const registered = registeredPath(gitDir);
  const stats = statOf(record.path);
  // In a copy of the repository, git still names the original's worktree.
  const movedAway =
    registered !== null &&
    registered !== record.path &&
    stats === null &&
    isLinked({ ...repository, gitDir, workTree: registered });
  const isOurs =
    basename(record.path) === record.id && !isWithin(record.path, layout.base) && stats?.isDirectory() !== false;
  if (movedAway || !isOurs) {
    throw new HarnessError(
      "refused",
      `${record.path} is no longer the worktree that gz-ia made for ${handleOf(record)}.`,
      [
        movedAway
          ? hint("Move it back first", ["git", "worktree", "move", registered, record.path])
          : hint("Nothing was removed. See what is there", ["git", "worktree", "list"]),
      ],
    );
  }
  const lock = lockReason(gitDir);
  if (lock !== null && !lock.startsWith("gz-ia:")) {
    throw new HarnessError(
      "refused",
      `Someone else has locked the worktree of ${handleOf(record)}${lock && `: ${lock}`}.`,
      [hint("If it is safe to", ["git", "worktree", "unlock", record.path])],
    );
  }
}

/** Safe to repeat from any point. */
export async function finishRemoval(
  context: Context,
  entry: TrashEntry,
  { keepRecord, cause }: SessionIntent & { kind: "remove" },
): Promise<void> {
  const { layout } = context;
  const repository = requireRepository(context);
  const { id, path } = entry.record;
  const parts = trashParts(layout, entry);
  await withRepositoryLock(context, async () => {
    if (!exists(parts.files)) moveFiles(context, entry, parts.files);
    if (!exists(parts.gitDir)) moveIfPresent(worktreeGitDir(repository, id), parts.gitDir);
    clearSurroundings(context, path);
    removeIfEmpty(join(repository.commonDir, "worktrees"));
    await deleteBranches(context, repository, entry);
  });
  await runnerOf(entry.record).free(context, id);
  appendEvent(layout, id, { type: "removed", reason: entry.removal.reason });
  if (keepRecord) await updateRecord(layout, id, { worktreeRemoved: true });
  else {
    await withRecordsLock(layout, () => {
      moveIfPresent(stateFolder(layout, id), parts.state);
      moveFile(eventsFile(layout, id), parts.events);
      removeTree(recordFile(layout, id));
    });
  }
  if (cause === undefined) return;
  await logStep(layout, cause, entry.record, {
    type: "session",
    before: { place: "worktree", files: entry.removal.snapshot },
    after: { place: "trash", reason: entry.removal.reason, listed: keepRecord },
  });
}

/** If the folder cannot be moved, nothing else has been, so the removal is called off. */
function moveFiles({ layout }: Context, { record }: TrashEntry, destination: string): void {
  try {
    // A folder that its owner may not write cannot be renamed into another.
    const mode = statOf(record.path)?.mode ?? 0o700;
    if ((mode & 0o700) !== 0o700) chmodSync(record.path, mode | 0o700);
    moveIfPresent(record.path, destination);
  } catch (error) {
    removeTree(trashFolder(layout, record.id));
    closeJournal(layout, record.id);
    throw new HarnessError("failed", `The worktree could not be moved to the trash: ${toHarnessError(error).message}`, [
      `Nothing was removed. Check the permissions of ${shellWord(dirname(record.path))}, then run the command again.`,
    ]);
  }
}

/** A branch that has moved since it was saved, or that another checkout is on, stays. */
async function deleteBranches(
  context: Context,
  repository: Repository,
  { record, removal }: TrashEntry,
): Promise<void> {
  const [branches, checkedOut] = await Promise.all([
    listSessionBranches(repository, record.id),
    checkedOutBranches(repository),
  ]);
  const deletable = [...branches].filter(([ref, tip]) => {
    const inUse = checkedOut.has(ref) || removal.branches[ref] !== tip;
    if (inUse) warnOf(context, { message: `${ref.replace("refs/heads/", "")} is in use elsewhere, so it stays.` });
    return !inUse;
  });
  await updateRefs(
    repository,
    deletable.map(([ref, from]) => ({ ref, to: null, from })),
    "remove session",
  );
}
