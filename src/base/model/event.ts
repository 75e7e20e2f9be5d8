import type { Hint } from "./error.ts";

/** Something that happened in a session, before it is stamped with a time. */
export type EventBody =
  | { type: "created"; baseCommit: string | null }
  | { type: "started"; command: string[]; sandboxed: boolean }
  | { type: "exited"; exitCode: number; signal: string | null }
  | { type: "stopped"; reason: string }
  | { type: "state"; state: "working" | "waiting" }
  | { type: "tool"; tool: string; summary: string }
  | { type: "refused"; layer: "git" | "tool" | "permission" | "network"; what: string; reason: string }
  | { type: "usage"; inputTokens: number; outputTokens: number; costUsd: number }
  | { type: "message"; text: string }
  /** What the agent asked of the developer. */
  | { type: "question"; text: string }
  /** What the agent was told after its task. */
  | { type: "prompt"; text: string }
  | { type: "note"; action: string }
  | { type: "warning"; message: string; hints: string[] }
  | { type: "subagent"; id: string; description: string }
  | { type: "checkpoint"; checkpoint: number }
  | { type: "checked"; command: string; status: "passed" | "failed"; failure: string | null }
  | { type: "rewound"; checkpoint: number }
  | { type: "synced"; commit: string; conflicts: string[] }
  | { type: "integrated"; commit: string | null; snapshot: string }
  | { type: "undone"; what: string }
  | { type: "removed"; reason: string }
  | { type: "restored" };

/** Later releases may add types: readers should pass over those that they do not know. */
export type SessionEvent = { time: string } & EventBody;

/** Something to tell the user while work goes on. Front ends decide how, or whether, to show it. */
export interface Notice {
  /** `progress` announces a step that may take a while. `output` is a line from a hook, or from setup, teardown or check. */
  level: "progress" | "output" | "info" | "warning";
  message: string;
  hints?: string[];
  /** The hints, with each command as data. */
  advice?: Hint[];
  /** On the notice that a run begins with: its session's id. */
  announces?: string;
}
