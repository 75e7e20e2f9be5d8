import { removeTree, statOf } from "../../../base/system/files.ts";
import { isLocked, withLock } from "../../../base/system/lock.ts";
import { isDoingChores } from "../../../core/context/chores.ts";
import { type Context, requireRepository } from "../../../core/context/context.ts";
import { withSessionLock } from "../../../core/context/locks.ts";
import { type Layout, lockFile, stateFolder } from "../../../core/store/layout.ts";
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
import { firstCheckoutFolder, readFirstCheckout } from "../../provision/pool/first-checkout.ts";
import { recycle } from "../../provision/pool/pool.ts";
import { canRecycleIn, salvage } from "../../provision/pool/recycle.ts";
import { listSpares } from "../../provision/pool/shelf.ts";
import { compact, dispensableFiles, dropCaches } from "./compact.ts";
import { trashedCheckout } from "./ignored.ts";
import { takeDueSnapshot } from "./late-snapshot.ts";

export const isUntidy = ({ removal }: TrashEntry): boolean => !removal.compacted;

export const isBeingTidied = (layout: Layout): boolean => isDoingChores(layout) || isLocked(lockFile(layout, "tidy"));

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
