// A refusal names commands for a terminal. The page offers a button for each that it can do itself.

import type { CommandHint, Hint } from "../../../base/model/error.ts";
import type { Session } from "../../../base/model/session.ts";
import type { Job } from "../jobs.ts";
import type { Remedy } from "./triage.ts";

type Step =
  | { kind: "change"; name: string; input: object }
  | { kind: "remedy"; remedy: Remedy; session: Session }
  | { kind: "open"; session: Session }
  | { kind: "trust" };

export interface WayOn {
  label: string;
  step: Step;
  replaces?: Hint;
}

const REMEDY_FOR: Record<string, Remedy> = {
  sync: "resolve",
  send: "retry",
  check: "check",
  kill: "stop",
  delete: "delete",
};

const again = ({ name, input }: Job, more: object = {}): Step => ({
  kind: "change",
  name,
  input: { ...input, ...more },
});

function stepFor(
  { command: [program, verb = "", target, ...flags] }: CommandHint,
  job: Job,
  sessions: Session[],
): Step | null {
  const session = sessions.find(({ id, name }) => id === target || name === target);
  const remedy = REMEDY_FOR[verb];
  if (program !== "gz-ia") return null;
  if (verb === "trust") return { kind: "trust" };
  if (verb === "undo" && target && flags.length === 0)
    return { kind: "change", name: "undo", input: { operation: target } };
  if (verb === "resume" && target === "--all") return { kind: "change", name: "resumeAll", input: {} };
  if (verb === "get" && job.name === "integrate" && flags.length === 1) {
    if (flags[0] === "--with-ancestors") return again(job, { ancestors: "include" });
    if (flags[0] === "--only-session") return again(job, { ancestors: "leave-out" });
  }
  if (!session || flags.includes("--comments")) return null;
  if (["read", "show", "logs"].includes(verb)) return { kind: "open", session };
  return remedy ? { kind: "remedy", remedy, session } : null;
}

/** What can be done next about a job that has ended. */
export function waysOn(job: Job, sessions: Session[]): WayOn[] {
  const { outcome, error, undo } = job;
  const ways: WayOn[] = [];
  if (outcome?.consent) ways.push({ label: outcome.consent.label, step: again(job, outcome.consent.input) });
  for (const next of error?.hints ?? []) {
    const step = typeof next === "string" ? null : stepFor(next, job, sessions);
    if (step) ways.push({ label: (next as CommandHint).purpose, step, replaces: next });
  }
  if (error?.code === "dirty-base" && ["integrate", "landTrain"].includes(job.name) && !("allowDirty" in job.input))
    ways.push({ label: "Go ahead beside my uncommitted changes", step: again(job, { allowDirty: true }) });
  if (undo) ways.push({ label: "Undo", step: { kind: "change", name: "undo", input: { operation: undo } } });
  else if (error && error.code !== "usage") ways.push({ label: "Try again", step: again(job) });
  return ways;
}
