import { safeParse, summarize } from "valibot";
import type { Comment } from "../base/model/comment.ts";
import { HarnessError } from "../base/model/error.ts";
import { MCP_TOOLS, type McpInput, type McpToolName } from "../base/model/mcp-tools.ts";
import type { Session } from "../base/model/session.ts";
import { headline } from "../base/model/text.ts";
import { callingRecord } from "../core/context/caller.ts";
import type { Context } from "../core/context/context.ts";
import { appendEvent } from "../core/store/events.ts";
import { harnessFor } from "./harness.ts";
import { json, listPage, pageOf } from "./mcp-pages.ts";
import { type Caller, runSubagent, type Subagents, waitForSubagents } from "./mcp-subagents.ts";

export type CallTool = (name: string, input: unknown, signal: AbortSignal) => Promise<string>;

/** By the id of the session that calls. */
const subagentsOfSessions = new Map<string, Subagents>();

const LISTED_REPLIES = 5;

const noSubagents = (): Subagents => ({ started: [], starting: new Set() });

function listed({ id, name, state, needs, provider, task, branch, parentId, change }: Session) {
  const need = needs && { ...needs, text: needs.text.slice(0, 500) };
  return { id, name, state, needs: need, provider, task: task && headline(task, 200), branch, parentId, change };
}

/** So that even the longest thread fits on one page. */
function shortened({ code: _, replies, ...comment }: Comment) {
  const cut = (text: string, length: number): string =>
    text.length > length ? `${text.slice(0, length)} [cut short]` : text;
  const latest = replies.slice(-LISTED_REPLIES).map((reply) => ({ ...reply, text: cut(reply.text, 1000) }));
  const earlierReplies = replies.length - latest.length;
  return { ...comment, text: cut(comment.text, 4000), replies: latest, ...(earlierReplies > 0 && { earlierReplies }) };
}

const TOOLS: { [Name in McpToolName]: (caller: Caller, input: McpInput<Name>) => Promise<string> } = {
  async worktree_read({ harness }, { session_id, stat_only, paths, cursor }) {
    const review = await harness.read(session_id, { stat: stat_only, paths, markRead: false });
    return pageOf(review, cursor);
  },
  session_list: async ({ harness }, { cursor }) =>
    listPage("sessions", (await harness.list()).map(listed), ({ id }) => id, cursor),
  async session_log({ context }, { action }) {
    const record = callingRecord(context);
    if (record === null)
      throw new HarnessError("usage", "This server was not started in a session, so there is no log to add to.");
    appendEvent(context.layout, record.id, { type: "note", action });
    return "Noted.";
  },
  agent_run: runSubagent,
  agent_wait: waitForSubagents,
  async comment_list({ context, harness }, { session_id = callingRecord(context)?.id, cursor }) {
    if (session_id === undefined)
      throw new HarnessError("usage", "This server was not started in a session, so name one with session_id.");
    return listPage("comments", (await harness.comments(session_id)).map(shortened), ({ id }) => id, cursor);
  },
  async comment_add({ harness }, { session_id, path, line, end_line, text }) {
    return json(shortened(await harness.comment(session_id, { path, line, endLine: end_line, text })));
  },
  async comment_reply({ context }, { comment_id, text }) {
    await (await import("../land/review/comments/write.ts")).replyToComment(context, null, comment_id, text);
    return "Replied.";
  },
  ask_developer: ({ harness }, { text }) => harness.ask(text),
};

/** The call may come straight from a sandbox, so it is checked here and not only in the MCP server. */
function callTool(caller: Caller, name: unknown, input: unknown): Promise<string> {
  if (typeof name !== "string" || !Object.hasOwn(MCP_TOOLS, name))
    throw new HarnessError("usage", `There is no tool "${name}".`);
  const tool = name as McpToolName;
  const { output, issues } = safeParse(MCP_TOOLS[tool].input, input ?? {});
  if (issues) throw new HarnessError("usage", `Bad arguments for ${tool}: ${summarize(issues)}`);
  return TOOLS[tool](caller, output as never);
}

/** For a supervisor: does what session `id` asks, as that session. */
export function callToolFor(supervisor: Context, id: string, call: unknown, signal: AbortSignal): Promise<string> {
  const context = { ...supervisor, callerEnv: { ...supervisor.env, GZ_IA_SESSION: id }, notify() {} };
  const { name, input } = call as Record<string, unknown>;
  const subagents = subagentsOfSessions.get(id) ?? noSubagents();
  subagentsOfSessions.set(id, subagents);
  return callTool({ context, harness: harnessFor(context), subagents, signal }, name, input);
}

/** For a server that has no supervisor to ask. */
export function toolsFor(opened: Context): CallTool {
  const context: Context = { ...opened, answersAgent: true };
  const caller = { context, harness: harnessFor(context), subagents: noSubagents() };
  return (name, input, signal) => callTool({ ...caller, signal }, name, input);
}
