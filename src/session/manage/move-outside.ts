import { cpSync, realpathSync, renameSync } from "node:fs";
import { join } from "node:path";
import { sessionCheckout } from "../../base/git/repository.ts";
import { setRegisteredPath } from "../../base/git/worktrees.ts";
import { errnoOf } from "../../base/model/error.ts";
import { isWithin } from "../../base/model/path.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { exists, makeFolder, removeTree, writeAtomically } from "../../base/system/files.ts";
import { loadConfig } from "../../core/config/load.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { withRepositoryLock, withSessionLock } from "../../core/context/locks.ts";
import { clearSurroundings } from "../../core/context/surroundings.ts";
import { formerPathFile } from "../../core/store/layout.ts";
import { outsideFolder } from "../../core/store/outside.ts";
import { updateRecord } from "../../core/store/records.ts";
import { discard, readTrashEntry } from "../../core/store/trash.ts";
import { restoreLocked } from "./remove/restore.ts";

/** On another file system it makes a copy, and leaves the original for the caller to discard. */
function moveOrCopy(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (errnoOf(error) !== "EXDEV") throw error;
    removeTree(to);
    cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  }
}

/** Takes a session that is about to enter the sandbox out of the developer's checkout, unless `worktrees` puts it there. */
export async function moveOutside(context: Context, record: SessionRecord): Promise<void> {
  const { layout, env } = context;
  const { id, path: from } = record;
  if (!isWithin(layout.base, from) || (await loadConfig(layout, env)).values.sandboxedWorktrees !== null) return;
  await withSessionLock(context, id, async () => {
    if (readTrashEntry(layout, id) !== null) await restoreLocked(context, id);
    await withRepositoryLock(context, async () => {
      const folder = join(outsideFolder(layout, env), "worktrees");
      makeFolder(folder);
      const path = join(realpathSync(folder), id);
      if (exists(from)) {
        writeAtomically(formerPathFile(layout, id), from);
        // First, so that git knows where the files are if this process is killed before the record does.
        setRegisteredPath(sessionCheckout(requireRepository(context), record).gitDir, path);
        moveOrCopy(from, path);
      }
      // Clients tie a conversation to its folder, and would not find it, or would go on working at the old path.
      await updateRecord(layout, id, { path, conversationId: null });
      discard(layout, from);
      clearSurroundings(context, from);
      const recap = record.conversationId === null ? "" : "\nIts agent starts a new conversation there.";
      context.notify({ level: "info", message: `The worktree is now outside your checkout, at ${path}${recap}` });
    });
  });
}
