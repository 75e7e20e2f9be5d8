// The calls that the developer's side makes over the pipe, a line of JSON each. Both ends are the same release.

import * as v from "valibot";
import type { Config } from "../../base/model/config.ts";
import { ERROR_CODES } from "../../base/model/error.ts";
import type { Job } from "../../base/model/job.ts";
import { type Progress as RunProgress, progressSchema as runProgressSchema } from "../../base/model/lifecycle.ts";
import { objectId } from "../../base/model/object-id.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { type SharedState, sharedStateSchema } from "../../base/model/runner.ts";
import { STOP_REASONS } from "../../base/model/session.ts";
import type { RunRules } from "../../base/model/start.ts";
import { CONVERSATION_ID } from "../../core/providers/client.ts";
import { savedCheckSchema } from "../../core/store/checks.ts";
import { commentSchema, type StoredComment } from "../../core/store/comments.ts";
import { progressSchema, type Received } from "../../core/store/links.ts";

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
export interface FarProcess {
  kind: "process";
  argv: string[];
  folder: string;
  isSetup: boolean;
  needsServices: boolean;
}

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
  variables: Record<string, string>;
  /** Null runs it detached. Otherwise it waits for a second pipe, which gives it its streams. */
  attached: { terminal: boolean } | null;
}

export interface Requests {
  hello: { repository: string; slurm: string[] | null };
  examine: { sandboxed: boolean; programs: string[] };
  /** Makes the clone if there is none, and gives commits that it has. The session uses the clone until its release. */
  tips: { id: string; objectFormat: string };
  put: { name: string; data: string };
  take: { name: string; offset: number };
  unpack: { name: string; shallow: string[] };
  updateClone: CloneSettings;
  placeFiles: { files: { name: string; path: string; mode: number }[] };
  make: { record: SessionRecord; state: SharedState };
  look: { id: string; agreed: SharedState; known: SharedState | null };
  apply: { id: string; from: SharedState; to: SharedState };
  logs: { id: string; copied: Received };
  start: RunRequest;
  status: { id: string; key: string };
  signal: { id: string; key: string; name: NodeJS.Signals | "stop" };
  stop: { id: string };
  isAlive: { id: string };
  /** `kept` are all the sessions that the developer still has or can restore. */
  release: { id: string; kept: string[] };
  /** Of these sessions and their subagents, removed or not. */
  ignoredFiles: { ids: string[] };
  erase: object;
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

/** Nothing that comes back is believed until it has passed these. Null says that the far side has no such session. */
export const ANSWERS = {
  hello: v.object({ node: path, script: path }),
  examine: v.object({ versions: text, found: texts }),
  tips: v.pipe(v.array(objectId), v.maxLength(1000)),
  put: nothing,
  take: v.string(),
  unpack: nothing,
  updateClone: nothing,
  placeFiles: nothing,
  make: v.object({ port: v.nullable(v.pipe(v.number(), v.integer())), copied: progressSchema }),
  look: v.nullable(
    v.object({
      state: sharedStateSchema,
      pack: v.nullable(text),
      otherWork: texts,
      unfinished: v.nullable(v.pipe(v.string(), v.regex(/^[a-z -]{1,30}$/))),
    }),
  ),
  apply: v.union([v.literal("moved"), texts]),
  logs: v.object({ events: v.string(), output: v.string(), copied: progressSchema, hasMore: v.boolean() }),
  /** The run's folder. */
  start: path,
  status: v.nullable(statusSchema),
  signal: nothing,
  stop: v.boolean(),
  isAlive: v.boolean(),
  /** Whether the trash there keeps anything. */
  release: v.boolean(),
  ignoredFiles: texts,
  erase: nothing,
} satisfies Record<keyof Requests, v.GenericSchema>;

export type Answer<Name extends keyof Requests> = v.InferOutput<(typeof ANSWERS)[Name]>;
export type FarStatus = v.InferOutput<typeof statusSchema>;

/** Newer versions of Node also end a line at these two characters. */
export const asLine = (message: unknown): string =>
  `${JSON.stringify(message).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`)}\n`;
