import type { TreeChange } from "../../base/git/diff.ts";
import { refreshIndex, setEntries, unstagedFiles, withScratchIndex } from "../../base/git/index-file.ts";
import { type Checkout, fromRaw, rawLocation } from "../../base/git/run.ts";
import { ABSENT_MODE, editedSince, forceFiles } from "../../base/git/work-tree.ts";
import { hint } from "../../base/model/error.ts";
import { listOf } from "../../base/model/text.ts";
import { exists } from "../../base/system/files.ts";
import { type Context, warnOf } from "../../core/context/context.ts";

/** Gives each file its old side back. One that has it already is not written, since its folder may be read-only. */
export async function revertFiles(at: Checkout, changes: TreeChange[]): Promise<void> {
  const existed = changes.filter(({ oldMode }) => oldMode !== ABSENT_MODE);
  const differing = await withScratchIndex(at, null, async (scratch) => {
    await setEntries(scratch, existed, "old");
    await refreshIndex(scratch);
    return new Set(await unstagedFiles(scratch));
  });
  const isWritten = ({ path, oldMode }: TreeChange): boolean =>
    oldMode === ABSENT_MODE ? exists(rawLocation(at.workTree, path)) : differing.has(path);
  await forceFiles(at, changes.filter(isWritten), "old");
}

/** After a crash someone may have worked on for hours. Gives the files that are safe to write, and warns of the rest. */
export async function withoutEdited(context: Context, at: Checkout, changes: TreeChange[]): Promise<TreeChange[]> {
  const edited = await editedSince(at, changes);
  if (edited.length > 0) {
    warnOf(context, {
      message: `Left as they are, having been edited since: ${listOf(edited.map(({ path }) => fromRaw(path)))}`,
      hints: [hint("Look them over", ["git", "-C", at.workTree, "diff"])],
    });
  }
  return changes.filter((change) => !edited.includes(change));
}

export async function revertUneditedFiles(context: Context, at: Checkout, changes: TreeChange[]): Promise<void> {
  await revertFiles(at, await withoutEdited(context, at, changes));
}
