// How the list and the dashboard put a night's sessions before the developer.

import { now } from "./clock.ts";
import { DAY_MS, dateAndTime } from "./duration.ts";
import type { Session } from "./session.ts";
import { STOP_WORDS } from "./stop-words.ts";
import { plural } from "./text.ts";

/** It is in the queue, and stays there until the developer frees some space or logs in. */
export function isHeldUp({ stopReason, waitingFor }: Session): boolean {
  return waitingFor !== undefined && (stopReason === "disk" || waitingFor.startsWith("a login"));
}

function urgency(session: Session): number {
  const { state, stopReason, check, exitCode, problem } = session;
  const isStuck = stopReason === "interrupted" || isHeldUp(session);
  if (state === "integrated") return 6;
  if (state === "waiting") return 0;
  if (isStuck || problem) return 1;
  if (state === "working" || state === "paused") return 4;
  if (state === "queued") return 5;
  if (state === "failed" || state === "stopped" || check?.status === "failed" || exitCode) return 2;
  return state === "no-changes" ? 6 : 3;
}

/** Questions first, then what is stuck, what went wrong, what is ready, and what needs nobody. Oldest first in each. */
export function byUrgency(sessions: Session[]): Session[] {
  return sessions.toSorted((one, other) => urgency(one) - urgency(other));
}

export const dollars = (costUsd = 0): string =>
  costUsd === 0 ? "" : costUsd < 0.005 ? "<$0.01" : `$${costUsd.toFixed(2)}`;

/** Why it stopped or stands still, in a few words. */
export function reasonInWords({ state, stopReason, resumeAt, waitingFor, finalMessage }: Session): string {
  if (state === "integrated") return "";
  if (resumeAt && stopReason === "limit") {
    const [date, time] = dateAndTime(resumeAt).split(" ");
    return `limit, until ${Date.parse(resumeAt) - now() > DAY_MS ? `${date} ` : ""}${time?.slice(0, 5)}`;
  }
  if (stopReason) return STOP_WORDS[stopReason];
  if (waitingFor) return `waits for ${waitingFor.split(". ", 1)[0]}`;
  return state === "stopped" ? (finalMessage?.match(/^It did not start, because (.*)\.$/)?.[1] ?? "") : "";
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
