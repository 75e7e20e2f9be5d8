import { noteEnding, readEnding } from "./ending.ts";
import type { Layout } from "./layout.ts";
import { hasOrder } from "./order.ts";
import { findRecord, updateRecord } from "./records.ts";
import { readTicket, removeTicket, type Ticket, withQueueLock } from "./tickets.ts";

/** Takes a session out of the queue for good, so that not even `resume --all` goes on with it. Gives its ticket. */
export async function withdraw(layout: Layout, id: string, hadYetToStart = false): Promise<Ticket | null> {
  if (!hasOrder(layout, id)) return null;
  return withQueueLock(layout, async () => {
    const ticket = readTicket(layout, id);
    const record = findRecord(layout, id)?.record;
    const { stopReason, resumeAt } = readEnding(layout, id);
    const isPending = hadYetToStart || (ticket ? ticket.phase !== "started" : record?.state === "ready");
    if (record && (isPending || resumeAt !== null || stopReason === "interrupted")) {
      noteEnding(layout, id, { stopReason: "killed", resumeAt: null });
      if (record.state !== "no-changes" && record.state !== "integrated")
        await updateRecord(layout, id, { state: "stopped" });
    }
    removeTicket(layout, id);
    return ticket;
  });
}
