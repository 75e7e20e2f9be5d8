import { HarnessError } from "../model/error.ts";
import { processInfo } from "./process-table.ts";

export const FROM_KEYBOARD: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];
const FORWARDED: NodeJS.Signals[] = [...FROM_KEYBOARD, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"];

function listen(names: NodeJS.Signals[], listener: (name: NodeJS.Signals) => void): () => void {
  for (const name of names) process.on(name, listener);
  return () => {
    for (const name of names) process.off(name, listener);
  };
}

/** Passes this process's signals on to a child, until the result is called. */
export function forwardSignals(send: (name: NodeJS.Signals) => void, sharesGroup = true): () => void {
  return listen(FORWARDED, (name) => {
    // The terminal has already signalled the whole group, and to many agents a second Ctrl-C means "quit".
    if (!sharesGroup || !FROM_KEYBOARD.includes(name) || !processInfo(process.pid)?.inForeground) send(name);
  });
}

const holders = new Set<unknown>();
let held: { name: NodeJS.Signals; isUnhandled: boolean } | null = null;

/** Holds back the signals that would end this process, until the result is called. `deliverHeldSignal` lets one go. */
export function holdSignals(onSignal?: (name: NodeJS.Signals) => void): () => void {
  const holder = (name: NodeJS.Signals): void => {
    held ??= { name, isUnhandled: process.listeners(name).every((listener) => holders.has(listener)) };
    onSignal?.(name);
  };
  holders.add(holder);
  const stopListening = listen(["SIGINT", "SIGTERM", "SIGHUP"], holder);
  return () => {
    stopListening();
    holders.delete(holder);
  };
}

export function throwIfInterrupted(message: string): void {
  if (held) throw new HarnessError("interrupted", message, ["To start over, run the command again."]);
}

/** For cleaning up after work that is meant to end by Ctrl-C. A second one still interrupts. */
export async function despiteInterruption<T>(work: () => Promise<T>): Promise<T> {
  const earlier = held;
  held = null;
  return work().finally(() => (held ??= earlier));
}

/** Call as an operation ends. Its caller has one turn in which to report, and then the signal takes its course. */
export function deliverHeldSignal(): void {
  if (held === null || holders.size > 0) return;
  const { name, isUnhandled } = held;
  held = null;
  if (isUnhandled) setImmediate(() => process.kill(process.pid, name));
}

/** The work either finishes or rolls itself back. */
export async function withoutInterruption<T>(work: () => Promise<T>): Promise<T> {
  const release = holdSignals();
  try {
    return await work();
  } catch (error) {
    throwIfInterrupted("Interrupted, so your checkout is as it was.");
    throw error;
  } finally {
    release();
  }
}
