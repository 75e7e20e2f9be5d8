import type { Stats } from "node:fs";
import { join } from "node:path";
import { filesOf } from "../../../base/git/commits.ts";
import { pathChangesBetween } from "../../../base/git/diff.ts";
import { filteredFiles, reproducibleFiles } from "../../../base/git/index-file.ts";
import { fromRaw, type RawPath, rawLocation } from "../../../base/git/run.ts";
import { ignoredPaths } from "../../../base/git/status.ts";
import { exists, removeTree, statOf } from "../../../base/system/files.ts";
import { isLocked, withLock } from "../../../base/system/lock.ts";
import { foldersHolding, moveParts, wantedParts } from "../../../base/system/parts.ts";
import { isDoingChores } from "../../../core/context/chores.ts";
import { type Context, requireRepository } from "../../../core/context/context.ts";
import { withSessionLock } from "../../../core/context/locks.ts";
import { type Layout, lockFile, stateFolder, trashFolder } from "../../../core/store/layout.ts";
import { isDiskFull } from "../../../core/store/reserve.ts";
import {
  discard,
  listGarbage,
  readTrashEntry,
  scanTrash,
  type TrashEntry,
  trashParts,
  writeTrashEntry,
} from "../../../core/store/trash.ts";
import { kindOf } from "../../provision/builds/find.ts";
import { hasRoomFor } from "../../provision/copy.ts";
import { firstCheckoutFolder, readFirstCheckout } from "../../provision/pool/first-checkout.ts";
import { recycle } from "../../provision/pool/pool.ts";
import { canRecycleIn, salvage } from "../../provision/pool/recycle.ts";
import { listSpares } from "../../provision/pool/shelf.ts";
import { isCache } from "../../worktree/ignored-files.ts";
import { isUntouchedSince, trashedCheckout } from "./ignored.ts";
import { takeDueSnapshot } from "./late-snapshot.ts";

export const isUntidy = ({ removal }: TrashEntry): boolean => !removal.compacted;

export const isBeingTidied = (layout: Layout): boolean => isDoingChores(layout) || isLocked(lockFile(layout, "tidy"));

/** The tracked files that `restore` can write again exactly. Those that the session changed are not among them. */
async function dispensableFiles(context: Context, entry: TrashEntry): Promise<Set<string>> {
  const { record, removal } = entry;
  const repository = requireRepository(context);
  const trashed = trashedCheckout(repository, context.layout, entry);
  if (!exists(trashed.workTree) || removal.snapshot === null || record.baseCommit === null) return new Set();
  const [changes, saved, reproducible, filtered] = await Promise.all([
    pathChangesBetween(repository, record.baseCommit, removal.snapshot),
    filesOf(repository, removal.snapshot),
    reproducibleFiles(trashed),
    filteredFiles(trashed),
  ]);
  const unchanged = new Set(saved);
  for (const { path } of changes) unchanged.delete(path);
  // A filter may keep part of an edit from git, as nbstripout does a notebook's results.
  for (const path of filtered) {
    if (Math.floor(statOf(rawLocation(trashed.workTree, path))?.ctimeMs ?? 0) > record.provisionedAt)
      unchanged.delete(path);
  }
  return new Set(reproducible.filter((path) => unchanged.has(path)));
}

/** Discards ignored caches, and what was copied from the base and can be again. */
async function dropCaches(context: Context, entry: TrashEntry): Promise<void> {
  const { record } = entry;
  const { files } = trashParts(context.layout, entry);
  for (const path of (await ignoredPaths(trashedCheckout(requireRepository(context), context.layout, entry))).map(
    fromRaw,
  )) {
    if (isCache(files, path)) discard(context.layout, join(files, path));
  }
  // Where the agent has put a link in place of a folder, the path leads to someone else's files.
  for (const path of record.provisioned.filter((name) => hasRoomFor(files, name)).map((name) => join(files, name))) {
    if (kindOf(path) || isUntouchedSince(path, record.provisionedAt)) discard(context.layout, path);
  }
}

/** Takes out of a trashed worktree the tracked files that `restore` can write again. */
async function compact(context: Context, entry: TrashEntry, known?: Set<string>): Promise<void> {
  const { files } = trashParts(context.layout, entry);
  const dispensable = known ?? (await dispensableFiles(context, entry));
  if (dispensable.size === 0) return;
  const folders = foldersHolding(dispensable);
  // Git gives back no mode but the usual ones, so a file stays if it or one of its folders has another.
  const usual = [0o666, 0o777].map((mode) => mode & ~process.umask());
  const isUsual = (stats: Stats): boolean => stats.isSymbolicLink() || usual.includes(stats.mode & 0o777);
  const parts = wantedParts(files, {
    enters: (path, stats) => folders.has(path) && isUsual(stats),
    takes: (path, stats) => stats.isDirectory() || (dispensable.has(path) && isUsual(stats)),
  });
  if (entry.removal.filesElsewhere !== null) {
    for (const path of parts) removeTree(rawLocation(files, path as RawPath));
    return;
  }
  // They are gathered in the entry's own folder, since another process may be emptying the garbage.
  const gathered = join(trashFolder(context.layout, entry.record.id), "spent");
  discard(context.layout, gathered);
  try {
    moveParts(files, parts, gathered);
  } finally {
    discard(context.layout, gathered);
  }
}

/** Each step takes the session's lock anew and only renames, so that a `restore` never waits for long. */
function withEntry<T>(context: Context, id: string, step: (entry: TrashEntry) => Promise<T>): Promise<T | null> {
  return withSessionLock(context, id, async () => {
    const entry = readTrashEntry(context.layout, id);
    return entry && isUntidy(entry) ? step(entry) : null;
  });
}

function eraseGarbage(layout: Layout): void {
  for (const folder of listGarbage(layout)) removeTree(folder);
}

/** On a full disk, all that can go without a snapshot makes room for it. */
async function saveFiles(context: Context, id: string): Promise<void> {
  const { layout } = context;
  const save = (): Promise<unknown> => withEntry(context, id, (entry) => takeDueSnapshot(context, entry));
  try {
    await save();
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    for (const { folder } of listSpares(layout)) discard(layout, folder);
    await withEntry(context, id, (entry) => dropCaches(context, entry));
    eraseGarbage(layout);
    await save();
  }
}

async function offerToPool(context: Context, offered: TrashEntry): Promise<void> {
  const { layout } = context;
  const { state, files } = trashParts(layout, offered);
  // A session that stays listed keeps its state folder.
  const first = readFirstCheckout(state) ?? readFirstCheckout(stateFolder(layout, offered.record.id));
  if (first === null || statOf(files)?.dev !== statOf(layout.home)?.dev || !canRecycleIn(layout.home)) return;
  await recycle(context, first, async (draft) => {
    const isFilled = await withEntry(context, offered.record.id, async (entry) => {
      const trashed = trashedCheckout(requireRepository(context), layout, entry);
      const dispensable = await dispensableFiles(context, entry);
      const isSound = await salvage({ trashed, first, dispensable }, draft);
      await finishEntry(context, entry, dispensable);
      return isSound;
    });
    return isFilled === true;
  });
}

async function finishEntry(context: Context, entry: TrashEntry, dispensable?: Set<string>): Promise<void> {
  const { layout } = context;
  if (entry.removal.snapshotDueAt !== undefined) return;
  // One that cannot be compacted just keeps all its files.
  await compact(context, entry, dispensable).catch(() => {});
  for (const state of [trashParts(layout, entry).state, stateFolder(layout, entry.record.id)])
    removeTree(firstCheckoutFolder(state));
  writeTrashEntry(layout, { ...entry, removal: { ...entry.removal, compacted: true } });
}

/** Takes the snapshots that are due, gives the pool what it can use, and sets aside what else can be made again. */
export function tidyTrash(context: Context): Promise<void> {
  return withLock(lockFile(context.layout, "snapshot"), () => tidyEntries(context));
}

async function tidyEntries(context: Context): Promise<void> {
  const untidy = (): TrashEntry[] => scanTrash(context.layout).filter(isUntidy);
  // A snapshot that fails stays due, and its files stay as they are.
  for (const { record } of untidy().filter(({ removal }) => removal.snapshotDueAt))
    await saveFiles(context, record.id).catch(() => {});
  for (const entry of untidy().filter(({ removal }) => !removal.snapshotDueAt)) {
    // Caches go first, while the ignore files are still there.
    await withEntry(context, entry.record.id, async (current) => {
      if (current.removal.snapshot !== null) await dropCaches(context, current);
    }).catch(() => {});
    await offerToPool(context, entry).catch(() => {});
    await withEntry(context, entry.record.id, (current) => finishEntry(context, current));
  }
}

/** Gives back the disk space of what was removed. */
export function tidy(context: Context): Promise<void> {
  const { layout } = context;
  return withLock(lockFile(layout, "tidy"), () => tidyTrash(context).finally(() => eraseGarbage(layout)));
}
