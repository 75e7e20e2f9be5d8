import { join } from "node:path";
import { clearAbandonedLocks } from "../../base/git/lock-files.ts";
import { branchRef } from "../../base/model/session.ts";
import { stopFamily } from "../../base/system/stop.ts";
import { startChore } from "../../core/context/chores.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { closeJournal, readJournal } from "../../core/store/journal.ts";
import { heldRef, sessionRefs, trashRef } from "../../core/store/layout.ts";
import { findRecord } from "../../core/store/records.ts";
import { readTrashEntry } from "../../core/store/trash.ts";
import { recoverBaseMove } from "../../land/integrate/move-base.ts";
import { recoverBranchMove } from "../../land/integrate/move-branch.ts";
import { rollBackCreation } from "../../session/manage/create/roll-back.ts";
import { finishRemoval } from "../../session/manage/remove/remove.ts";
import { finishRestore } from "../../session/manage/remove/restore.ts";
import { recoverRewrite } from "../../session/worktree/rewrite.ts";

/** Call holding the lock that the entry is named after. A creation is rolled back; a removal or restore is finished. */
export async function recoverEntry(context: Context, lock: string): Promise<void> {
  const { layout } = context;
  const entry = readJournal(layout, lock);
  if (entry === null) return;
  // Git commands that the dead process had started may still be running.
  await stopFamily({ variable: "GZ_IA_OPERATION", value: entry.key, roots: [] });
  if (entry.kind === "move-base") return recoverBaseMove(context, entry);
  if (entry.kind === "move-branch") return recoverBranchMove(context, entry);
  if (entry.kind === "undo") return (await import("../../land/history/reverse.ts")).recoverUndo(context, entry);
  const refs = [
    "packed-refs",
    "reftable/tables.list",
    branchRef(entry.id),
    trashRef(entry.id),
    heldRef(entry.id),
    `${sessionRefs(entry.id)}/read`,
  ];
  await clearAbandonedLocks(
    refs.map((name) => join(requireRepository(context).commonDir, name)),
    entry.began,
  );
  if (entry.kind === "rewrite") return recoverRewrite(context, entry);
  const trashed = entry.kind === "create" ? null : readTrashEntry(layout, entry.id);
  if (entry.kind === "create" && !findRecord(layout, entry.id)?.record.start) await rollBackCreation(context, entry);
  if (entry.kind === "remove" && trashed) await finishRemoval(context, trashed, entry);
  if (entry.kind === "restore" && trashed) await finishRestore(context, trashed, entry);
  closeJournal(layout, lock);
  if (trashed?.removal.snapshotDueAt) startChore(context, "tidy");
}
