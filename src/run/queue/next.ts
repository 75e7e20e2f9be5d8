import type { InQueue } from "../../base/model/lifecycle.ts";
import type { Obstacle } from "../../base/model/queue.ts";

export interface Candidate {
  id: string;
  state: InQueue;
  /** A subagent works in its parent's slot, so that a parent which waits for it cannot starve it. */
  isSubagent: boolean;
  obstacle: Obstacle | null;
  /** Its provider, if that is just coming back from a limit or an outage. */
  waking: string | null;
}

export type Move = { id: string; do: "start" } | { id: string; do: "give-up"; why: string };

/** Oldest first. A task that cannot start holds up none of those behind it. */
export function nextMoves(queue: Candidate[]): Move[] {
  const fillsSlot = ({ state, isSubagent }: Candidate): boolean =>
    state.kind === "running" && state.activity !== "needs-input" && !isSubagent;
  let filled = queue.filter(fillsSlot).length;
  const woken = new Set<string>();
  const moves: Move[] = [];
  const inOrder = queue.toSorted(
    (one, other) => one.state.task.since - other.state.task.since || (one.id < other.id ? -1 : 1),
  );
  for (const { id, state, isSubagent, obstacle, waking } of inOrder) {
    if (state.kind === "running") continue;
    if (obstacle?.kind === "bad") moves.push({ id, do: "give-up", why: obstacle.why });
    if (obstacle !== null || (waking !== null && woken.has(waking))) continue;
    if (!isSubagent && state.task.jobs !== null && filled >= state.task.jobs) continue;
    moves.push({ id, do: "start" });
    if (waking !== null) woken.add(waking);
    if (!isSubagent) filled++;
  }
  return moves;
}
