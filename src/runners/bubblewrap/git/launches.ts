import { join } from "node:path";
import { leftoverLocks } from "../../../base/git/private-directory.ts";
import { listFolder, randomId, removeTree } from "../../../base/system/files.ts";
import { acquireLock, isLocked } from "../../../base/system/lock.ts";
import type { PrivateGit } from "./directories.ts";

// A sandbox dies with the process that started it, and that process holds a kernel lock in this folder.
const launchesFolder = ({ folder }: PrivateGit): string => join(folder, "launches");

/** Whether no sandbox is running on this private directory. That stays true only under the sandbox's lock. */
export function isIdle(session: PrivateGit): boolean {
  return !listFolder(launchesFolder(session)).some((name) => isLocked(join(launchesFolder(session), name)));
}

/** Call under the sandbox's lock. Gives what to call when the sandbox has ended. */
export async function registerLaunch(session: PrivateGit): Promise<() => void> {
  if (isIdle(session)) removeTree(launchesFolder(session));
  return (await acquireLock(join(launchesFolder(session), randomId()))).release;
}

/** Call under the sandbox's lock. With no sandbox running, each of git's lock files was left by a killed process. */
export function clearDeadLocks(session: PrivateGit): void {
  if (!isIdle(session)) return;
  for (const lock of leftoverLocks(session.path)) removeTree(lock);
}
