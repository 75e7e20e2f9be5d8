// How the list and the dashboard put a night's sessions before the developer.

import { now } from "./clock.ts";
import { DAY_MS, dateAndTime } from "./duration.ts";
import { type Need, type Session, STOP_WORDS } from "./session.ts";
import { headline, plural } from "./text.ts";

const ORDER: Need["kind"][] = ["answer", "login", "resume", "failure", "concern", "conflict", "review"];

/** Lowest first: what it needs, then what works, what waits for its turn, and what is over. */
export function urgency({ needs, state }: Session): number {
  if (needs) return ORDER.indexOf(needs.kind);
  return ORDER.length + (state === "working" || state === "paused" ? 0 : state === "queued" ? 1 : 2);
}

/** Oldest first among those that are equally urgent. */
export function byUrgency(sessions: Session[]): Session[] {
  return sessions.toSorted((one, other) => urgency(one) - urgency(other));
}

/** It cannot simply be reviewed or left to itself. */
export const isStuck = ({ needs }: Session): boolean => needs !== null && needs.kind !== "review";

/** What holds the queue until the developer acts, once each. */
export function queueHolds(sessions: Session[]): string[] {
  const held = sessions.filter(({ heldBy, waitingFor }) => heldBy && waitingFor);
  return [...new Set(held.map(({ waitingFor }) => `The queue waits for ${waitingFor}`))];
}

export const dollars = (costUsd = 0): string =>
  costUsd === 0 ? "" : costUsd < 0.005 ? "<$0.01" : `$${costUsd.toFixed(2)}`;

/** Why it stopped or stands still, in a few words. */
export function reasonInWords(session: Session): string {
  const { state, stopReason, resumeAt, waitingFor, question, failure, heldBy, pushed, check } = session;
  if (state === "integrated") return "";
  if (resumeAt && stopReason !== "interrupted") {
    const [date, time] = dateAndTime(resumeAt).split(" ");
    return `${stopReason}, until ${Date.parse(resumeAt) - now() > DAY_MS ? `${date} ` : ""}${time?.slice(0, 5)}`;
  }
  if (stopReason) return STOP_WORDS[stopReason];
  if (waitingFor) return `waits for ${waitingFor.split(". ", 1)[0]}`;
  if (question) return headline(question, 100);
  if (heldBy === "login") return headline(failure?.split(". ", 1)[0] ?? "not logged in");
  // The check has a column of its own.
  if (failure && check?.status !== "failed" && isStuck(session))
    return headline(failure.trim().split("\n").at(-1) ?? "", 100);
  return pushed ? `pushed to ${pushed.remote}/${pushed.branch}` : "";
}

export function checkAndCostTotals(sessions: Session[]): string[] {
  const checks = ["passed", "failed", "outdated"].flatMap((status) => {
    const { length } = sessions.filter(({ check }) => check?.status === status);
    return length > 0 ? `${length} ${status}` : [];
  });
  const cost = dollars(sessions.reduce((total, { costUsd = 0 }) => total + costUsd, 0));
  return [checks.length > 0 ? `checks: ${checks.join(", ")}` : "", cost && `cost: ${cost}`].filter(Boolean);
}

export function totalsInWords(sessions: Session[]): string {
  const states = [...new Set(byUrgency(sessions).map(({ state }) => state))].map(
    (state) => `${sessions.filter((session) => session.state === state).length} ${state}`,
  );
  return [`${plural(sessions.length, "session")}: ${states.join(", ")}`, ...checkAndCostTotals(sessions)].join("; ");
}
