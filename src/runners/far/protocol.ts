// The calls that the developer's side makes over the pipe, a line of JSON each. Both ends are the same release.

import * as v from "valibot";
import type { Config } from "../../base/model/config.ts";
import { ERROR_CODES } from "../../base/model/error.ts";
import type { Job } from "../../base/model/job.ts";
import { type Progress as RunProgress, progressSchema as runProgressSchema } from "../../base/model/lifecycle.ts";
import { objectId } from "../../base/model/object-id.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { type SharedState, sharedStateSchema } from "../../base/model/runner.ts";
import { type Env, STOP_REASONS } from "../../base/model/session.ts";
import type { RunRules } from "../../base/model/start.ts";
import { CONVERSATION_ID } from "../../core/providers/client.ts";
import { savedCheckSchema } from "../../core/store/checks.ts";
import { commentSchema, type StoredComment } from "../../core/store/comments.ts";
import { progressSchema, type Received } from "../../core/store/links.ts";
import type { StartOptions } from "../runner.ts";

/** Files cross in pieces of this size. */
export const CHUNK_BYTES = 512 * 1024;
export const HEARTBEAT_MS = 1000;

/** What stands in for the developer's checkout there. */
export interface CloneSettings {
  head: string;
  branch: string | null;
  config: Config;
  /** The developer's own folders, which paths in the config may start with. */
  home: string;
  base: string;
  gitSettings: Record<string, string>;
  excludes: string;
}

/** One process, such as an `exec` or a check. Its supervisor is on the developer's side. */
export type FarProcess = { kind: "process" } & StartOptions["process"];

/** A session's own job, with a supervisor there. */
export interface FarJob {
  kind: "job";
  job: Job;
  progress: RunProgress;
  rules: RunRules;
  agentFolder: { folder: string; here: boolean };
  definition: { name: string; text: string } | null;
  comments: StoredComment[];
  background: boolean;
}

export interface RunRequest {
  id: string;
  /** Whatever is asked, and however often, a key runs once. */
  key: string;
  work: FarProcess | FarJob;
  record: Pick<SessionRecord, "permission" | "sandboxed" | "network" | "start" | "synced">;
  variables: Env;
  /** Null runs it detached. Otherwise it waits for a second pipe, which gives it its streams. */
  attached: { terminal: boolean } | null;
}

const text = v.pipe(v.string(), v.maxLength(100_000));
const texts = v.pipe(v.array(text), v.maxLength(1000));
const path = v.pipe(text, v.startsWith("/"));
const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const nothing = v.null();

export const errorSchema = v.object({ code: v.picklist(ERROR_CODES), message: text, hints: texts });

const event = <Type extends string, Entries extends v.ObjectEntries>(type: Type, entries: Entries) =>
  v.object({ time: v.pipe(v.string(), v.isoTimestamp()), type: v.literal(type), ...entries });

/** The events that only the far side can know. The others are written here, as things happen to the mirror. */
export const farEventSchema = v.variant("type", [
  event("started", { command: v.array(v.string()), sandboxed: v.boolean() }),
  event("state", { state: v.picklist(["working", "waiting"]) }),
  event("tool", { tool: text, summary: text }),
  event("refused", { layer: v.picklist(["git", "tool", "permission", "network"]), what: text, reason: text }),
  event("usage", { inputTokens: amount, outputTokens: amount, costUsd: amount }),
  event("message", { text: v.string() }),
  event("question", { text }),
  event("note", { action: text }),
  event("warning", { message: text, hints: texts }),
  event("subagent", { id: text, description: text }),
  event("checked", { command: text, status: v.picklist(["passed", "failed"]), failure: v.nullable(text) }),
]);

export const outcomeSchema = v.object({
  exitCode: v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(255)),
  wasSignalled: v.boolean(),
  stopReason: v.nullable(v.picklist(STOP_REASONS)),
  /** Where the client's vendor turned it away. */
  hold: v.nullable(
    v.variant("kind", [
      v.object({ kind: v.picklist(["limit", "outage"]), forMs: v.pipe(amount, v.maxValue(1e10)), waits: v.boolean() }),
      v.object({ kind: v.literal("login"), advice: v.optional(text) }),
    ]),
  ),
  reason: v.optional(text),
  question: v.optional(text),
  /** Why it could not be run at all. */
  error: v.nullable(errorSchema),
});

export type Outcome = v.InferOutput<typeof outcomeSchema>;

const statusSchema = v.object({
  run: v.variant("state", [
    v.object({ state: v.picklist(["unstarted", "running"]) }),
    v.object({ state: v.literal("pending"), reason: text }),
    v.object({ state: v.literal("ended"), outcome: outcomeSchema }),
  ]),
  needsInput: v.boolean(),
  /** Of this very run, once that has begun. */
  progress: v.nullable(runProgressSchema),
  /** It goes back on a command line. */
  conversationId: v.nullable(v.pipe(v.string(), v.regex(CONVERSATION_ID))),
  finalMessage: v.nullable(
    v.pipe(
      v.string(),
      v.transform((message) => message.slice(0, 1_000_000)),
    ),
  ),
  check: v.nullable(savedCheckSchema),
  comments: v.array(commentSchema),
});

const seenSchema = v.object({
  state: sharedStateSchema,
  pack: v.nullable(text),
  otherWork: texts,
  unfinished: v.nullable(v.pipe(v.string(), v.regex(/^[a-z -]{1,30}$/))),
});
const madeSchema = v.object({ port: v.nullable(v.pipe(v.number(), v.integer())), copied: progressSchema });
const logsSchema = v.object({ events: v.string(), output: v.string(), copied: progressSchema, hasMore: v.boolean() });

/**
 * Each call, from what it asks to the schema that its answer must pass before it is believed. A null answer says that
 * the far side has no such session.
 */
export const CALLS = {
  hello: (_: { repository: string; slurm: string[] | null }) => v.object({ node: path, script: path }),
  examine: (_: { sandboxed: boolean; programs: string[] }) => v.object({ versions: text, found: texts }),
  /** Makes the clone if there is none, and gives commits that it has. The session uses the clone until its release. */
  tips: (_: { id: string; objectFormat: string }) => v.pipe(v.array(objectId), v.maxLength(1000)),
  put: (_: { name: string; data: string }) => nothing,
  take: (_: { name: string; offset: number }) => v.string(),
  unpack: (_: { name: string; shallow: string[] }) => nothing,
  updateClone: (_: CloneSettings) => nothing,
  placeFiles: (_: { files: { name: string; path: string; mode: number }[] }) => nothing,
  make: (_: { record: SessionRecord; state: SharedState }) => madeSchema,
  look: (_: { id: string; agreed: SharedState; known: SharedState | null }) => v.nullable(seenSchema),
  apply: (_: { id: string; from: SharedState; to: SharedState }) => v.union([v.literal("moved"), texts]),
  logs: (_: { id: string; copied: Received }) => logsSchema,
  /** Gives the run's folder. */
  start: (_: RunRequest) => path,
  status: (_: { id: string; key: string }) => v.nullable(statusSchema),
  signal: (_: { id: string; key: string; name: NodeJS.Signals | "stop" }) => nothing,
  stop: (_: { id: string }) => v.boolean(),
  isAlive: (_: { id: string }) => v.boolean(),
  /** `kept` are all the sessions that the developer still has or can restore. Says whether its trash keeps anything. */
  release: (_: { id: string; kept: string[] }) => v.boolean(),
  /** Of these sessions and their subagents, removed or not. */
  ignoredFiles: (_: { ids: string[] }) => texts,
  erase: (_: object) => nothing,
};

export type Requests = { [Name in keyof typeof CALLS]: Parameters<(typeof CALLS)[Name]>[0] };
export type Answer<Name extends keyof Requests> = v.InferOutput<ReturnType<(typeof CALLS)[Name]>>;
export type FarStatus = v.InferOutput<typeof statusSchema>;

/** Newer versions of Node also end a line at these two characters. */
export const asLine = (message: unknown): string =>
  `${JSON.stringify(message).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`)}\n`;
