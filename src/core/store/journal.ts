import { join } from "node:path";
import * as v from "valibot";
import { objectId } from "../../base/model/object-id.ts";
import { listFolder, randomId, removeTree, writeJsonDurably } from "../../base/system/files.ts";
import type { BaseEffect, WorktreeState } from "./effects.ts";
import { effectSchema, sessionId, worktreeState } from "./effects.ts";
import { causeSchema, stepSchema } from "./history.ts";
import type { Layout } from "./layout.ts";
import { readStateFile } from "./state-file.ts";
import type { Cause, Step } from "./step.ts";

/**
 * A change under way. An entry is named after the lock that its writer holds, so whoever takes that lock and finds
 * an entry knows that the writer died.
 */
export type JournalEntry = JournalStamp & Intent;

export interface JournalStamp {
  baseGitDir: string;
  began: number;
  /** Marks the processes that the change starts, and the git locks that it takes. */
  key: string;
}

/** What is about to be done. */
export type Intent = SessionIntent | RewriteIntent | BaseIntent | BranchIntent | UndoIntent;

/** One that has no `cause` is gz-ia's own housekeeping, and is left out of the history. */
export type SessionIntent =
  | { kind: "create"; id: string; path: string }
  /** `keepRecord` leaves the session listed as `no-changes`. */
  | { kind: "remove"; id: string; keepRecord: boolean; cause?: Cause }
  /** The snapshot of a session that is in the trash already. */
  | { kind: "snapshot"; id: string }
  | { kind: "restore"; id: string; cause?: Cause; wasListed?: boolean };

/** A change of a session's files, index and branch. */
export interface RewriteIntent {
  kind: "rewrite";
  id: string;
  cause: Cause;
  before: WorktreeState;
  /** Null until it has been worked out. No file changes before then. */
  after: WorktreeState | null;
  /** Only bookkeeping is left. */
  applied: boolean;
}

/** A move of the developer's files, index and branch, by `get`, `undo` or `redo`. */
export interface BaseIntent {
  kind: "move-base";
  /** `checking`: nothing has changed yet. `applying`: files may have. `applied`: only bookkeeping is left. */
  phase: "checking" | "applying" | "applied";
  head: string;
  ref: string | null;
  fromTree: string;
  toTree: string;
  /** Paths that keep their old content on disk until the developer's hooks have run. */
  heldBack: string[];
  steps: MoveStep[];
  /** Set when `git commit` makes the one step's commit, whose id is then known only afterwards. */
  runsGitCommit?: boolean;
}

/** A move of a branch that is not checked out. */
export interface BranchIntent {
  kind: "move-branch";
  steps: MoveStep[];
}

/** One session's part of a move, to be logged once the branch has moved. Each begins where the one before it ends. */
export interface MoveStep {
  id: string;
  cause: Cause;
  effect: BaseEffect;
  /** The session's files, in a get. */
  snapshot?: string;
}

/** An undo that takes several journalled changes. */
export interface UndoIntent {
  kind: "undo";
  cause: Cause;
  /** What it reverses, newest first. */
  steps: Step[];
  /** Set once it has failed, and is itself being taken back. */
  isRollBack: boolean;
}

const intent = <Kind extends string, Entries extends v.ObjectEntries>(kind: Kind, entries: Entries) =>
  v.looseObject({ kind: v.literal(kind), baseGitDir: v.string(), began: v.number(), key: v.string(), ...entries });
const moveSteps = v.array(v.looseObject({ id: sessionId, cause: causeSchema, effect: effectSchema }));
const cause = v.optional(causeSchema);

const entrySchema = v.variant("kind", [
  intent("create", { id: sessionId, path: v.string() }),
  intent("remove", { id: sessionId, keepRecord: v.boolean(), cause }),
  intent("snapshot", { id: sessionId }),
  intent("restore", { id: sessionId, cause }),
  intent("rewrite", { id: sessionId, cause: causeSchema, before: worktreeState, after: v.nullable(worktreeState) }),
  intent("move-base", {
    head: objectId,
    fromTree: objectId,
    toTree: objectId,
    heldBack: v.array(v.string()),
    steps: moveSteps,
  }),
  intent("move-branch", { steps: moveSteps }),
  intent("undo", { cause: causeSchema, steps: v.array(stepSchema), isRollBack: v.boolean() }),
]);

const entryFile = (layout: Layout, lock: string): string => join(layout.home, "journal", `${lock}.json`);

/** Begins an entry, or moves it on to its next phase. Gives its key. */
export function writeJournal(layout: Layout, lock: string, intent: Intent): string {
  const { began = Date.now(), key = `gz-ia ${randomId()}` } = readJournal(layout, lock) ?? {};
  writeJsonDurably(entryFile(layout, lock), { ...intent, baseGitDir: layout.baseGitDir, began, key });
  return key;
}

export function readJournal(layout: Layout, lock: string): JournalEntry | null {
  return readStateFile(entryFile(layout, lock), entrySchema) as JournalEntry | null;
}

export function closeJournal(layout: Layout, lock: string): void {
  removeTree(entryFile(layout, lock));
}

export function journalledLocks(layout: Layout): string[] {
  return listFolder(join(layout.home, "journal")).flatMap((name) => name.match(/^(.*)\.json$/)?.[1] ?? []);
}
