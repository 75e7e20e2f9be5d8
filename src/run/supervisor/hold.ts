// What a run calls, before it returns, when its provider will not serve it.

import { now } from "../../base/model/clock.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { Context } from "../../core/context/context.ts";
import { noteEnding } from "../../core/store/ending.ts";
import { readHold, saveHold } from "../../core/store/holds.ts";
import { withQueueLock } from "../../core/store/tickets.ts";

/** Starts no more of the provider's queued tasks until then (ms since the epoch). For `--on-limit fail`. */
export async function holdForLimit({ layout }: Context, { id, provider }: SessionRecord, until: number): Promise<void> {
  noteEnding(layout, id, { stopReason: "limit" });
  if (provider === null) return;
  await withQueueLock(layout, () => {
    const earlier = readHold(layout, provider);
    const latest = Math.max(until, earlier?.kind === "limit" ? earlier.until : 0);
    saveHold(layout, provider, { kind: "limit", since: now(), until: latest });
  });
}

/**
 * The same, and once the run has returned, the session gives its slot back and is `paused`. The queue then runs the
 * job again: in the same conversation with a prompt to go on, or from the start if no conversation had begun.
 */
export async function pauseRun(context: Context, record: SessionRecord, until: number): Promise<void> {
  await holdForLimit(context, record, until);
  noteEnding(context.layout, record.id, { resumeAt: new Date(until).toISOString() });
}

/** The run itself fails. The provider's queued tasks stay queued and show `advice`, a sentence on how to log in. */
export async function holdForLogin(
  { layout }: Context,
  { id, provider }: SessionRecord,
  advice: string,
): Promise<void> {
  if (provider === null) return;
  await withQueueLock(layout, () => {
    const earlier = readHold(layout, provider);
    const sessions = [...(earlier?.kind === "login" ? earlier.sessions : []), id];
    saveHold(layout, provider, { kind: "login", since: now(), advice, sessions });
  });
}
