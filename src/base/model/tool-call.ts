/** What an agent is about to do, in the same terms for every client. Relative paths start from `cwd`. */
export type ToolCall =
  { kind: "shell"; command: string; cwd: string } | { kind: "write"; paths: string[]; cwd: string } | { kind: "other" };

/** The tool guard's "no", worded for the model that will read it. */
export interface Refusal {
  reason: string;
}
