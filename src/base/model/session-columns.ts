import { dollars, reasonInWords } from "./attention.ts";
import { now } from "./clock.ts";
import { evidenceLine, holdingConcerns } from "./evidence.ts";
import { pullRequestInWords } from "./publish.ts";
import type { Session, SessionState } from "./session.ts";
import type { Column, Styles } from "./table.ts";
import { plural } from "./text.ts";
import { ageOf, cannotMerge, mergeInWords, runnerInWords } from "./wording.ts";

const isHeld = (check: Session["check"]): boolean => holdingConcerns(check).length > 0;

const STATE_STYLES: Partial<Record<SessionState, Styles>> = {
  working: "cyan",
  waiting: ["yellow", "bold", "inverse"],
  paused: "yellow",
  queued: "dim",
  failed: "red",
  done: "green",
  "no-changes": "dim",
  integrated: "dim",
};

export function sizeOf({ change }: Session): string {
  return change && change.files > 0 ? `${plural(change.files, "file")} +${change.additions} -${change.deletions}` : "";
}

export const PROVIDER: Column<Session> = { title: "AGENT", text: ({ provider }) => provider ?? "", expendable: 3 };

/** What `list` and the dashboard say of each session, after its name. */
export const SESSION_COLUMNS: Column<Session>[] = [
  PROVIDER,
  { title: "RUNNER", text: runnerInWords, style: ({ runnerProblem }) => (runnerProblem ? "red" : undefined) },
  {
    title: "STATE",
    text: ({ state }) => (state === "waiting" ? "NEEDS INPUT" : state),
    style: ({ state }) => STATE_STYLES[state],
  },
  { title: "WHY", text: reasonInWords, shrinksTo: 11 },
  {
    title: "CHECK",
    text: ({ check }) => (check && (check.tests || isHeld(check)) ? evidenceLine(check) : (check?.status ?? "")),
    style: ({ check }) =>
      check?.status === "failed" ? "red" : isHeld(check) ? "yellow" : check?.status === "passed" ? "green" : undefined,
    shrinksTo: 14,
  },
  { title: "COST", text: ({ costUsd }) => dollars(costUsd), expendable: 6 },
  { title: "AGE", text: ({ createdAt }) => ageOf(createdAt, now()), expendable: 4 },
  { title: "CHANGES", text: sizeOf, expendable: 5 },
  { title: "BEHIND", text: ({ change }) => (change?.behind ? String(change.behind) : ""), expendable: 2 },
  { title: "MERGE", text: mergeInWords, style: (session) => (cannotMerge(session) ? "red" : undefined) },
  {
    title: "PULL REQUEST",
    text: ({ pullRequest, state }) => (pullRequest ? pullRequestInWords(pullRequest, state === "integrated") : ""),
    style: ({ pullRequest, state }) => (pullRequest?.checks === "failed" && state !== "integrated" ? "red" : undefined),
  },
];
