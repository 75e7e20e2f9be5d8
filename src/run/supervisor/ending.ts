// What the end of a run's last process means: for its session, and for its provider's other tasks.

import { exitStatusOf } from "../../base/model/error.ts";
import { ending, type RunEvent, type Task } from "../../base/model/lifecycle.ts";
import type { Sign } from "../../base/model/queue.ts";
import type { StopReason } from "../../base/model/session.ts";
import { headline } from "../../base/model/text.ts";
import type { ProcessEnd } from "../../runners/launch.ts";

export interface RunEnd extends ProcessEnd {
  /** Set where gz-ia cut it short. */
  stopReason?: StopReason | null;
  /** Set where nobody waits to be told which files it has changed. */
  isUnwatched?: boolean;
  /** Set where its provider would not serve it. `waits` pauses the session until then, where otherwise it fails. */
  turnedAway?: { kind: "limit" | "outage"; until: number; waits: boolean } | { kind: "login"; advice: string };
}

export interface Circumstances {
  isAgent: boolean;
  wasAskedToStop: boolean;
  wasSignalled: boolean;
}

/** By SIGHUP, SIGINT, SIGQUIT and SIGTERM, which a person or a shutdown sends. Any other signal is a crash. */
const STOPPED_STATUSES = [129, 130, 131, 143];
/** An agent that fails sooner than this, with nothing changed, has most likely met a fault that the next will meet too. */
const QUICK_FAILURE_MS = 30_000;

export const exitCodeOf = (end: ProcessEnd): number => (end.timedOut ? exitStatusOf("timeout") : end.status);

export function eventOf(end: RunEnd, { isAgent, wasAskedToStop, wasSignalled }: Circumstances): RunEvent {
  const { turnedAway, question } = end;
  const exitCode = exitCodeOf(end);
  const failure = end.reason ?? null;
  const ended = (...[outcome, details]: Parameters<typeof ending>): RunEvent => ({
    type: "ended",
    ending: ending(outcome, { exitCode, ...details }),
  });
  if (end.timedOut) return ended(isAgent ? "failed" : "stopped", { stopReason: "timeout", failure });
  const stopReason = wasAskedToStop ? "killed" : end.stopReason;
  if (stopReason) return ended("stopped", { stopReason });
  if (turnedAway?.kind === "login") return ended("failed", { cause: "login", failure });
  if (turnedAway?.waits) return { type: "paused", until: turnedAway.until, reason: turnedAway.kind };
  if (turnedAway) return ended("failed", { stopReason: turnedAway.kind, failure });
  if (wasSignalled && (!isAgent || STOPPED_STATUSES.includes(exitCode))) return ended("stopped");
  if (exitCode !== 0) return ended("failed", { failure });
  return question === undefined ? ended("done") : { type: "asked", question };
}

interface Run {
  id: string;
  task: Task;
  began: number;
  now: number;
}

export function signOf(event: RunEvent, turnedAway: RunEnd["turnedAway"], { id, task, began, now }: Run): Sign {
  if (turnedAway) return turnedAway.kind === "login" ? { ...turnedAway, id } : turnedAway;
  if (event.type !== "ended" || event.ending.outcome === "done") return { kind: "served", began };
  const { outcome, stopReason, changedNothing, failure, exitCode } = event.ending;
  const { step, attempt } = task.progress;
  const didNothing = outcome === "failed" && stopReason === null && changedNothing && step !== "check" && attempt === 1;
  // The developer has seen the failure of a run that did not wait in the queue.
  if (!didNothing || now - began > QUICK_FAILURE_MS || task.atOnce) return { kind: "other" };
  return {
    kind: "failures",
    id,
    advice: headline(failure?.trim().split("\n").at(-1) ?? `exit status ${exitCode}`, 200),
  };
}
