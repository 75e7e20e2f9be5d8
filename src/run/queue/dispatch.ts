// Several sessions that are handed in together wait in one process, which starts a supervisor for each at its turn.

import { setTimeout as sleep } from "node:timers/promises";
import { toHarnessError } from "../../base/model/error.ts";
import type { Context } from "../../core/context/context.ts";
import { appendEvent } from "../../core/store/events.ts";
import { changeState } from "../../core/store/lifecycle.ts";
import { asHeirOf } from "../../core/store/owners.ts";
import { startWorker } from "../supervisor/background.ts";
import { rounds } from "./round.ts";

/** How long the command that handed the sessions in waits to see the first of them start. */
const FIRST_START_MS = 3000;

export const dispatchInBackground = (context: Context, owner: string): Promise<void> =>
  startWorker(context, { kind: "dispatch", owner });

async function startSupervisor(context: Context, id: string, owner: string): Promise<void> {
  try {
    await startWorker({ ...context, notify() {} }, { kind: "supervise", id, owner });
  } catch (error) {
    // A supervisor that has taken the session over writes down its own failure, and this event then changes nothing.
    const state = await changeState(context.layout, id, { type: "owner-lost", owner });
    const { message, hints } = toHarnessError(error);
    if (state?.kind === "queued") appendEvent(context.layout, id, { type: "warning", message, hints });
  }
}

export function dispatch(context: Context, { owner }: { owner: string }, onStart: () => void): Promise<void> {
  return asHeirOf(context.layout, owner, async () => {
    let _firstStarts: Promise<unknown> | undefined;
    for await (const due of rounds(context, owner)) {
      const starts = Promise.allSettled(due.map((id) => startSupervisor(context, id, owner)));
      _firstStarts ??= Promise.race([starts, sleep(FIRST_START_MS, null, { ref: false })]).then(onStart);
    }
  });
}
