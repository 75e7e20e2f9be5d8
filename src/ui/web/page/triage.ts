import { isStuck, urgency } from "../../../base/model/attention.ts";
import { isActive, type Session } from "../../../base/model/session.ts";
import { headline, printableLine } from "../../../base/model/text.ts";

export const GROUPS = ["Needs you", "Ready to review", "Running", "Being read", "Nothing to review"] as const;

export function groupOf(session: Session): (typeof GROUPS)[number] {
  if (isStuck(session)) return "Needs you";
  if (isActive(session)) return "Running";
  if (session.needs === null) return "Nothing to review";
  // `usage` comes with the first look at its worktree. Until then its work may be on the branch already.
  return session.usage ? "Ready to review" : "Being read";
}

/** By group, and within a group by urgency. Otherwise the newest comes first. */
export function triage(sessions: Session[]): Session[] {
  const rank = (session: Session): number => GROUPS.indexOf(groupOf(session));
  const pressure = (session: Session): number => (isStuck(session) ? urgency(session) : 0);
  return sessions.toSorted(
    (a, b) => rank(a) - rank(b) || pressure(a) - pressure(b) || b.createdAt.localeCompare(a.createdAt),
  );
}

export const titleOf = ({ id, name, task }: Session): string => printableLine(name ?? (headline(task ?? "", 60) || id));
