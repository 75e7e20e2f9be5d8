import type { Hold } from "../../core/store/holds.ts";
import type { Obstacle, Ticket } from "../../core/store/tickets.ts";

/** After a limit, a provider's tasks start this far apart, until one of them has ended well. */
export const WAKE_GAP_MS = 3000;

export type Progress = "pending" | "ended-well" | "ended-badly";

/** Everything that bears on what starts next. */
export interface Scene {
  now: number;
  /** Those that have a keeper. */
  tickets: Ticket[];
  /** Agents at work that have no ticket: chats, and those that have outlived their supervisor. */
  others: number;
  holds: ReadonlyMap<string, Hold | null>;
  /** Of each session that a ticket is `after`. */
  progress: ReadonlyMap<string, Progress>;
  isDiskLow: boolean;
}

export type Verdict = "start" | "give-up" | Obstacle;

/** A verdict for each waiting ticket, first come first. One that cannot start holds up none of those behind it. */
export function whatStartsNext({ now, tickets, others, holds, progress, isDiskLow }: Scene): Map<string, Verdict> {
  let working = others + tickets.filter(({ phase, isSubagent }) => phase !== "waiting" && !isSubagent).length;
  const woken = new Set<string | null>();

  function judge({ after, resumeAt, provider, since, jobs, isSubagent }: Ticket): Verdict {
    const before = after === null ? "ended-well" : progress.get(after);
    if (before !== "ended-well") return before === "pending" ? "after" : "give-up";
    if (resumeAt !== null && now < resumeAt) return "limit";
    const hold = provider === null ? null : holds.get(provider);
    // What was handed in after a failed login may well come from someone who has logged in.
    if (hold?.kind === "login" && since <= hold.since) return "login";
    if (hold?.kind === "limit") {
      const wakesAt = Math.max(hold.until, hold.wokeAt === undefined ? 0 : hold.wokeAt + WAKE_GAP_MS);
      if (now < wakesAt || woken.has(provider)) return "limit";
    }
    if (isDiskLow) return "disk";
    return isSubagent || jobs === null || working < jobs ? "start" : "slot";
  }

  const verdicts = new Map<string, Verdict>();
  const waiting = tickets.filter(({ phase }) => phase === "waiting");
  for (const ticket of waiting.sort((one, other) => one.since - other.since || (one.id < other.id ? -1 : 1))) {
    const verdict = judge(ticket);
    verdicts.set(ticket.id, verdict);
    if (verdict !== "start") continue;
    woken.add(ticket.provider);
    if (!ticket.isSubagent) working++;
  }
  return verdicts;
}

/** Less than a tenth is free, and less than 1 GiB. */
export function isNearlyFull(freeBytes: number, totalBytes: number): boolean {
  return freeBytes < Math.min(2 ** 30, totalBytes / 10);
}
