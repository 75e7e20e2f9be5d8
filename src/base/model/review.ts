import type { Comment } from "./comment.ts";
import type { Session, Usage } from "./session.ts";

export type FileStatus = "added" | "modified" | "deleted" | "renamed" | "type-changed";

export interface ChangedFile {
  path: string;
  status: FileStatus;
  additions: number;
  deletions: number;
  binary: boolean;
  /** Only for a rename. */
  oldPath?: string;
}

export interface CommitSummary {
  id: string;
  subject: string;
  author: string;
  date: string;
}

/** A commit that makes a session fit with those before it in the train. It lands right after the session's own. */
export interface Repair {
  /** Its parent has the files before the repair. */
  commit: string;
  summary: string;
  files: ChangedFile[];
  diff: string;
}

/** What a session was asked, what it answered, and how its check went. */
export type Account = Pick<Review, "task" | "prompt" | "finalMessage" | "needs" | "check" | "checkOutput">;

/** The standard review document. */
export interface Review {
  id: string;
  name: string | null;
  task: Session["task"];
  /** The agent's first prompt, where that is more than the session's `task`. */
  prompt?: string;
  finalMessage: Session["finalMessage"];
  needs: Session["needs"];
  check: Session["check"];
  /** What its check printed, if that failed. */
  checkOutput?: string;
  branch: string;
  /** The commit that the diff starts from. */
  baseCommit: string;
  /** The tree that the diff ends at. Pass it to `get` as `expect`. */
  snapshot: string;
  /** The newest 500 at most. */
  commits: CommitSummary[];
  commitCount: number;
  files: ChangedFile[];
  warnings: string[];
  /** Those that are not resolved. */
  comments: Comment[];
  /** What lands with it in the train, beside its own diff. */
  repairs: Repair[];
  diff: string;
  /** Whether `diff` stops early. */
  truncated: boolean;
}

export interface ConflictReport {
  withBase: { id: string; files: string[] }[];
  pairs: { ids: [string, string]; files: string[] }[];
  order: string[];
}

export interface Checkpoint {
  number: number;
  commit: string;
  time: string;
  label: string;
}

export interface DiffOptions {
  stat?: boolean;
  paths?: string[];
  /** All of the session's work, as `get` with `again` offers it. */
  again?: boolean;
}

export interface ReadOptions extends DiffOptions {
  /** Show only what changed since the developer last read the session. */
  sinceRead?: boolean;
  /** Default: 8 MB. */
  maxDiffBytes?: number;
  /** Whether this counts as the developer's review, for `sinceRead` and `get`. Default: true, outside sessions. */
  markRead?: boolean;
}

export interface Attempt extends Session {
  usage: Usage;
  /** How long its processes have run, without the time that it was queued or paused. */
  durationMs: number;
  /** Its work on a start that all the attempts share. Null if it has no worktree, or there is no such start. */
  tree: string | null;
}

export interface Comparison {
  sessions: Attempt[];
  /** The changed files in which they differ. Each of `versions` is the ids of the sessions that made the same change. */
  files: { path: string; versions: string[][] }[];
  /** The files that all of them changed in the same way. */
  same: string[];
}
