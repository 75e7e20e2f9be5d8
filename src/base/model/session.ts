import { exitStatusOf } from "./error.ts";
import type { Evidence } from "./evidence.ts";
import type { PullRequest } from "./publish.ts";

export const SESSION_STATES = [
  "ready",
  "working",
  "waiting",
  "done",
  "failed",
  "stopped",
  "no-changes",
  "integrated",
  "queued",
  "paused",
] as const;
export type SessionState = (typeof SESSION_STATES)[number];

export const TRAIN_STATUSES = ["ready", "repaired", "conflicts", "breaks", "held"] as const;
export type TrainStatus = (typeof TRAIN_STATUSES)[number];

export const STOP_REASONS = [
  "timeout",
  "idle",
  "cost",
  "tokens",
  "memory",
  "disk",
  "limit",
  "outage",
  "killed",
  "interrupted",
] as const;
export type StopReason = (typeof STOP_REASONS)[number];

export const STOP_WORDS: Record<StopReason, string> = {
  timeout: "timed out",
  idle: "idle for too long",
  cost: "over its cost budget",
  tokens: "over its token budget",
  memory: "over its memory budget",
  disk: "the disk is nearly full",
  limit: "at a usage limit",
  outage: "its provider is out of service",
  killed: "stopped on request",
  interrupted: "interrupted",
};

/** How the session's work fared in its check. `outdated` means that the files have changed since. */
export interface SessionCheck {
  command: string;
  status: "passed" | "failed" | "outdated";
  attempts: number;
  /** Null where there is no report, so that only the exit status is known. An outdated check has no evidence. */
  tests: Evidence["tests"];
  concerns: Evidence["concerns"];
  failures: Evidence["failures"];
  /** Set when it is outdated and had failed. That failure stands until the check passes. */
  hadFailed?: true;
}

export const hasFailedCheck = (check: SessionCheck | null): boolean =>
  check?.status === "failed" || check?.hadFailed === true;

/** Its run failed on its check alone, and that has passed since. */
export const hasPassedSince = (exitCode: number | null, check: Pick<SessionCheck, "status"> | null): boolean =>
  exitCode === exitStatusOf("check-failed") && check?.status === "passed";

export const PERMISSIONS = ["readonly", "supervised", "autonomous"] as const;
export type Permission = (typeof PERMISSIONS)[number];

export type Isolation = "worktree" | "none";

/** The internet, only a loopback, all that the machine reaches, or these hosts, of which `open` may be one. */
export type Network = "open" | "none" | "host" | string[];

export type Env = Readonly<Record<string, string | undefined>>;

/** How far a session's work is from the branch checked out in the base. */
export interface ChangeSummary {
  files: number;
  additions: number;
  deletions: number;
  commits: number;
  behind: number;
  merge: "unchanged" | "clean" | "conflicts" | "blocked" | "integrated";
  conflicts: string[];
  /** Why `get` would stop, other than at a conflict with the branch. `merge` is then `blocked`, unless files conflict too. */
  refusal?: string;
  /** All that stops `get` is that it builds on commits which the branch lacks. */
  lacksAncestors?: true;
  /** Files in which the branch has other lines where an earlier get put the session's. They count as delivered. */
  unconfirmed?: string[];
}

export interface Usage {
  toolCalls: number;
  refusals: number;
  inputTokens: number;
  outputTokens: number;
  costUsd: number;
}

/** What a session needs of the developer, and why, in a line or a few. */
export interface Need {
  kind: "answer" | "login" | "resume" | "failure" | "concern" | "conflict" | "review";
  text: string;
}

export interface Session {
  id: string;
  name: string | null;
  state: SessionState;
  needs: Need | null;
  /** Null when the session runs a plain command, or nothing. */
  provider: string | null;
  isWorktree: boolean;
  sandboxed: boolean;
  /** The runner that it is on, or null for this machine. `path` is then a mirror of its worktree there. */
  runner: string | null;
  /** Why that mirror may be behind, as when the runner is out of reach. */
  runnerProblem?: string;
  isOutOfReach?: true;
  path: string;
  branch: string | null;
  /** Null when the base was on a detached HEAD. */
  baseBranch: string | null;
  baseCommit: string | null;
  exitCode: number | null;
  createdAt: string;
  updatedAt: string;
  /** The description, prompt or command that the session was started with. */
  task: string | null;
  parentId: string | null;
  /** The first of the session's ten ports. */
  port: number | null;
  finalMessage: string | null;
  check: SessionCheck | null;
  /** Why its last run was cut short, or why it stands still in the queue. */
  stopReason: StopReason | null;
  /** When a paused session goes on, if it then gets a slot. */
  resumeAt: string | null;
  /** What a queued or paused session waits for, in words. */
  waitingFor?: string;
  /** While it is queued: the ids of the sessions that it starts after. */
  startsAfter?: string[];
  /** What keeps it from running until the developer acts. `after` is a session that it follows. */
  heldBy?: "login" | "failures" | "disk" | "after";
  /** What its agent has asked, while it waits for the answer. */
  question?: string;
  /** The lines that explain why its last run failed. */
  failure?: string;
  /** Set when its last run was a chat. */
  isChat?: true;
  /** What it had cost when its last run ended, where the client tells. */
  costUsd?: number;
  /** How these files fared in the last train, if they were in one. */
  train?: { status: TrainStatus; with: string[]; why: string | null };
  /** As last heard from the forge. */
  pullRequest: PullRequest | null;
  /** From `list` and `show`, while the session has a worktree. */
  change?: ChangeSummary;
  /** From `list` and `show`: the sessions that it follows, and that must be integrated first. */
  landsAfter?: string[];
  /** From `list` and `show`: where `publish` last pushed it, and whether that has its present files. */
  pushed?: { remote: string; branch: string; isCurrent: boolean };
  /** From `show`. */
  usage?: Usage;
  /** Why the session could not be inspected. */
  problem?: string;
  /** The problem is that its worktree is gone. */
  isWorktreeLost?: true;
}

export interface DeletedSession extends Session {
  deletedAt: string;
  reason: RemovalReason;
  /** Null for work that the sweep archived, which is kept for good. */
  expiresAt: string | null;
}

export type RemovalReason = "deleted" | "unchanged" | "integrated" | "archived";

/** An agent or a command runs in it, perhaps waiting for input. */
export function isRunning({ state, question }: Pick<Session, "state" | "question">): boolean {
  return state === "working" || (state === "waiting" && question === undefined);
}

/** It is running, or has a place in the queue. */
export function isActive(session: Pick<Session, "state" | "question">): boolean {
  return isRunning(session) || session.state === "queued" || session.state === "paused";
}

export const SESSION_ID = /^[0-9a-f]{8}$/;

export function branchOf(id: string): string {
  return `harness/${id}`;
}

export function branchRef(id: string): string {
  return `refs/heads/${branchOf(id)}`;
}

/** What to type in a command to name this session: its name, unless that would need quoting. */
export function handleOf({ id, name }: { id: string; name: string | null }): string {
  return name !== null && /^[\p{L}\p{N}_][\p{L}\p{N}_./-]*$/u.test(name) ? name : id;
}
