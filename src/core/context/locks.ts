import { withLock } from "../../base/system/lock.ts";
import { type Intent, readJournal, writeJournal } from "../store/journal.ts";
import { lockFile } from "../store/layout.ts";
import type { Context } from "./context.ts";

// Locks are taken in this order: undo, base, session (a parent before its child), repository, records.

export const baseLockName = ({ layout }: Context): string => `base-${encodeURIComponent(layout.baseGitDir)}`;

export const undoLockName = ({ layout }: Context): string => `undo-${encodeURIComponent(layout.baseGitDir)}`;

/** Whoever takes a journalled lock first finishes or rolls back what a dead holder left. */
function withJournalledLock<T>(context: Context, name: string, holder: string, work: () => Promise<T>): Promise<T> {
  return withLock(
    lockFile(context.layout, name),
    async () => {
      if (readJournal(context.layout, name)) await context.services.recoverEntry(context, name);
      return work();
    },
    () => context.notify({ level: "info", message: `Waiting for ${holder} to finish.` }),
  );
}

/** Held while the developer's checkout is being moved. */
export function withBaseLock<T>(context: Context, work: () => Promise<T>): Promise<T> {
  return withJournalledLock(context, baseLockName(context), "another get or undo", work);
}

/** Held around the base lock during an undo, whose journal entry outlasts those of its single changes. */
export function withUndoLock<T>(context: Context, work: () => Promise<T>): Promise<T> {
  return withJournalledLock(context, undoLockName(context), "another undo", () => withBaseLock(context, work));
}

export function withSessionLock<T>(context: Context, id: string, work: () => Promise<T>): Promise<T> {
  return withJournalledLock(context, id, `another command on session ${id}`, work);
}

/** Held for the short steps that all sessions share: names, ports, and git's list of worktrees. */
export function withRepositoryLock<T>(context: Context, work: () => Promise<T> | T): Promise<T> {
  return withLock(lockFile(context.layout, "repository"), work);
}

/** Journals a change. Processes started through the context that this gives can be found by its recovery. */
export function beginJournal(context: Context, lock: string, intent: Intent): Context {
  const GZ_IA_OPERATION = writeJournal(context.layout, lock, intent);
  const { repository } = context;
  return { ...context, repository: repository && { ...repository, env: { ...repository.env, GZ_IA_OPERATION } } };
}
