// What keeps a queued task from starting, and what a run's end tells of its provider. Times are ms since the epoch.

import * as v from "valibot";
import type { InQueue } from "./lifecycle.ts";

/** After a limit or an outage, a provider's tasks start this far apart, until one of them has ended well. */
export const WAKE_GAP_MS = 3000;
/** This many runs in a row that fail at once hold their provider's queue. */
export const MOST_QUICK_FAILURES = 3;

export const holdSchema = v.variant("kind", [
  v.object({
    kind: v.picklist(["limit", "outage"]),
    until: v.number(),
    /** When one of the provider's tasks was last started after `until`. */
    wokeAt: v.optional(v.number()),
  }),
  v.object({
    kind: v.picklist(["login", "failures"]),
    since: v.number(),
    /** How to log in, or how the last run failed. */
    advice: v.string(),
    /** The sessions that failed on it. */
    sessions: v.array(v.string()),
  }),
]);

/** Why a provider's tasks are not being started. */
export type Hold = v.InferOutput<typeof holdSchema>;

/** How a session stands, for those that follow it. `why` is a clause: "session a has asked a question". */
export type Standing = { kind: "good" } | { kind: "pending" | "asked" | "unchanged" | "bad"; id: string; why: string };

export type Obstacle =
  | Exclude<Standing, { kind: "good" }>
  | { kind: "limit" | "outage" | "disk" }
  | { kind: "login" | "failures"; advice: string };

export interface Surroundings {
  now: number;
  /** Of the task's own provider. */
  hold: Hold | null;
  isDiskLow: boolean;
  standingOf(id: string): Standing;
}

/** Null if it lacks nothing but a slot. */
export function obstacleOf(state: InQueue, { now, hold, isDiskLow, standingOf }: Surroundings): Obstacle | null {
  const { task } = state;
  const before = (task.progress.step === "unstarted" ? task.after : []).map(standingOf);
  for (const kind of ["bad", "asked", "unchanged", "pending"] as const) {
    const standing = before.find((one) => one.kind === kind);
    if (standing && standing.kind !== "good" && !(kind === "unchanged" && task.startsAnyway)) return standing;
  }
  if (state.kind === "paused" && now < state.until) return { kind: state.reason };
  if (hold && "until" in hold) {
    if (now < Math.max(hold.until, hold.wokeAt === undefined ? 0 : hold.wokeAt + WAKE_GAP_MS))
      return { kind: hold.kind };
    // What was handed in after the failure may well come from someone who has mended it.
  } else if (hold && isHolding(hold) && task.since <= hold.since) return { kind: hold.kind, advice: hold.advice };
  return isDiskLow ? { kind: "disk" } : null;
}

/** The first quick failures are only counted. */
export const isHolding = (hold: Hold): boolean =>
  hold.kind !== "failures" || hold.sessions.length >= MOST_QUICK_FAILURES;

/** What the end of a run says of its provider. */
export type Sign =
  | { kind: "limit" | "outage"; until: number }
  | { kind: "login" | "failures"; id: string; advice: string }
  | { kind: "served"; began: number }
  | { kind: "other" };

export function holdAfter(hold: Hold | null, sign: Sign, now: number): Hold | null {
  switch (sign.kind) {
    case "limit":
    case "outage":
      return hold && "until" in hold && hold.until > sign.until ? hold : { kind: sign.kind, until: sign.until };
    case "login":
    case "failures": {
      const isStronger = hold !== null && ("until" in hold ? now < hold.until : hold.kind === "login");
      if (sign.kind === "failures" && isStronger) return hold;
      const earlier = hold?.kind === sign.kind && "sessions" in hold ? hold.sessions : [];
      return { kind: sign.kind, since: now, advice: sign.advice, sessions: [...earlier, sign.id] };
    }
    case "served": {
      if (hold === null || hold.kind === "failures") return null;
      // A run that began before the hold proves nothing.
      return sign.began >= ("until" in hold ? hold.until : hold.since) ? null : hold;
    }
    case "other":
      return hold && isHolding(hold) ? hold : null;
  }
}

/** Less than a tenth is free, and less than 1 GiB. */
export function isNearlyFull(freeBytes: number, totalBytes: number): boolean {
  return freeBytes < Math.min(2 ** 30, totalBytes / 10);
}
