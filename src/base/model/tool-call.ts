/** What an agent is about to do, in the same terms for every client. Relative paths start from `cwd`. */
export type ToolCall =
  { kind: "shell"; command: string; cwd: string } | { kind: "write"; paths: string[]; cwd: string } | { kind: "other" };

/** The tool guard's "no", worded for the model that will read it. */
export interface Refusal {
  reason: string;
}

/** What the tool guard must sometimes know of the repository. It costs git calls, so it is read only on demand. */
export interface GuardFacts {
  /** Every local branch, without `refs/heads/`. */
  branches: string[];
  /** Newest first. `branch` is the one that the entry was made on, which tells whose it is. */
  stashes: { branch: string | null }[];
  /** What `git stash` would find to save in the worktree. With nothing, it makes no entry. */
  changes: "tracked" | "untracked" | "none";
  /** Git's configured aliases, by lower-case name. */
  aliases: Record<string, string>;
}
