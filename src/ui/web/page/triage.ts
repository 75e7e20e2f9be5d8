import { isActive, type Session } from "../../../base/model/session.ts";
import { headline, printableLine } from "../../../base/model/text.ts";

export const GROUPS = ["Needs you", "Ready to review", "Running", "Being read", "Nothing to review"] as const;

export function groupOf(session: Session): (typeof GROUPS)[number] {
  const { state, change, problem, check, usage } = session;
  if (state === "waiting" || problem) return "Needs you";
  if (isActive(session)) return "Running";
  if (state === "integrated" || state === "no-changes") return "Nothing to review";
  if (state === "failed" || check?.status === "failed" || change?.merge === "conflicts") return "Needs you";
  if (!session.isWorktree) return "Nothing to review";
  // `usage` comes with the first look at its worktree. Until then its work may be on the branch already.
  if (!usage) return "Being read";
  return change?.files === 0 ? "Nothing to review" : "Ready to review";
}

/** What needs the developer comes first, and a blocked agent before all. Otherwise the newest does. */
export function triage(sessions: Session[]): Session[] {
  const rank = (session: Session): number => (session.state === "waiting" ? -1 : GROUPS.indexOf(groupOf(session)));
  return sessions.toSorted((a, b) => rank(a) - rank(b) || b.createdAt.localeCompare(a.createdAt));
}

export const titleOf = ({ id, name, task }: Session): string => printableLine(name ?? (headline(task ?? "", 60) || id));
