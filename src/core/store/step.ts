// The history is a log of steps. Each is one effect of one operation on one session.

import * as v from "valibot";
import { OPERATIONS } from "../../base/model/history.ts";
import { objectId } from "../../base/model/object-id.ts";
import { recordSchema } from "../../base/model/record.ts";
import { SESSION_ID } from "../../base/model/session.ts";

/** Null on a detached HEAD. */
const headRef = v.nullable(v.pipe(v.string(), v.startsWith("refs/")));
export const sessionId = v.pipe(v.string(), v.regex(SESSION_ID));

/** A merge or squash that waits for its commit. */
const pendingMerge = v.object({
  /** Empty for a squash. */
  heads: v.array(objectId),
  message: v.nullable(v.string()),
  /** The index entries of the conflicted files. */
  stages: v.array(v.string()),
});

const baseState = v.object({
  commit: objectId,
  /** Of the index and the files. It is not the commit's own when a get was left uncommitted. */
  tree: objectId,
  /** Set on the side that has the session's work. */
  integration: v.optional(v.looseObject(recordSchema.entries.integrations.item.entries)),
  merge: v.optional(pendingMerge),
  /** The branch does not exist on this side. `commit` is what it is made from. */
  noBranch: v.optional(v.literal(true)),
});

export const worktreeState = v.object({
  ref: headRef,
  head: objectId,
  /** Of the session's own branch, which need not be the one checked out. */
  tip: v.nullable(objectId),
  /** Trees. A conflicted file is in both with its markers. */
  staged: objectId,
  files: objectId,
  merge: pendingMerge,
  start: recordSchema.entries.start,
  /** The developer's commits that it had merged in. Left out, the record keeps those it has. */
  synced: v.optional(recordSchema.entries.synced),
});

const sessionState = v.variant("place", [
  v.object({ place: v.literal("worktree"), files: v.nullable(objectId) }),
  v.object({
    place: v.literal("trash"),
    reason: v.picklist(["deleted", "unchanged", "integrated", "archived"]),
    /** Whether it stays in the list, as `no-changes`. */
    listed: v.boolean(),
  }),
]);

export const baseEffect = v.object({
  type: v.literal("base"),
  ref: headRef,
  notCheckedOut: v.optional(v.literal(true)),
  before: baseState,
  after: baseState,
});

/** One thing that an operation changed. To take it back is to go from `after` to `before`. */
const effectSchema = v.variant("type", [
  baseEffect,
  v.object({ type: v.literal("worktree"), before: worktreeState, after: worktreeState }),
  v.object({ type: v.literal("session"), before: sessionState, after: sessionState }),
  // Other people may have it by now, so there is no before to go back to.
  v.object({ type: v.literal("push"), remote: v.string(), branch: v.string(), commit: objectId }),
]);

/** The operation on whose behalf a change is made. */
export const causeSchema = v.object({
  /** Its id. */
  operation: v.pipe(v.string(), v.regex(/^[0-9a-z]+$/)),
  kind: v.picklist(OPERATIONS),
  /** Ends its summary, as "to checkpoint 2" does. */
  detail: v.optional(v.string()),
  /** In an undo: the operation taken back, and the key of the step that first had this effect. */
  undoes: v.optional(v.string()),
  origin: v.optional(v.string()),
});

/** One line of the log. An operation's steps need not be next to each other. */
export const stepSchema = v.object({
  ...causeSchema.entries,
  time: v.pipe(v.string(), v.isoTimestamp()),
  session: sessionId,
  /** The session's name at the time. */
  name: v.nullable(v.string()),
  effect: effectSchema,
});

export type Cause = v.InferOutput<typeof causeSchema>;
export type Step = v.InferOutput<typeof stepSchema>;
export type Effect = v.InferOutput<typeof effectSchema>;
export type BaseEffect = Extract<Effect, { type: "base" }>;
export type WorktreeEffect = Extract<Effect, { type: "worktree" }>;
export type SessionEffect = Extract<Effect, { type: "session" }>;
export type BaseState = v.InferOutput<typeof baseState>;
export type WorktreeState = v.InferOutput<typeof worktreeState>;

/** An operation has at most one effect of each type for a session. */
export function keyOf({ operation, session, effect }: Pick<Step, "operation" | "session" | "effect">): string {
  return `${operation}/${session}/${effect.type}`;
}
