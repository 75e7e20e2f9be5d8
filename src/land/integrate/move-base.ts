import { renameSync } from "node:fs";
import { join } from "node:path";
import { commitTree } from "../../base/git/commits.ts";
import { pathChangesBetween, type TreeChange } from "../../base/git/diff.ts";
import {
  copyIndex,
  indexOf,
  refreshIndex,
  resetIndex,
  setEntries,
  switchTree,
  treeWith,
  withScratchIndex,
  writeTree,
} from "../../base/git/index-file.ts";
import { clearAbandonedLocks, holdsGitLock, takeGitLock } from "../../base/git/lock-files.ts";
import { forgetPendingMerge } from "../../base/git/merge.ts";
import { type Head, readHead, updateRefs } from "../../base/git/refs.ts";
import { type Checkout, fromRaw, withIndex } from "../../base/git/run.ts";
import { stageAsFound } from "../../base/git/snapshot.ts";
import { editedSince, forceFiles } from "../../base/git/work-tree.ts";
import { HarnessError, hint, toHarnessError } from "../../base/model/error.ts";
import { listOf } from "../../base/model/text.ts";
import { exists, removeTree } from "../../base/system/files.ts";
import { withoutInterruption } from "../../base/system/signals.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { baseLockName, beginJournal } from "../../core/context/locks.ts";
import {
  type BaseIntent,
  closeJournal,
  type JournalStamp,
  type MoveStep,
  readJournal,
  writeJournal,
} from "../../core/store/journal.ts";
import { rescuedRef } from "../../core/store/layout.ts";
import { refuseCollisions } from "../../session/worktree/collisions.ts";
import { revertFiles, revertUneditedFiles, withoutEdited } from "../../session/worktree/half-written.ts";
import { recordStep } from "./bookkeeping.ts";
import { spanOf } from "./move-branch.ts";
import { decideSettlement, type MoveFacts } from "./settlement.ts";

export interface BaseMove extends Pick<BaseIntent, "steps" | "runsGitCommit"> {
  head: Head;
  heldBack: TreeChange[];
  /** Last checks, made with the index locked. Nothing has changed yet. */
  verify(base: Checkout): Promise<void>;
  /** Commits, or whatever else ends the move, with the files and the draft index in place. If it throws, all is put back. */
  conclude(base: Checkout): Promise<void>;
  /** Runs once the move can no longer fail, before the held-back files are written. */
  afterwards?(base: Checkout): Promise<void>;
}

const draftIndexOf = (base: Checkout): string => join(base.gitDir, "gz-ia-index");

/**
 * The only code that changes the developer's checkout. Call under the base lock. Git's index lock is held
 * throughout and the work is done on a draft index, so the developer's own git commands can neither interleave
 * with it nor commit half of it.
 */
export function moveBase(unmarked: Context, move: BaseMove): Promise<void> {
  const { head, steps, runsGitCommit } = move;
  const { before, after } = spanOf(steps);
  const intent: BaseIntent = {
    kind: "move-base",
    phase: "checking",
    head: head.commit,
    ref: head.ref,
    fromTree: before.tree,
    toTree: after.tree,
    steps,
    runsGitCommit,
    heldBack: move.heldBack.map(({ path }) => path),
  };
  const lock = baseLockName(unmarked);
  return withoutInterruption(async () => {
    const context = beginJournal(unmarked, lock, intent);
    const base = requireRepository(context);
    const draft = withIndex(base, draftIndexOf(base));
    const entry = (): BaseIntent & JournalStamp => readJournal(context.layout, lock) as BaseIntent & JournalStamp;
    try {
      await takeGitLock(indexOf(base), entry().key);
      copyIndex(indexOf(base), draftIndexOf(base));
      const filesTree = await checkMove(draft, move);
      writeJournal(context.layout, lock, { ...intent, phase: "applying" });
      await switchTree(draft, before.tree, filesTree);
      await setEntries(draft, move.heldBack, "new");
      await move.conclude(draft);
      writeJournal(context.layout, lock, { ...intent, phase: "applied" });
      await move.afterwards?.(draft);
    } catch (error) {
      if (!(await settle(context, entry(), false))) throw error;
      return;
    }
    await settle(context, entry(), false);
  });
}

/** Refuses if anything is in the way, changing only the draft index. Gives the tree that the files are to show while hooks run. */
export async function checkMove(draft: Checkout, move: BaseMove): Promise<string> {
  const now = await readHead(draft);
  if (now?.commit !== move.head.commit || now.ref !== move.head.ref) {
    throw new HarnessError("refused", "Your branch moved while this was being prepared, so nothing was changed.", [
      "Run the command again.",
    ]);
  }
  await refreshIndex(draft);
  await move.verify(draft);
  const { kind, before, after } = spanOf(move.steps);
  const action = kind === "get" ? "The merge" : "The undo";
  refuseCollisions(draft, await pathChangesBetween(draft, before.tree, after.tree), action);
  // Git stashes nothing while a file is conflicted.
  const mayConflict = Boolean(before.integration?.conflicts.length);
  await switchTree(draft, before.tree, after.tree, true).catch((error) => {
    throw new HarnessError(
      "dirty-base",
      `${action} would overwrite edits in your checkout. ${toHarnessError(error).message}`,
      [`Commit them, or set them aside: ${mayConflict ? "git add -u && " : ""}git stash`],
    );
  });
  return treeWith(draft, after.tree, move.heldBack, "old");
}

export async function recoverBaseMove(context: Context, entry: BaseIntent & JournalStamp): Promise<void> {
  const base = requireRepository(context);
  if (holdsGitLock(indexOf(base), entry.key)) {
    const refs = [entry.ref ?? "HEAD", "packed-refs", "reftable/tables.list"].map((name) => join(base.commonDir, name));
    await clearAbandonedLocks([join(base.gitDir, "HEAD"), join(base.gitDir, "AUTO_MERGE"), ...refs], entry.began);
  }
  const landed = await settle(context, entry, true);
  const fate = landed ? "has now been finished" : "has been rolled back";
  warnOf(context, { message: `An interrupted gz-ia ${spanOf(entry.steps).kind} ${fate}.` });
}

function whereHeadIs({ head, ref, toTree }: BaseIntent, now: Head | null): MoveFacts["head"] {
  if (now?.commit === head) return "unmoved";
  if (now === null || now.ref !== ref) return "switched";
  return now.tree === toTree ? "arrived" : "moved";
}

function startsMerge({ steps }: BaseIntent): boolean {
  const { kind, after } = spanOf(steps);
  return kind === "get" || after.merge !== undefined;
}

/** A step whose commit `git commit` has made, with whatever the hooks added to it. */
function asCommitted(step: MoveStep, { commit, tree }: Head): MoveStep {
  const { integration } = step.effect.after;
  const after = { commit, tree, integration: integration && { ...integration, landed: commit } };
  return { ...step, effect: { ...step.effect, after } };
}

/** Ends a move one way or the other, and says whether it landed. Safe to repeat. */
async function settle(context: Context, entry: BaseIntent & JournalStamp, afterCrash: boolean): Promise<boolean> {
  const base = requireRepository(context);
  const [indexFile, draft] = [indexOf(base), draftIndexOf(base)];
  const holdsLock = holdsGitLock(indexFile, entry.key);
  const now = await readHead(base);
  const { landed, files, index, forgetsMerge } = decideSettlement({
    phase: entry.phase,
    head: whereHeadIs(entry, now),
    holdsLock,
    hasDraft: exists(draft),
    startsMerge: startsMerge(entry),
  });
  if (landed && entry.phase !== "applied")
    writeJournal(context.layout, baseLockName(context), { ...entry, phase: "applied" });
  removeTree(`${draft}.lock`);
  const needsChanges = files === "put-back" || index === "set-entries" || (landed && entry.heldBack.length > 0);
  const changes = needsChanges ? await pathChangesBetween(base, entry.fromTree, entry.toTree) : [];
  const heldBack = changes.filter(({ path }) => entry.heldBack.includes(path));

  if (files === "write-held-back") await forceFiles(base, await withoutEdited(context, base, heldBack), "new");
  if (files === "put-back" && afterCrash) await revertUneditedFiles(context, base, changes);
  if (files === "put-back" && !afterCrash) {
    await rescueEdits(context, entry, changes);
    await revertFiles(base, changes);
  }
  if (forgetsMerge) forgetPendingMerge(base);
  if (index === "use-draft") renameSync(draft, indexFile);
  if (index === "set-entries") await setEntries(base, changes, "new");

  removeTree(draft);
  if (holdsLock) removeTree(`${indexFile}.lock`);
  if (changes.length > 0) await refreshIndex(base).catch(() => {});
  for (const step of landed ? entry.steps : [])
    await recordStep(context, entry.runsGitCommit && now ? asCommitted(step, now) : step);
  closeJournal(context.layout, baseLockName(context));
  return landed;
}

/** Edits made while a move ran, as by a formatting hook, are saved before they are undone with it. */
async function rescueEdits(context: Context, { head }: BaseIntent, changes: TreeChange[]): Promise<void> {
  const base = requireRepository(context);
  const paths = (await editedSince(base, changes)).map(({ path }) => path);
  if (paths.length === 0) return;
  const tree = await withScratchIndex(base, null, async (scratch) => {
    await resetIndex(scratch, head);
    await stageAsFound(scratch, [], paths);
    return writeTree(scratch);
  });
  const commit = await commitTree(base, tree, [head], "gz-ia: files edited during a get that was rolled back");
  const ref = rescuedRef("get");
  await updateRefs(base, [{ ref, to: commit }], "rescue");
  warnOf(context, {
    message: `Edited while the merge was in place, and put back: ${listOf(paths.map(fromRaw))}`,
    hints: [hint("See the edited versions", ["git", "show", ref])],
  });
}
