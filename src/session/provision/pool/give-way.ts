// Low priority shares out the processor but not the disk, so a refill is paused while any session gets its files.

import { join } from "node:path";
import { listFolder, removeTree } from "../../../base/system/files.ts";
import { isLocked, withLock } from "../../../base/system/lock.ts";
import { membersOf, type ProcessFamily, signal } from "../../../base/system/stop.ts";
import { type Layout, lockFile } from "../../../core/store/layout.ts";

const LOOK_EVERY_MS = 100;
/** A paused filter may hold a lock that the session's filter is waiting for. */
const LONGEST_PAUSE_MS = 120_000;

const waitingFolder = (layout: Layout): string => lockFile(layout, "waiting");

export async function aheadOfRefills<T>(layout: Layout, id: string, work: () => Promise<T>): Promise<T> {
  const lock = join(waitingFolder(layout), id);
  try {
    return await withLock(lock, work);
  } finally {
    removeTree(lock);
  }
}

export function isSessionWaiting(layout: Layout): boolean {
  return listFolder(waitingFolder(layout)).some((id) => isLocked(join(waitingFolder(layout), id)));
}

/** Runs `work`, whose processes are `family`, and keeps those stopped for as long as a session is waiting. */
export async function givingWay<T>(layout: Layout, family: ProcessFamily, work: () => Promise<T>): Promise<T> {
  let isPaused = false;
  let lastFree = Date.now();
  const tell = (name: NodeJS.Signals): void => {
    for (const { pid } of membersOf(family)) signal(pid, name);
  };
  const timer = setInterval(() => {
    const isWaiting = isSessionWaiting(layout);
    if (!isWaiting) lastFree = Date.now();
    const mustPause = isWaiting && Date.now() - lastFree < LONGEST_PAUSE_MS;
    if (mustPause || isPaused) tell(mustPause ? "SIGSTOP" : "SIGCONT");
    isPaused = mustPause;
  }, LOOK_EVERY_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    if (isPaused) tell("SIGCONT");
  }
}
