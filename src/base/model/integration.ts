import type { CheckResult } from "./check.ts";
import type { ErrorReport } from "./error.ts";
import type { ChangedFile, Checkpoint } from "./review.ts";
import type { Session } from "./session.ts";

export interface GetOptions {
  squash?: boolean;
  /** False leaves the result staged. */
  commit?: boolean;
  message?: string;
  dryRun?: boolean;
  /** Delete each session once it is integrated. */
  delete?: boolean;
  /** Tick the box of each task that lands, in the list that it came from. Default: as configured. */
  tick?: boolean;
  /** A shell command that must pass besides the session's check and the config's, or false for no check at all. */
  check?: string | false;
  /** Run a check even if its verdict is known. */
  recheck?: boolean;
  /** Refuse unless the diff ends at this snapshot, and begins where it did when it was read. */
  expect?: string;
  /** With `expect`: the `baseCommit` of that diff, in place of the one that `read` last showed. */
  from?: string;
  /** Merge the session's own commits even if they hold lines or files that its diff lacks. */
  keepCommits?: boolean;
  leaveConflicts?: boolean;
  /** Integrate even while the agent is working. */
  force?: boolean;
  /** Only these files or folders, relative to the repository's root, as a squash. The rest stays on offer. */
  paths?: string[];
  /** A branch that is not checked out, made from HEAD if it is missing. No file is touched. */
  into?: string;
  /** Go ahead beside uncommitted changes to other files. */
  allowDirty?: boolean;
  /** Offer all of the session's work, whatever was integrated before. */
  again?: boolean;
  /**
   * True runs your hooks outside the sandbox, even on a sandboxed session's code. By default they run inside one. Where
   * none can be made, a function is shown the warning and answers, and with no function `get` refuses.
   */
  runHooks?: true | ((warning: string) => Promise<boolean>);
  /** What to do about commits that the session began from and the target lacks. */
  ancestors?: "leave-out" | "include";
}

export interface PassingOptions extends GetOptions {
  /** Sessions to leave out, with those that build on them. */
  except?: string[];
}

export interface GetOutcome {
  id: string;
  name: string | null;
  outcome: "integrated" | "staged" | "nothing-new" | "planned" | "skipped";
  commit: string | null;
  snapshot: string | null;
  files: ChangedFile[];
  warnings: string[];
  deleted: boolean;
  /** Files that were passed over as delivered, though only the record says so. */
  unconfirmed?: string[];
  /** The check that it passed, if one was run. */
  check?: CheckResult;
  /** What each of the commits did that made it fit the train. */
  repairs?: string[];
  /** Why it was skipped. */
  error?: ErrorReport;
}

export interface GetResult {
  /** Null on a detached HEAD. */
  branch: string | null;
  results: GetOutcome[];
}

export interface SyncResult {
  session: Session;
  outcome: "up-to-date" | "merged" | "resolved";
}

export interface DropOptions {
  /** As for `get`. */
  expect?: string;
  from?: string;
  /** In one file, only the changes within these lines of the session's version, counted from 1. */
  lines?: { first: number; last: number };
}

export interface DropResult {
  /** The files whose changes were taken out. */
  paths: string[];
  /** How the session was just before. */
  checkpoint: Checkpoint;
}
