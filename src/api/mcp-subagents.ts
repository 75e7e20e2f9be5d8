import { setTimeout as sleep } from "node:timers/promises";
import { isStuck } from "../base/model/attention.ts";
import type { HarnessError } from "../base/model/error.ts";
import type { Harness } from "../base/model/harness.ts";
import type { McpInput } from "../base/model/mcp-tools.ts";
import { hasFailedCheck, isActive } from "../base/model/session.ts";
import { callingRecord } from "../core/context/caller.ts";
import type { Context } from "../core/context/context.ts";
import { findRecord } from "../core/store/records.ts";
import { childrenOf } from "../run/agents/subagents.ts";
import { runnerOf } from "../runners/runner-of.ts";
import { firstThatFit, json, listPage, PAGE_BYTES, partOf } from "./mcp-pages.ts";

/** Clients give up on a tool after about a minute, so a longer wait is made of several calls. */
const CALL_MS = 50_000;
/** Of a page, what one result among many may have at the least. */
const LEAST_RESULT_BYTES = 2000;
/** What a result needs beside its message and its files. */
const RESULT_FRAME_BYTES = 800;

/** What one caller has started. It lasts from call to call. */
export interface Subagents {
  /** For a caller that is no session, and so is nobody's parent. */
  started: string[];
  /** Starts that outlasted their call. Each gives its session's id, or the reason that there is none. */
  starting: Set<Promise<string>>;
}

export interface Caller {
  context: Context;
  harness: Harness;
  subagents: Subagents;
  /** Aborts when the client cancels the call or goes away. */
  signal: AbortSignal;
}

const STILL_STARTING = {
  session: { id: null, state: "working" },
  finalMessage: null,
  files: [],
  next: "Its worktree is still being set up. Do not start it again: call agent_wait with no session_id.",
};

async function resultOf({ harness }: Caller, id: string, bytes = PAGE_BYTES, cursor?: string) {
  const session = await harness.show(id);
  const { name, state, provider, isWorktree, branch, path, exitCode, finalMessage, change, check } = session;
  const needs =
    isStuck(session) && session.needs ? { ...session.needs, text: session.needs.text.slice(0, 250) } : undefined;
  const isBusy = isActive(session);
  const changed = change && !isBusy ? (await harness.read(id, { stat: true, markRead: false })).files : [];
  const room = bytes - RESULT_FRAME_BYTES - Buffer.byteLength(json([needs ?? ""]));
  const files = firstThatFit(
    changed.map(({ path, status, additions, deletions }) => ({ path, status, additions, deletions })),
    room / 2,
  );
  const message = partOf(finalMessage ?? "", cursor, {
    bytes: room - Buffer.byteLength(json([[files]])),
    render: json,
  });
  const next = [
    !isBusy && hasFailedCheck(check) && "Its work fails the project's check.",
    isBusy && `Call agent_wait with session_id "${id}".`,
    message.cursor && `finalMessage goes on: call agent_wait with session_id "${id}" and cursor "${message.cursor}".`,
    changed.length > 0 &&
      `Its work is on ${branch}. Review it with worktree_read; a parent takes it with: git merge ${branch}`,
  ].filter(Boolean);
  return {
    session: { id, name, state, needs, provider, isWorktree, branch, path, exitCode },
    finalMessage: finalMessage === null ? null : message.text,
    cursor: message.cursor,
    files,
    ...(changed.length > files.length && { moreFiles: changed.length - files.length }),
    ...(next.length > 0 && { next: next.join(" ") }),
  };
}

/** The session's id, or null if it is not ready by the deadline. A failure is reported once, to whoever waits for it. */
async function waitForStart(
  { subagents, signal }: Caller,
  start: Promise<string>,
  deadline: number,
): Promise<string | null> {
  const timer = new AbortController();
  const late = sleep(Math.max(0, deadline - Date.now()), null, { signal: AbortSignal.any([signal, timer.signal]) });
  try {
    const id = await Promise.race([start, late]);
    if (id !== null) subagents.starting.delete(start);
    return id;
  } catch (error) {
    if (!signal.aborted) subagents.starting.delete(start);
    throw error;
  } finally {
    timer.abort();
  }
}

async function waitForEnd({ context, harness, signal }: Caller, ids: string[], deadline: number): Promise<void> {
  await harness.wait(ids, { timeoutMs: Math.max(1, deadline - Date.now()), signal }).catch((error: HarnessError) => {
    if (error.code !== "timeout") throw error;
  });
  signal.throwIfAborted();
  // A parent with its own copy of the refs must now see its children's branches.
  const parent = callingRecord(context);
  if (parent) await runnerOf(parent).sendIn(context, parent);
}

export async function runSubagent(caller: Caller, { background, ...options }: McpInput<"agent_run">): Promise<string> {
  // Set-up counts too: a client that gave up on the call would start the same subagent again.
  const deadline = Date.now() + CALL_MS;
  const { harness, subagents } = caller;
  const start = harness.agent({ ...options, background: true }).then(({ session }) => {
    subagents.started.push(session.id);
    return session.id;
  });
  subagents.starting.add(start);
  const id = await waitForStart(caller, start, deadline);
  if (id === null) return json(STILL_STARTING);
  if (!background) await waitForEnd(caller, [id], deadline);
  return json(await resultOf(caller, id));
}

export async function waitForSubagents(
  caller: Caller,
  { session_id, cursor }: McpInput<"agent_wait">,
): Promise<string> {
  const deadline = Date.now() + CALL_MS;
  const { context, harness, subagents } = caller;
  if (session_id) {
    const { id } = await harness.show(session_id);
    await waitForEnd(caller, [id], deadline);
    return json(await resultOf(caller, id, PAGE_BYTES, cursor));
  }
  for (const start of [...subagents.starting]) await waitForStart(caller, start, deadline);
  const parent = callingRecord(context);
  const children =
    parent && childrenOf(context, parent.id).filter(({ isWorktree, start }) => !isWorktree || start !== null);
  // One that has been deleted would fail every later call.
  const ids = children?.map(({ id }) => id) ?? subagents.started.filter((id) => findRecord(context.layout, id));
  await waitForEnd(caller, ids, deadline);
  const share = Math.max(LEAST_RESULT_BYTES, Math.floor(PAGE_BYTES / ids.length));
  const results = await Promise.all(ids.map((id) => resultOf(caller, id, share)));
  const all = [...[...subagents.starting].map(() => STILL_STARTING), ...results];
  return listPage("results", all, ({ session }) => session.id ?? "", cursor);
}
