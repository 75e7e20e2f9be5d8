// There is no daemon. What a command hands in is kept by one process, which has that command's environment, starts
// each job at its turn, and ends when none is left waiting.

import { watch } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { toHarnessError } from "../../base/model/error.ts";
import { pause } from "../../base/system/poll.ts";
import type { Context } from "../../core/context/context.ts";
import {
  asKeeper,
  keptTickets,
  queueFolder,
  readTicket,
  saveTicket,
  type Ticket,
  withQueueLock,
} from "../../core/store/tickets.ts";
import { type KeeperJob, startInBackground, startWorker, type TurnJob } from "../supervisor/background.ts";
import { announceEnd } from "../supervisor/notify.ts";
import { giveUp, playRound } from "./round.ts";

/** For what changes no ticket: the time, the disk, and a process that was killed. */
const POLL_MS = 1000;
/** How long the command that handed the jobs in waits to see the first of them start. */
const FIRST_START_MS = 3000;

/** Plays a round whenever a ticket changes, until the keeper has none left or the caller has seen enough. */
export async function* rounds(context: Context, keeper: string): AsyncGenerator<{ kept: Ticket[]; called: Ticket[] }> {
  let change = new AbortController();
  let watcher: { close(): void } | undefined;
  try {
    watcher = watch(queueFolder(context.layout), () => change.abort()).on("error", () => {});
  } catch {
    // The user's share of watches is used up, and polling is only slower.
  }
  try {
    for (;;) {
      change = new AbortController();
      const round = await playRound(context, keeper);
      yield round;
      if (round.kept.length === 0) return;
      await pause(POLL_MS, change.signal);
      // One step in the queue is several changes to its folder.
      await pause(5);
    }
  } finally {
    watcher?.close();
  }
}

/** Passes this process's tickets to a keeper that outlives it. */
export function handOver(context: Context, from: string): Promise<void> {
  return startWorker<KeeperJob>(context, { kind: "keeper", from });
}

async function startTurn(context: Context, { id, keeper }: Ticket): Promise<void> {
  const { layout } = context;
  try {
    await startInBackground<TurnJob>({ ...context, notify() {} }, { kind: "turn", id, from: keeper });
  } catch (error) {
    // Once a supervisor has taken the ticket, it writes down what goes wrong.
    const why = `its supervisor failed: ${toHarnessError(error).message.replace(/\.$/, "")}`;
    const isUntaken = await withQueueLock(layout, async () => {
      if (readTicket(layout, id)?.keeper !== keeper) return false;
      await giveUp(layout, id, { why, wasInterrupted: true });
      return true;
    });
    if (isUntaken) await announceEnd(context, id);
  }
}

export function keep(context: Context, { from }: KeeperJob, onStart: () => void): Promise<void> {
  const { layout } = context;
  return asKeeper(layout, async (keeper) => {
    await withQueueLock(layout, () => {
      for (const ticket of keptTickets(layout)) if (ticket.keeper === from) saveTicket(layout, { ...ticket, keeper });
    });
    let _firstStarts: Promise<unknown> | undefined;
    for await (const { called } of rounds(context, keeper)) {
      const starts = Promise.allSettled(called.map((ticket) => startTurn(context, ticket)));
      _firstStarts ??= Promise.race([starts, sleep(FIRST_START_MS, null, { ref: false })]).then(onStart);
    }
  });
}
