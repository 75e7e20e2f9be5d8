import { type CommitDetails, isOwnCommit } from "../../base/git/commits.ts";

/** Marks the commit that `get` makes of uncommitted work. It has the developer's name, so nothing else tells it. */
export const SAVED_TRAILER = "Gz-Ia-Saved:";

export const isMerge = ({ parents }: CommitDetails): boolean => parents.includes(" ");

/** A commit that gz-ia made of whatever lay in the worktree. Nobody chose its contents. */
export function isSafetyCommit(commit: CommitDetails): boolean {
  return !isMerge(commit) && (isOwnCommit(commit) || commit.body.includes(SAVED_TRAILER));
}

export const isAgentsCommit = (commit: CommitDetails): boolean => !isMerge(commit) && !isSafetyCommit(commit);
