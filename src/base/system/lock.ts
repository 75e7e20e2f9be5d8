import { closeSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { tryLock as lockDescriptor } from "fs-native-extensions";
import { closing, makeFolder, unlessMissing } from "./files.ts";
import { poll } from "./poll.ts";

/** A kernel lock: it dies with its holder, and a child process shares it only if it is given the descriptor. */
export interface Lock {
  descriptor: number;
  release(): void;
}

const POLL_MS = 15;
const PATIENCE_MS = 2000;

export const lockOn = (descriptor: number): Lock => ({ descriptor, release: () => closeSync(descriptor) });

export function tryLock(path: string): Lock | null {
  makeFolder(dirname(path));
  const fd = openSync(path, "a");
  if (lockDescriptor(fd)) return lockOn(fd);
  closeSync(fd);
  return null;
}

/** Polls, because waiting in the kernel would take one of Node's four pool threads for each waiter. */
export async function acquireLock(path: string, onLongWait?: () => void): Promise<Lock> {
  const lock = await poll(() => tryLock(path), { everyMs: POLL_MS, limitMs: PATIENCE_MS });
  if (lock) return lock;
  onLongWait?.();
  return poll(() => tryLock(path), { everyMs: POLL_MS });
}

export async function withLock<T>(
  path: string,
  work: (lock: Lock) => Promise<T> | T,
  onLongWait?: () => void,
): Promise<T> {
  const lock = await acquireLock(path, onLongWait);
  try {
    return await work(lock);
  } finally {
    lock.release();
  }
}

export function isLocked(path: string): boolean {
  const probe = unlessMissing(() => openSync(path, "r"));
  return closing(probe, (fd) => !lockDescriptor(fd, { shared: true })) ?? false;
}
