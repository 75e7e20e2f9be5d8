import { DAY_MS } from "./duration.ts";
import type { SessionEvent } from "./event.ts";
import type { Harness } from "./harness.ts";
import type { Session } from "./session.ts";
import { handleOf } from "./session.ts";
import { listOf, plural, shellWord, shortId } from "./text.ts";

const AGE_UNITS: [ms: number, unit: string][] = [
  [DAY_MS, "d"],
  [3_600_000, "h"],
  [60_000, "m"],
];

export function ageOf(time: string, now: number): string {
  const elapsed = now - Date.parse(time);
  const [ms, unit] = AGE_UNITS.find(([length]) => elapsed >= length) ?? [];
  return ms === undefined ? "now" : `${Math.floor(elapsed / ms)}${unit}`;
}

/** How a session would merge. Empty while it has no changes, or has not been inspected. */
export function mergeInWords({ change, problem, isWorktreeLost, landsAfter }: Session): string {
  if (problem) return isWorktreeLost ? "missing" : "unreadable";
  if (!change || change.merge === "unchanged") return "";
  if (change.refusal) return "blocked";
  if (landsAfter && change.merge === "clean") return `after ${landsAfter.at(-1)}`;
  return change.merge === "conflicts" ? plural(change.conflicts.length, "conflict") : change.merge;
}

/** Whether what `mergeInWords` says would stop a `get`. */
export const cannotMerge = ({ change, problem }: Session): boolean =>
  Boolean(problem) || change?.merge === "conflicts" || change?.merge === "blocked";

/** As in "big, out of reach". Empty for a session on this machine. */
export function runnerInWords({ runner, runnerProblem, isOutOfReach }: Session): string {
  if (!runnerProblem) return runner ?? "";
  return `${runner}, ${isOutOfReach ? "out of reach" : "behind"}`;
}

/** May hold an agent's text as it came: make it printable before it goes to a terminal. */
export function eventInWords(event: SessionEvent): string {
  switch (event.type) {
    case "created":
      return event.baseCommit ? `Created from ${shortId(event.baseCommit)}` : "Created";
    case "started":
      return `Started${event.sandboxed ? " in the sandbox" : ""}: ${event.command.map(shellWord).join(" ")}`;
    case "exited":
      return event.signal ? `Ended by ${event.signal}` : `Exited with status ${event.exitCode}`;
    case "stopped":
      return `Stopped: ${event.reason}`;
    case "state":
      return event.state === "waiting" ? "Waiting for input" : "Working";
    case "tool":
      return `${event.tool} ${event.summary}`;
    case "refused":
      return `Refused ${event.what}: ${event.reason}`;
    case "usage":
      return `${event.inputTokens} tokens in, ${event.outputTokens} out, $${event.costUsd.toFixed(2)}`;
    case "message":
      return event.text;
    case "question":
      return `Asked: ${event.text}`;
    case "prompt":
      return `Was told: ${event.text}`;
    case "note":
      return `Note: ${event.action}`;
    case "warning":
      return [`Warning: ${event.message}`, ...event.hints].join("\n");
    case "subagent":
      return `Started the subagent ${event.id}: ${event.description}`;
    case "checkpoint":
      return `Checkpoint ${event.checkpoint}`;
    case "checked":
      return event.failure ?? `The check passed: ${event.command}`;
    case "rewound":
      return `Rewound to checkpoint ${event.checkpoint}`;
    case "synced":
      return event.conflicts.length > 0
        ? `Synced, with conflicts in ${listOf(event.conflicts)}`
        : "Synced with the base";
    case "integrated":
      return event.commit ? `Integrated as ${shortId(event.commit)}` : "Staged in the base checkout";
    case "undone":
      return `Undone: ${event.what}`;
    case "removed":
      return `Removed: ${event.reason}`;
    case "restored":
      return "Restored";
    default:
      // Written by a later release.
      return (event as { type: string }).type;
  }
}

/** Gives the function that calls each of the present sessions by its name. */
export async function sessionNamer(harness: Harness): Promise<(id: string) => string> {
  const sessions = await harness.list({ changes: false });
  return (id) => handleOf(sessions.find((session) => session.id === id) ?? { id, name: null });
}
