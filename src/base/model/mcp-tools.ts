import * as v from "valibot";

const described = <Schema extends v.GenericSchema>(schema: Schema, description: string) =>
  v.pipe(schema, v.description(description));

const words = (limit: number) => v.pipe(v.string(), v.minLength(1), v.maxLength(limit));
const sessionId = described(words(200), "A session's id, a unique prefix of it, or its name");
const lineNumber = v.pipe(v.number(), v.integer(), v.minValue(1));
const cursor = described(v.optional(v.string()), "From the end of the page before; keep the other arguments the same");

export const QUESTION_LIMIT = 10_000;

/** Everything that the MCP server offers. Nothing here integrates, deletes or pushes. */
export const MCP_TOOLS = {
  worktree_read: {
    description:
      "Read a session's work for review: its commits, changed files, warnings and diff, uncommitted changes included. " +
      "A long document comes in pages; the end of each gives the cursor for the next.",
    readOnly: true,
    input: v.strictObject({
      session_id: sessionId,
      stat_only: described(v.optional(v.boolean()), "Leave the diff out"),
      paths: described(v.optional(v.array(words(4096))), "Only these files or folders"),
      cursor,
    }),
  },
  session_list: {
    description: "List this repository's sessions, with the state of each and the size of its change.",
    readOnly: true,
    input: v.strictObject({ cursor }),
  },
  session_log: {
    description: "Add a progress note to your own session's events, for the developer to follow.",
    readOnly: false,
    input: v.strictObject({ action: described(words(4000), "What you did, or are about to do") }),
  },
  agent_run: {
    description:
      "Start a subagent in its own worktree and branch, from your current work, and return its final message and " +
      "changed files. Its work is committed to its branch, which you may merge into yours. " +
      'If the state comes back as "working", call agent_wait.',
    readOnly: false,
    input: v.strictObject({
      description: described(words(200), "A few words on the task"),
      prompt: described(v.string(), "The whole task: the subagent sees nothing of your conversation"),
      isolation: described(
        v.optional(v.picklist(["worktree", "none"])),
        'Default "worktree". "none" works in your folder',
      ),
      agent: described(v.optional(words(200)), "The name of an agent definition"),
      provider: described(v.optional(words(200)), "Default: your own"),
      background: described(v.optional(v.boolean()), "Return at once, so that several subagents can work together"),
    }),
  },
  agent_wait: {
    description: 'Wait for a subagent and return its result. While the state is "working", call this again.',
    readOnly: true,
    input: v.strictObject({
      session_id: described(v.optional(words(200)), "Default: every subagent that you started"),
      cursor: described(v.optional(v.string()), "From a reply that was cut short"),
    }),
  },
  comment_list: {
    description:
      "List the review comments on a session, with where their lines are now, their state and their replies.",
    readOnly: true,
    input: v.strictObject({ session_id: described(v.optional(words(200)), "Default: your own session"), cursor }),
  },
  comment_add: {
    description: "Add a review comment on a file of a session, or on lines of that file as it is now.",
    readOnly: false,
    input: v.strictObject({
      session_id: sessionId,
      path: described(words(4096), "Relative to the repository's root"),
      line: described(v.optional(lineNumber), "From 1. Leave it out to comment on the whole file"),
      end_line: described(v.optional(lineNumber), "The last line of a range"),
      text: words(10_000),
    }),
  },
  comment_reply: {
    description: "Answer a review comment. Only the developer resolves one.",
    readOnly: false,
    input: v.strictObject({ comment_id: words(200), text: words(10_000) }),
  },
  ask_developer: {
    description:
      "Ask the developer, when you cannot or should not go on: the task is unclear or impossible, or a check " +
      "could only pass by cheating. Then end your turn. The answer comes as your next message.",
    readOnly: false,
    input: v.strictObject({ text: described(words(QUESTION_LIMIT), "The question, with what you have found") }),
  },
};

export type McpToolName = keyof typeof MCP_TOOLS;
export type McpInput<Name extends McpToolName> = v.InferOutput<(typeof MCP_TOOLS)[Name]["input"]>;
