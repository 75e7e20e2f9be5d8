import type { Comment } from "../../../../base/model/comment.ts";
import type { DiffHunk, FileDiff } from "../../../../base/model/diff.ts";

/** What can be done to the files of one session's diff. A comparison has none of it. */
export interface Reviewing {
  snapshot: string;
  comments: Comment[];
  isViewed(file: FileDiff): boolean;
  setViewed(file: FileDiff, isViewed: boolean): void;
  drop?(file: FileDiff, hunk?: DiffHunk): void;
  choice: { leftOut: ReadonlySet<string>; set?(paths: string[], isTaken: boolean): void };
}
