import { join } from "node:path";
import * as v from "valibot";
import { objectId } from "../../base/model/object-id.ts";
import { listFolder, randomId } from "../../base/system/files.ts";
import type { Layout } from "./layout.ts";
import { stateFile } from "./state-file.ts";
import { baseEffect, causeSchema, sessionId, stepSchema, worktreeState } from "./step.ts";

/** One session's part of a move, to be logged once the branch has moved. Each begins where the one before it ends. */
const moveStep = v.object({
  id: sessionId,
  cause: causeSchema,
  effect: baseEffect,
  /** The session's files, in a get. */
  snapshot: v.optional(v.string()),
});

/** One that has no `cause` is gz-ia's own housekeeping, and is left out of the history. */
const cause = v.optional(causeSchema);

const intentSchema = v.variant("kind", [
  v.object({ kind: v.literal("create"), id: sessionId, path: v.string() }),
  // `keepRecord` leaves the session listed as `no-changes`.
  v.object({ kind: v.literal("remove"), id: sessionId, keepRecord: v.boolean(), cause }),
  // The snapshot of a session that is in the trash already.
  v.object({ kind: v.literal("snapshot"), id: sessionId }),
  v.object({ kind: v.literal("restore"), id: sessionId, cause, wasListed: v.optional(v.boolean()) }),
  // A change of a session's files, index and branch.
  v.object({
    kind: v.literal("rewrite"),
    id: sessionId,
    cause: causeSchema,
    before: worktreeState,
    /** Null until it has been worked out. No file changes before then. */
    after: v.nullable(worktreeState),
    /** Only bookkeeping is left. */
    applied: v.boolean(),
  }),
  // A move of the developer's files, index and branch, by `get`, `undo` or `redo`.
  v.object({
    kind: v.literal("move-base"),
    /** `checking`: nothing has changed yet. `applying`: files may have. `applied`: only bookkeeping is left. */
    phase: v.picklist(["checking", "applying", "applied"]),
    head: objectId,
    ref: v.nullable(v.string()),
    fromTree: objectId,
    toTree: objectId,
    /** Paths that keep their old content on disk until the developer's hooks have run. */
    heldBack: v.array(v.string()),
    steps: v.array(moveStep),
    /** Set when `git commit` makes the one step's commit, whose id is then known only afterwards. */
    runsGitCommit: v.optional(v.boolean()),
  }),
  // A move of a branch that is not checked out.
  v.object({ kind: v.literal("move-branch"), steps: v.array(moveStep) }),
  // An undo that takes several journalled changes.
  v.object({
    kind: v.literal("undo"),
    cause: causeSchema,
    /** What it reverses, newest first. */
    steps: v.array(stepSchema),
    /** Set once it has failed, and is itself being taken back. */
    isRollBack: v.boolean(),
  }),
]);

const stampSchema = v.object({
  baseGitDir: v.string(),
  began: v.number(),
  /** Marks the processes that the change starts, and the git locks that it takes. */
  key: v.string(),
});

/** What is about to be done. */
export type Intent = v.InferOutput<typeof intentSchema>;
export type SessionIntent = Extract<Intent, { kind: "remove" | "restore" }>;
export type RewriteIntent = Extract<Intent, { kind: "rewrite" }>;
export type BaseIntent = Extract<Intent, { kind: "move-base" }>;
export type BranchIntent = Extract<Intent, { kind: "move-branch" }>;
export type UndoIntent = Extract<Intent, { kind: "undo" }>;
export type MoveStep = v.InferOutput<typeof moveStep>;
export type JournalStamp = v.InferOutput<typeof stampSchema>;

/**
 * A change under way. An entry is named after the lock that its writer holds, so whoever takes that lock and finds
 * an entry knows that the writer died.
 */
export const journalFile = stateFile(
  ({ home }, lock) => join(home, "journal", `${lock}.json`),
  v.intersect([intentSchema, stampSchema]),
  { durably: true },
);
export const { read: readJournal, remove: closeJournal } = journalFile;

/** Begins an entry, or moves it on to its next phase. Gives its key. */
export function writeJournal(layout: Layout, lock: string, intent: Intent): string {
  const { began = Date.now(), key = `gz-ia ${randomId()}` } = readJournal(layout, lock) ?? {};
  journalFile.save(layout, lock, { ...intent, baseGitDir: layout.baseGitDir, began, key });
  return key;
}

export function journalledLocks(layout: Layout): string[] {
  return listFolder(join(layout.home, "journal")).flatMap((name) => name.match(/^(.*)\.json$/)?.[1] ?? []);
}
