/** Every command by name, under the job that it is for. */
export const JOBS: Record<string, string[]> = {
  Start: ["run", "chat", "new", "exec"],
  Steer: ["send", "attach", "resume", "kill", "ask"],
  Watch: ["list", "show", "logs", "wait", "path"],
  Review: ["read", "diff", "web", "preview", "comment", "comments", "check", "compare", "conflicts"],
  Land: ["train", "get", "drop", "sync", "publish"],
  "Go back": ["undo", "redo", "history", "restore", "checkpoints", "rewind"],
  "Clean up": ["delete", "prune", "uninstall"],
  "Set up": ["init", "doctor", "trust", "warm", "completion", "mcp", "integrate"],
};

/** What `gz-ia --help` prints. It must fit 24 lines of 80 columns. */
export const OVERVIEW = `Usage: gz-ia [options] [command]
Run many AI coding agents at once, each in its own git worktree.

  gz-ia run --name fix -i "Fix the failing test"  # give an agent a task
  gz-ia list                                      # see how the sessions stand
  gz-ia read fix                                  # review its work
  gz-ia get fix --squash --delete                 # integrate it, and clean up
  gz-ia undo                                      # take that back

${Object.entries(JOBS)
  .map(([job, names]) => `${`${job}:`.padEnd(11)}${names.join("  ")}`)
  .join("\n")}

  -d, --dir <path>  the project's folder (default: the current one)
  -V, --version     print the version
  -h, --help        after a command: its options, and an example

A line on each command: gz-ia help --all. With no command: the dashboard.
`;
