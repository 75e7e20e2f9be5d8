import { commitTree } from "../../base/git/commits.ts";
import type { TreeChange } from "../../base/git/diff.ts";
import { resetIndex, withScratchIndex, writeTree } from "../../base/git/index-file.ts";
import { updateRefs } from "../../base/git/refs.ts";
import { type Checkout, fromRaw, type RawPath } from "../../base/git/run.ts";
import { stageAsFound } from "../../base/git/snapshot.ts";
import { editedSince } from "../../base/git/work-tree.ts";
import { hint } from "../../base/model/error.ts";
import { listOf } from "../../base/model/text.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import type { BaseIntent } from "../../core/store/journal.ts";
import { rescuedRef } from "../../core/store/layout.ts";
import { revertFiles, revertUneditedFiles } from "../../session/worktree/half-written.ts";

async function rescue(base: Checkout, { head }: BaseIntent, paths: RawPath[]): Promise<string> {
  const tree = await withScratchIndex(base, null, async (scratch) => {
    await resetIndex(scratch, head);
    await stageAsFound(scratch, [], paths);
    return writeTree(scratch);
  });
  const ref = rescuedRef("get");
  await updateRefs(
    base,
    [{ ref, to: await commitTree(base, tree, [head], "gz-ia: files edited during a get that was rolled back") }],
    "rescue",
  );
  return ref;
}

/** Takes a half-made move back. Edits made while it ran, as by a formatting hook, are saved and undone with it. */
export async function putFilesBack(
  context: Context,
  intent: BaseIntent,
  changes: TreeChange[],
  afterCrash: boolean,
): Promise<void> {
  const base = requireRepository(context);
  if (afterCrash) return revertUneditedFiles(context, base, changes);
  const edited = await editedSince(base, changes);
  const names = listOf(edited.map(({ path }) => fromRaw(path)));
  if (edited.length > 0) {
    const ref = await rescue(
      base,
      intent,
      edited.map(({ path }) => path),
    );
    warnOf(context, {
      message: `Edited while the merge was in place, and put back: ${names}`,
      hints: [hint("See the edited versions", ["git", "show", ref])],
    });
  }
  await revertFiles(base, changes);
}
