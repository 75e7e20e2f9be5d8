// What stands around the sessions' worktrees for as long as there are any.

import { dirname } from "node:path";
import { lockReason, setLockReason } from "../../base/git/worktrees.ts";
import { SESSION_ID } from "../../base/model/session.ts";
import { exists, listFolder, removeIfEmpty } from "../../base/system/files.ts";
import { putUpFences, takeDownFences } from "../guard/git/fences.ts";
import { removeSiblingLinks } from "../guard/siblings.ts";
import { scanRecords } from "../store/records.ts";
import { type Context, requireRepository } from "./context.ts";

const HOLDS_SESSIONS = "it holds gz-ia sessions, which would be erased with it. See them there with: gz-ia list";

export function secureSurroundings(context: Context, worktree: string): void {
  const { gitDir, commonDir } = requireRepository(context);
  putUpFences(dirname(worktree), context.layout.base);
  // `.harness` is ignored, so `git worktree remove` would take a linked base for clean.
  if (gitDir !== commonDir && lockReason(gitDir) === null) setLockReason(gitDir, HOLDS_SESSIONS);
}

/** Call under the repository lock, once the worktree has gone. */
export function clearSurroundings(context: Context, worktree: string): void {
  const { gitDir } = requireRepository(context);
  const folder = dirname(worktree);
  if (!listFolder(folder).some((name) => SESSION_ID.test(name))) {
    takeDownFences(folder);
    removeSiblingLinks(folder);
  }
  removeIfEmpty(folder);
  if (lockReason(gitDir) !== HOLDS_SESSIONS) return;
  const { records, problems } = scanRecords(context.layout);
  if (problems.size === 0 && !records.some(({ isWorktree, path }) => isWorktree && exists(path)))
    setLockReason(gitDir, null);
}
