import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import { isUnderWay, type Session } from "../../base/model/session.ts";
import type { WaitOptions } from "../../base/model/start.ts";
import { plural } from "../../base/model/text.ts";
import { ticks } from "../../base/system/poll.ts";
import { requireHuman } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { warnOf } from "../../core/context/warn.ts";
import { findRecord } from "../../core/store/records.ts";
import { listRuns } from "../../core/store/runs.ts";
import { keptTickets, type Ticket } from "../../core/store/tickets.ts";
import { listSessions } from "../../land/review/list.ts";

const POLL_MS = 150;

/** Blocks until nothing is queued, paused or working, and gives every session. */
export async function waitForAll(context: Context, options: Omit<WaitOptions, "any">): Promise<Session[]> {
  const { layout } = context;
  // A session would wait for itself.
  requireHuman(context, "wait --all");
  const describe = (id: string): Session | undefined => {
    const record = findRecord(layout, id)?.record;
    return record && toSession(layout, record);
  };
  const isBusy = ({ id }: { id: string }): boolean => {
    const session = describe(id);
    return session !== undefined && isUnderWay(session);
  };
  const told = new Set<string | undefined>([undefined]);
  let tickets: Ticket[] = [];
  // A long queue takes longer to read, and is far from its end.
  const everyMs = (): number => POLL_MS + 2 * Math.min(tickets.length, 400);
  for await (const _ of ticks({ everyMs, limitMs: options.timeoutMs, signal: options.signal })) {
    tickets = keptTickets(layout);
    if (![...tickets, ...listRuns(layout)].some(isBusy)) {
      await context.services.recoverRuns(context);
      const sessions = await listSessions(context, true);
      if (!sessions.some(isUnderWay)) return requireNoneStranded(sessions);
    }
    const held = tickets.find(({ obstacle }) => obstacle === "disk" || obstacle === "login");
    const why = held && describe(held.id)?.waitingFor;
    if (!told.has(why)) warnOf(context, { message: `The queue waits for ${why}` });
    told.add(why);
  }
  throw new HarnessError("timeout", "Timed out, with sessions still queued, paused or working.", [
    hint("Go on waiting", ["gz-ia", "wait", "--all"]),
  ]);
}

function requireNoneStranded(sessions: Session[]): Session[] {
  const { length } = sessions.filter(({ state }) => state === "queued" || state === "paused");
  if (length === 0) return sessions;
  throw new HarnessError("failed", `The queue was interrupted, with ${plural(length, "session")} still in it.`, [
    hint("Go on", ["gz-ia", "resume", "--all"]),
  ]);
}
