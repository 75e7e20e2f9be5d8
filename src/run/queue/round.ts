import { statfsSync } from "node:fs";
import { now } from "../../base/model/clock.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { exists, nearestExisting } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { noteEnding } from "../../core/store/ending.ts";
import { appendEvent } from "../../core/store/events.ts";
import { readHold, saveHold } from "../../core/store/holds.ts";
import type { Layout } from "../../core/store/layout.ts";
import { linksFolder } from "../../core/store/links.ts";
import { findRecord, updateRecord } from "../../core/store/records.ts";
import { keptTickets, removeTicket, saveTicket, type Ticket, withQueueLock } from "../../core/store/tickets.ts";
import { agentsWithoutTicket, announceEnd } from "../supervisor/notify.ts";
import { isNearlyFull, whatStartsNext } from "./next.ts";
import { type Predecessor, predecessorOf } from "./predecessor.ts";

function isDiskLow(layout: Layout, record: SessionRecord | undefined): boolean {
  return [layout.home, record?.path ?? layout.base].some((path) => {
    const { bavail, blocks, bsize } = statfsSync(nearestExisting(path));
    return isNearlyFull(bavail * bsize, blocks * bsize);
  });
}

/** Call under the queue's lock. */
export async function giveUp(
  layout: Layout,
  id: string,
  { why, wasInterrupted }: Omit<Predecessor, "progress">,
): Promise<void> {
  const message = `It did not start, because ${why}.`;
  if (findRecord(layout, id)) await updateRecord(layout, id, { state: "stopped", finalMessage: message });
  // It then goes on with `resume --all`, as the one before it does.
  noteEnding(layout, id, { stopReason: wasInterrupted ? "interrupted" : null, resumeAt: null });
  appendEvent(layout, id, { type: "warning", message, hints: [] });
  removeTicket(layout, id);
}

/**
 * Judges the whole queue and acts on this keeper's tickets alone, since only it has the environment that they were
 * handed in with. Every keeper comes to the same verdicts. Gives the tickets that it has now, and those just called.
 */
export async function playRound(context: Context, keeper: string): Promise<{ kept: Ticket[]; called: Ticket[] }> {
  const { layout } = context;
  // A job on a runner keeps its slot, and must be seen to end, even if its supervisor here has been killed.
  if (exists(linksFolder(layout))) await context.services.recoverRuns(context);
  const kept: Ticket[] = [];
  const called: Ticket[] = [];
  const givenUp: string[] = [];
  await withQueueLock(layout, async () => {
    const tickets = keptTickets(layout);
    const own = tickets.filter((ticket) => ticket.keeper === keeper);
    if (own[0] === undefined) return;
    const ids = new Set(tickets.map(({ id }) => id));
    const awaited = new Set(
      tickets.flatMap(({ phase, after }) => (phase === "waiting" && after !== null ? after : [])),
    );
    const ended = new Map([...awaited].filter((id) => !ids.has(id)).map((id) => [id, predecessorOf(layout, id)]));
    const providers = new Set(tickets.flatMap(({ provider }) => provider ?? []));
    const holds = new Map([...providers].map((provider) => [provider, readHold(layout, provider)]));
    const verdicts = whatStartsNext({
      now: now(),
      tickets,
      others: agentsWithoutTicket(layout, tickets),
      holds,
      progress: new Map([...awaited].map((id) => [id, ended.get(id)?.progress ?? "pending"])),
      isDiskLow: isDiskLow(layout, findRecord(layout, own[0].id)?.record),
    });
    for (const ticket of own.sort((one, other) => one.since - other.since)) {
      const { id, provider, after } = ticket;
      const verdict = verdicts.get(id) ?? ticket.obstacle;
      if (verdict === "give-up") {
        await giveUp(layout, id, ended.get(after ?? "") ?? predecessorOf(layout, after ?? ""));
        givenUp.push(id);
        continue;
      }
      const next: Ticket =
        verdict === "start" ? { ...ticket, phase: "called", obstacle: "slot" } : { ...ticket, obstacle: verdict };
      if (verdict !== ticket.obstacle) saveTicket(layout, next);
      kept.push(next);
      if (verdict !== "start") continue;
      called.push(next);
      const hold = holds.get(provider ?? "");
      if (provider !== null && hold?.kind === "limit") saveHold(layout, provider, { ...hold, wokeAt: now() });
    }
  });
  for (const id of givenUp) await announceEnd(context, id);
  return { kept, called };
}
