import { DAY_MS } from "./duration.ts";
import type { SessionEvent } from "./event.ts";
import type { Harness } from "./harness.ts";
import { handleOf, type Session } from "./session.ts";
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

const EVENT_WORDS: { [Type in SessionEvent["type"]]: (event: Extract<SessionEvent, { type: Type }>) => string } = {
  created: ({ baseCommit }) => (baseCommit ? `Created from ${shortId(baseCommit)}` : "Created"),
  started: ({ sandboxed, command }) =>
    `Started${sandboxed ? " in the sandbox" : ""}: ${command.map(shellWord).join(" ")}`,
  exited: ({ signal, exitCode }) => (signal ? `Ended by ${signal}` : `Exited with status ${exitCode}`),
  stopped: ({ reason }) => `Stopped: ${reason}`,
  state: ({ state }) => (state === "waiting" ? "Waiting for input" : "Working"),
  tool: ({ tool, summary }) => `${tool} ${summary}`,
  refused: ({ what, reason }) => `Refused ${what}: ${reason}`,
  usage: (used) => `${used.inputTokens} tokens in, ${used.outputTokens} out, $${used.costUsd.toFixed(2)}`,
  message: ({ text }) => text,
  question: ({ text }) => `Asked: ${text}`,
  prompt: ({ text }) => `Was told: ${text}`,
  note: ({ action }) => `Note: ${action}`,
  warning: ({ message, hints }) => [`Warning: ${message}`, ...hints].join("\n"),
  subagent: ({ id, description }) => `Started the subagent ${id}: ${description}`,
  checkpoint: ({ checkpoint }) => `Checkpoint ${checkpoint}`,
  checked: ({ failure, command }) => failure ?? `The check passed: ${command}`,
  rewound: ({ checkpoint }) => `Rewound to checkpoint ${checkpoint}`,
  synced: ({ conflicts }) => (conflicts[0] ? `Synced, with conflicts in ${listOf(conflicts)}` : "Synced with the base"),
  integrated: ({ commit }) => (commit ? `Integrated as ${shortId(commit)}` : "Staged in the base checkout"),
  undone: ({ what }) => `Undone: ${what}`,
  removed: ({ reason }) => `Removed: ${reason}`,
  restored: () => "Restored",
};

/** May hold an agent's text as it came: make it printable before it goes to a terminal. */
export function eventInWords(event: SessionEvent): string {
  // A later release may have written a type that this one lacks.
  if (!Object.hasOwn(EVENT_WORDS, event.type)) return event.type;
  return (EVENT_WORDS[event.type] as (event: SessionEvent) => string)(event);
}

/** Gives the function that calls each of the present sessions by its name. */
export async function sessionNamer(harness: Harness): Promise<(id: string) => string> {
  const sessions = await harness.list({ changes: false });
  return (id) => handleOf(sessions.find((session) => session.id === id) ?? { id, name: null });
}
