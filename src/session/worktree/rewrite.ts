import { join } from "node:path";
import { pathChangesBetween, type TreeChange } from "../../base/git/diff.ts";
import { indexOf, refreshIndex, resetIndex, switchTree } from "../../base/git/index-file.ts";
import { giveBackLargeFiles, keepLargeFiles } from "../../base/git/large-files.ts";
import { clearAbandonedLocks, requireUnlocked } from "../../base/git/lock-files.ts";
import { setPendingMerge } from "../../base/git/merge.ts";
import { type Head, readHead } from "../../base/git/refs.ts";
import { sessionCheckout } from "../../base/git/repository.ts";
import { type Checkout, fromRaw, type RawPath, rawLocation } from "../../base/git/run.ts";
import { onlySeemEdited } from "../../base/git/snapshot.ts";
import { removeFiles } from "../../base/git/work-tree.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { foldersAbove } from "../../base/model/path.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { branchRef, handleOf } from "../../base/model/session.ts";
import { isAccessible, statOf } from "../../base/system/files.ts";
import { withoutInterruption } from "../../base/system/signals.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { beginJournal } from "../../core/context/locks.ts";
import { logStep } from "../../core/store/history.ts";
import { closeJournal, type JournalStamp, type RewriteIntent, writeJournal } from "../../core/store/journal.ts";
import { findRecord, updateRecord } from "../../core/store/records.ts";
import type { Cause, WorktreeState } from "../../core/store/step.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { refuseCollisions } from "./collisions.ts";
import { revertUneditedFiles } from "./half-written.ts";
import { isWorktreePresent } from "./inspect.ts";
import type { Inspection } from "./inspection.ts";
import { keepStates } from "./keep-states.ts";
import { isSafetyCommitOf, setRefs, stateOf } from "./state.ts";
import { warnOfMovedSubmodules } from "./submodules.ts";

const FATES = {
  finished: "has now been finished",
  "rolled-back": "has been rolled back",
  overtaken: "is left as it is, since there are newer commits in the worktree",
};

type Fate = keyof typeof FATES;

/**
 * The one way that gz-ia changes a session's files: all of it happens and is logged, or none. Call within
 * `changeWorktree`. `plan` gives the state to go to. It may make a safety commit, which is rolled back with the rest.
 */
export async function rewriteWorktree(
  unmarked: Context,
  inspection: Inspection,
  cause: Cause,
  plan: (context: Context, inspection: Inspection) => Promise<WorktreeState>,
): Promise<WorktreeState> {
  const { record } = inspection;
  const { id } = record;
  await requireUnlocked(indexOf(inspection.checkout));
  keepLargeFiles(inspection.checkout, inspection.snapshot.standIns);
  const before = await stateOf(inspection);
  return withoutInterruption(async () => {
    let intent: RewriteIntent = { kind: "rewrite", id, cause, before, after: null, applied: false };
    const context = beginJournal(unmarked, id, intent);
    const checkout = sessionCheckout(requireRepository(context), record);
    try {
      const after = await plan(context, { ...inspection, checkout });
      const [changes, now] = await Promise.all([
        pathChangesBetween(checkout, before.files, after.files),
        readHead(checkout),
        keepStates(checkout, [before, after]),
      ]);
      if (await hasNewCommits(checkout, now, intent)) {
        const message = `Someone committed in the worktree of ${handleOf(record)} while this was being prepared.`;
        throw new HarnessError("refused", message, ["Run the command again."]);
      }
      refuseCollisions(checkout, changes, `The ${cause.kind}`);
      refuseReadOnlyFolders(checkout, changes);
      writeJournal(context.layout, id, { ...intent, after });
      intent = { ...intent, after };
      await setFilesAndIndex({ ...inspection, checkout }, changes, before, after);
      const tip = now?.ref === branchRef(id) ? now.commit : before.tip;
      await setRefs(checkout, id, after, cause.kind, { ref: now?.ref ?? null, tip });
      writeJournal(context.layout, id, { ...intent, applied: true });
      intent = { ...intent, applied: true };
      warnOfMovedSubmodules(context, changes, record);
      return after;
    } finally {
      await settle(context, record, intent);
    }
  });
}

async function setFilesAndIndex(
  { checkout, snapshot }: Inspection,
  changes: TreeChange[],
  before: WorktreeState,
  after: WorktreeState,
): Promise<void> {
  // With every file staged, git moves them as it does for a switch, and refuses if one has been edited meanwhile.
  await resetIndex(checkout, before.files);
  await refreshIndex(checkout);
  removeFiles(checkout, await onlySeemEdited(checkout, snapshot, changes));
  await switchTree(checkout, before.files, after.files);
  await giveBackLargeFiles(
    checkout,
    changes.map(({ path }) => path),
  );
  if (after.staged !== after.files) {
    await resetIndex(checkout, after.staged);
    await refreshIndex(checkout);
  }
  await setPendingMerge(checkout, after.merge);
}

/** Git only warns of a file that it cannot delete, and would leave it behind. */
function refuseReadOnlyFolders({ workTree }: Checkout, changes: TreeChange[]): void {
  const nearestFolder = (path: RawPath): RawPath =>
    foldersAbove(path).findLast((parent) => statOf(rawLocation(workTree, parent))?.isDirectory()) ?? ("" as RawPath);
  const readOnly = [...new Set(changes.map(({ path }) => nearestFolder(path)))]
    .filter((folder) => !isAccessible(rawLocation(workTree, folder), "write"))
    .map((folder) => join(workTree, fromRaw(folder)));
  if (readOnly.length === 0) return;
  const next = hint("Make them writable, then run the command again", ["chmod", "u+w", ...readOnly]);
  throw new HarnessError("failed", "These folders are read-only, so nothing was changed.", [next], readOnly);
}

/** Logs a rewrite that was applied, and takes any other back. Says what became of it. Safe to repeat. */
async function settle(context: Context, record: SessionRecord, intent: RewriteIntent): Promise<Fate> {
  const { layout } = context;
  const { id, cause, before, after, applied } = intent;
  if (applied && after) {
    await updateRecord(layout, id, { start: after.start, ...(after.synced && { synced: after.synced }) });
    await logStep(layout, cause, record, { type: "worktree", before, after });
  }
  const fate = applied ? "finished" : await rollBack(context, record, intent);
  closeJournal(layout, id);
  return fate;
}

async function rollBack(context: Context, record: SessionRecord, intent: RewriteIntent): Promise<Fate> {
  const { id, cause, before, after } = intent;
  const checkout = sessionCheckout(requireRepository(context), record);
  const now = await readHead(checkout);
  if (await hasNewCommits(checkout, now, intent)) return "overtaken";
  const hasSafetyCommit = now !== null && now.commit !== before.head;
  if (after === null && !hasSafetyCommit) return "rolled-back";
  if (after)
    await revertUneditedFiles(context, checkout, await pathChangesBetween(checkout, before.files, after.files));
  await resetIndex(checkout, before.staged);
  await setPendingMerge(checkout, before.merge);
  await refreshIndex(checkout);
  await setRefs(checkout, id, before, `roll back ${cause.kind}`);
  return "rolled-back";
}

/** Someone else may have committed in the worktree, above all in the time after a crash. */
async function hasNewCommits(checkout: Checkout, now: Head | null, { before, after }: RewriteIntent): Promise<boolean> {
  if (now === null || now.commit === before.head || now.commit === after?.head) return false;
  return !(await isSafetyCommitOf(checkout, now.commit, before));
}

export async function recoverRewrite(context: Context, entry: RewriteIntent & JournalStamp): Promise<void> {
  const record = findRecord(context.layout, entry.id)?.record;
  const checkout = record && sessionCheckout(requireRepository(context), record);
  if (!checkout || !isWorktreePresent(checkout)) return closeJournal(context.layout, entry.id);
  await clearAbandonedLocks([indexOf(checkout), join(checkout.gitDir, "HEAD")], entry.began);
  const fate = await settle(context, record, entry);
  await runnerOf(record).sendIn(context, record);
  const handle = handleOf(record);
  warnOf(context, {
    message: `An interrupted gz-ia ${entry.cause.kind} of ${handle} ${FATES[fate]}.`,
    hints: fate === "overtaken" ? [hint("Look it over", ["gz-ia", "read", handle])] : [],
  });
}
