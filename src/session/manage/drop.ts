import type { TreeChange } from "../../base/git/diff.ts";
import { hunksBetween, reverseHunks } from "../../base/git/hunks.ts";
import { treeWith } from "../../base/git/index-file.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { HarnessError } from "../../base/model/error.ts";
import type { DropOptions, DropResult } from "../../base/model/integration.ts";
import { listOf } from "../../base/model/text.ts";
import { requireMayChange } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { newOperation } from "../../core/store/history.ts";
import { offerOf } from "../changes/offer.ts";
import { requireShownDiff, type Selection, selectChanges } from "../changes/selection.ts";
import { requireTarget } from "../changes/target.ts";
import { changeWorktree } from "../worktree/change.ts";
import { takeCheckpoint } from "../worktree/checkpoints.ts";
import { lookAt } from "../worktree/inspect.ts";
import { rewriteWorktree } from "../worktree/rewrite.ts";
import { requireIdle } from "../worktree/save-work.ts";
import { stateOf } from "../worktree/state.ts";
import { refuseUnresolved } from "../worktree/unresolved.ts";

/** A change whose old side is the file without its hunks in these lines. */
async function linesToDrop(
  at: Checkout,
  { shown, byPath }: Selection,
  { first, last }: NonNullable<DropOptions["lines"]>,
): Promise<TreeChange[]> {
  const [file, another] = shown;
  if (file === undefined || another !== undefined)
    throw new HarnessError("usage", "Lines can be dropped from one file at a time.", ["Name just that file."]);
  // An added or deleted file is all one hunk.
  if (!file.oldMode.startsWith("100") || !file.newMode.startsWith("100")) return byPath;
  const all = await hunksBetween(at, file.oldId, file.newId);
  const hunks = all.filter(({ new: { start, end } }) =>
    start === end ? start >= first - 1 && start <= last : end >= first && start < last,
  );
  if (hunks.length === 0) {
    throw new HarnessError("usage", `${fromRaw(file.path)} has no change in lines ${first} to ${last}.`, [
      "Read the diff again.",
    ]);
  }
  return [{ ...file, oldMode: file.newMode, oldId: await reverseHunks(at, file.oldId, file.newId, hunks) }];
}

/** The files and the index go back to where the diff starts. The agent's commits stay as they are. */
export function dropChanges(
  context: Context,
  handle: string,
  paths: string[],
  options: DropOptions,
): Promise<DropResult> {
  const found = findSession(context, handle);
  requireMayChange(context, found);
  return changeWorktree(context, found.id, async (record) => {
    requireIdle(context, record);
    const inspection = await lookAt(context, record);
    const { checkout } = inspection;
    const offer = await offerOf(context, inspection, await requireTarget(context));
    await requireShownDiff(offer, options);
    refuseUnresolved(inspection);
    const selection = await selectChanges(offer, paths, "old");
    const changes = options.lines ? await linesToDrop(checkout, selection, options.lines) : selection.byPath;
    const dropped = selection.shown.map(({ path }) => fromRaw(path));
    const checkpoint = await takeCheckpoint(context, inspection, "before a drop");
    await rewriteWorktree(context, inspection, newOperation("drop", `(${listOf(dropped, 3)})`), async () => {
      const before = await stateOf(inspection);
      const [files, staged] = await Promise.all([
        treeWith(checkout, before.files, changes, "old"),
        treeWith(checkout, before.staged, changes, "old"),
      ]);
      return { ...before, files, staged };
    });
    return { paths: dropped, checkpoint };
  });
}
