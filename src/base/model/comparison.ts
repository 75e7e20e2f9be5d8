import type { Session, Usage } from "./session.ts";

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
