import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { errnoOf, HarnessError, hint } from "../model/error.ts";
import { exists, readText, removeTree, statOf } from "../system/files.ts";
import { poll } from "../system/poll.ts";

const PATIENCE = { everyMs: 20, limitMs: 5000 };
const ABANDONED_AFTER_MS = 1000;

function heldByAnother(lock: string): HarnessError {
  return new HarnessError("refused", `Another git command is holding ${lock}.`, [
    "Let it finish, then run this command again.",
    hint("If no git command is running", ["rm", lock]),
  ]);
}

function tryToCreate(lock: string, owner: string): boolean {
  try {
    writeFileSync(lock, owner, { flag: "wx" });
    return true;
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    // A full disk lets the file be made, but not written.
    if (statOf(lock)?.size === 0) removeTree(lock);
    throw error;
  }
}

/** Takes `<file>.lock` as git would, so that git commands keep off the file. `owner` tells it from git's own. */
export async function takeGitLock(file: string, owner: string): Promise<void> {
  const lock = `${file}.lock`;
  if (!(await poll(() => tryToCreate(lock, owner), PATIENCE))) throw heldByAnother(lock);
}

/** For work that would meet the lock only halfway through. An agent that is killed in a git command leaves one. */
export async function requireUnlocked(file: string): Promise<void> {
  const lock = `${file}.lock`;
  if (!(await poll(() => !exists(lock), PATIENCE))) throw heldByAnother(lock);
}

export function holdsGitLock(file: string, owner: string): boolean {
  return statOf(`${file}.lock`)?.size === owner.length && readText(`${file}.lock`) === owner;
}

/**
 * Clears the locks of a git command that was killed along with gz-ia. Git holds these for an instant, so one made
 * since `began` that stays for a second is taken to be that command's.
 */
export async function clearAbandonedLocks(files: string[], began: number): Promise<void> {
  for (const lock of files.map((file) => `${file}.lock`)) {
    const first = statOf(lock);
    if (first === null || first.mtimeMs < began - ABANDONED_AFTER_MS) continue;
    await sleep(Math.max(0, first.mtimeMs + ABANDONED_AFTER_MS - Date.now()));
    if (statOf(lock)?.mtimeMs === first.mtimeMs) removeTree(lock);
  }
}
