import type { Checkout, RawPath } from "../../base/git/run.ts";
import type { Snapshot } from "../../base/git/snapshot.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { UnfinishedCommand } from "./unfinished-command.ts";

/** All that a session holds at one moment. */
export interface Inspection {
  record: SessionRecord;
  checkout: Checkout;
  snapshot: Snapshot;
  /** The commit that the snapshot lies on. */
  head: string;
  /** The session's branches by full name. */
  branches: Map<string, string>;
  /** Files that a merge in the worktree has left conflicted. */
  unresolved: RawPath[];
  /** The git command that it is in the middle of. */
  unfinished: UnfinishedCommand | null;
  /** Work that the snapshot and its history do not hold, in words. */
  otherWork: string[];
}
