import * as v from "valibot";
import { lifecycleSchema } from "./lifecycle.ts";
import { objectId } from "./object-id.ts";
import { runnerSettingsSchema } from "./runner.ts";
import { PERMISSIONS, SESSION_ID } from "./session.ts";

/** `store/migrate.ts` brings earlier formats forward. */
export const FORMAT_VERSION = 3;

const optionalText = v.nullable(v.string());

const integrationSchema = v.object({
  /** The session's commit that was handed to the base. */
  commit: objectId,
  /** Where the session had forked from the branch, and the commit that its diff started from. */
  footing: objectId,
  from: objectId,
  /** The base's commit just before, and the tree that the merge gave, with markers in the files that conflicted. */
  onto: objectId,
  tree: objectId,
  conflicts: v.array(v.string()),
  /** The commit that `get` made of it. Null when that was left to the developer. */
  landed: v.nullable(objectId),
  /** The session's tip before `get` took gz-ia's own commits out of its history. */
  rewrittenFrom: v.optional(objectId),
  /** Set when only some of the session's files were taken. */
  partial: v.optional(v.literal(true)),
  /** The ref that it went to, where that was not the branch checked out. */
  into: v.optional(v.string()),
  /** The ref that it went to, checked out or not. The first release kept none. */
  branch: v.optional(v.string()),
  /** Set when the session's commits went along, as they do in a merge. */
  withCommits: v.optional(v.literal(true)),
});

export const recordSchema = v.object({
  formatVersion: v.literal(FORMAT_VERSION),
  id: v.pipe(v.string(), v.regex(SESSION_ID)),
  name: optionalText,
  lifecycle: lifecycleSchema,
  /** A run changed nothing, so its worktree is in the trash while the session stays listed. */
  worktreeRemoved: v.boolean(),
  provider: optionalText,
  isWorktree: v.boolean(),
  sandboxed: v.boolean(),
  runner: v.optional(v.object({ name: v.string(), settings: runnerSettingsSchema })),
  path: v.string(),
  branch: optionalText,
  baseBranch: optionalText,
  baseCommit: v.nullable(objectId),
  /** What it had cost when its last run ended, so that a list need not read its events. */
  costUsd: v.number(),
  createdAt: v.string(),
  updatedAt: v.string(),
  task: optionalText,
  parentId: optionalText,
  /** The sessions that it was queued `--after`. */
  follows: v.optional(v.array(v.string()), []),
  port: v.nullable(v.number()),
  finalMessage: optionalText,
  /** Where the base checkout was when this was written, which tells a moved repository. */
  basePath: v.string(),
  /** The base checkout's git directory, relative to the common one. */
  baseGitDir: v.string(),
  /**
   * HEAD and snapshot once the session was ready: what "unchanged" is measured against. `carried` is a commit of that
   * snapshot, where it is not the same as HEAD.
   */
  start: v.nullable(v.object({ head: objectId, tree: objectId, carried: v.nullable(objectId) })),
  /** The base's commits that `sync` has merged in. */
  synced: v.array(objectId),
  /** The files that it has left conflicted, as git's bytes. */
  conflicted: v.array(v.string()),
  /** Ignored paths copied in from the base, and when (ms since the epoch). */
  provisioned: v.array(v.string()),
  provisionedAt: v.number(),
  keep: v.boolean(),
  permission: v.picklist(PERMISSIONS),
  network: v.union([v.picklist(["open", "none", "host"]), v.array(v.string())]),
  /** The agent definition in use, and the client's own id for the conversation. */
  agent: optionalText,
  conversationId: optionalText,
  integrations: v.array(integrationSchema),
  /** Those that `undo` took back, and that the session may have merged in before that. */
  undone: v.optional(v.array(integrationSchema), []),
  /** The snapshot that the developer last read. */
  lastRead: v.nullable(objectId),
});

export type SessionRecord = v.InferOutput<typeof recordSchema>;
export type Integration = v.InferOutput<typeof integrationSchema>;

/** It is being created, or it is queued and gets a checkout at its turn. */
export const isUnbuilt = (record: Pick<SessionRecord, "isWorktree" | "start">): boolean =>
  record.isWorktree && record.start === null;

export const hasWorktree = (record: SessionRecord): boolean =>
  record.isWorktree && !record.worktreeRemoved && !isUnbuilt(record);
