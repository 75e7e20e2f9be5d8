// Where a session stands in the inbox, and what answers it. The server says what it needs.

import { isStuck, urgency } from "../../../base/model/attention.ts";
import { isActive, type Session } from "../../../base/model/session.ts";
import { headline, printableLine } from "../../../base/model/text.ts";

export const GROUPS = ["Needs you", "Ready to review", "Working", "Being read", "Nothing to review"] as const;
export type Group = (typeof GROUPS)[number];

export function groupOf(session: Session): Group {
  if (isStuck(session)) return "Needs you";
  if (isActive(session)) return "Working";
  if (session.needs === null) return "Nothing to review";
  // `usage` comes with the first look at its worktree. Until then its work may be on the branch already.
  return session.usage ? "Ready to review" : "Being read";
}

/** By group, and within a group by urgency. Otherwise in the order in which they were handed in. */
export function triage(sessions: Session[]): Session[] {
  const rank = (session: Session): number => GROUPS.indexOf(groupOf(session));
  return sessions.toSorted(
    (a, b) => rank(a) - rank(b) || urgency(a) - urgency(b) || a.createdAt.localeCompare(b.createdAt),
  );
}

export const titleOf = ({ id, name, task }: Session): string => printableLine(name ?? (headline(task ?? "", 60) || id));

/** The entry to open once `id` is settled: the next that needs something, in the order that was on the screen. */
export function entryAfter(id: string, order: string[], sessions: Session[]): string | undefined {
  const at = order.indexOf(id);
  const needy = sessions.filter((session) => session.needs !== null && session.id !== id).map((each) => each.id);
  return [...order.slice(at + 1), ...needy].find((other) => needy.includes(other));
}

export type Remedy = "reply" | "resume" | "resumeAll" | "retry" | "check" | "resolve" | "repair" | "stop" | "delete";

/** Only what can work, the likeliest first. */
export function remediesFor(session: Session): Remedy[] {
  const { needs, provider, heldBy, stopReason, check, change, isChat } = session;
  const only = (applies: unknown, remedy: Remedy): Remedy[] => (applies ? [remedy] : []);
  const canCheck = change?.merge === "clean";
  switch (needs?.kind) {
    case "answer":
      return only(provider, "reply");
    case "login":
      return ["resumeAll"];
    case "resume":
      if (heldBy === "disk") return ["stop"];
      if (heldBy === "failures" || (stopReason === "interrupted" && !isChat)) return ["resumeAll", "delete"];
      return [...only(provider || heldBy, "resume"), "delete"];
    case "failure":
      return [...only(provider && !session.problem, "retry"), ...only(check && canCheck, "check"), "delete"];
    case "concern":
      return [...only(provider, "retry"), "delete"];
    case "conflict":
      return [change?.conflicts.length ? "resolve" : "repair", "delete"];
    case "review":
      return only(canCheck && check?.status !== "passed", "check");
    default:
      return only(session.state === "integrated" || session.state === "no-changes", "delete");
  }
}
