import type { StopReason } from "../../../base/model/session.ts";
import type { Setback } from "../../../base/model/setback.ts";

/** All that is known once a turn of the agent, or the check after it, has ended. */
export interface TurnFacts {
  /** Why it was stopped from outside. `signal` is one that gz-ia did not send. */
  cutShort: StopReason | "signal" | null;
  /** The exit status of the agent or command. */
  status: number;
  setback: Setback | null;
  /** The agent has a question for the developer. */
  hasAsked?: boolean;
  overBudget: "cost" | "tokens" | null;
  check: "none" | "due" | "passed" | "failed";
  /** This turn's number, from 1, and the most that there may be. */
  attempt: number;
  attempts: number;
  onLimit: "wait" | "fail";
  /** How often in a row it has been turned away without getting anything done. */
  pauses: number;
  now: number;
}

export type Step =
  | { next: "done" | "fail" | "check" | "send-back" | "give-up" | "log-in" | "ask" }
  | { next: "stop"; reason: StopReason | "signal" }
  | { next: "pause" | "fail-at-limit"; until: number };

/** Each goes on for about a day, which is longer than a daily quota takes to come back. Most outages are short. */
const BACKOFF = {
  limit: { firstMs: 60_000, longestMs: 3_600_000, mostPauses: 30 },
  outage: { firstMs: 15_000, longestMs: 600_000, mostPauses: 150 },
};
/** No plan's window is longer than a month, so a later time is a mistake. */
const LONGEST_WAIT_MS = 32 * 86_400_000;

function nextTry(setback: Exclude<Setback, { kind: "login" }>, { pauses, now }: TurnFacts): number {
  const { firstMs, longestMs } = BACKOFF[setback.kind];
  const backoff = now + Math.min(firstMs * 2 ** pauses, longestMs);
  const resetsAt = setback.kind === "limit" ? setback.resetsAt : null;
  if (resetsAt === null || resetsAt <= now || resetsAt > now + LONGEST_WAIT_MS) return backoff;
  // A server that keeps saying "in a moment" is no longer believed.
  return pauses < 3 ? resetsAt : Math.max(resetsAt, backoff);
}

export function nextStep(facts: TurnFacts): Step {
  const { cutShort, status, setback, overBudget, check } = facts;
  if (cutShort) return { next: "stop", reason: cutShort };
  if (facts.hasAsked && status === 0) return { next: "ask" };
  // A check costs no tokens, so work that was finished on the last of the budget may still pass.
  if (status === 0 && check === "due") return { next: "check" };
  if (status === 0 && check === "passed") return { next: "done" };
  if (overBudget) return { next: "stop", reason: overBudget };
  if (status === 0 && check === "none") return { next: "done" };
  if (status === 0) return { next: facts.attempt < facts.attempts ? "send-back" : "give-up" };
  if (setback === null) return { next: "fail" };
  if (setback.kind === "login") return { next: "log-in" };
  const waits = facts.onLimit === "wait" && facts.pauses < BACKOFF[setback.kind].mostPauses;
  return { next: waits ? "pause" : "fail-at-limit", until: nextTry(setback, facts) };
}
