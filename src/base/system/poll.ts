// Waiting for what gives no notice of itself: a lock, a file, or the end of a process that is not our child.
import { setTimeout as sleep } from "node:timers/promises";
import type { ChildProcess } from "./spawn.ts";

export interface Pace {
  /** The pause between the end of one look and the next. A function is asked before each pause. */
  everyMs: number | (() => number);
  /** The first look that ends after this long is the last. */
  limitMs?: number;
  /** Cuts a pause short, with no look after it. */
  signal?: AbortSignal;
}

/** Yields at once, whatever the limit and the signal, and then after each pause until one of them ends it. */
export async function* ticks({ everyMs, limitMs = Number.POSITIVE_INFINITY, signal }: Pace): AsyncGenerator<void> {
  const deadline = Date.now() + limitMs;
  do {
    yield;
    if (Date.now() >= deadline) return;
    await pause(typeof everyMs === "number" ? everyMs : everyMs(), signal);
  } while (!signal?.aborted);
}

/** A sleep that the signal ends early, with no error. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

type NotYet = false | null | undefined;
type Look<T> = () => T | NotYet | Promise<T | NotYet>;

/** Looks until there is an answer, which is anything but false, null or undefined. Null if the pace ends first. */
export function poll<T>(look: Look<T>, pace: Pace & { limitMs?: never; signal?: never }): Promise<T>;
export function poll<T>(look: Look<T>, pace: Pace): Promise<T | null>;
export async function poll<T>(look: Look<T>, pace: Pace): Promise<T | null> {
  for await (const _ of ticks(pace)) {
    const answer = await look();
    if (answer !== false && answer !== null && answer !== undefined) return answer;
  }
  return null;
}

/** Looks at this interval for as long as the child runs, without keeping this process alive. Gives what stops it. */
export function whileRunning(child: ChildProcess, everyMs: number, look: () => void): () => void {
  const timer = setInterval(look, everyMs).unref();
  const stop = (): void => clearInterval(timer);
  child.once("exit", stop).once("error", stop);
  return stop;
}
