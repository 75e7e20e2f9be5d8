import { scratchCommit } from "../../../base/git/commits.ts";
import { resetIndex, switchTree } from "../../../base/git/index-file.ts";
import { mergeCommits } from "../../../base/git/merge.ts";
import { readHead } from "../../../base/git/refs.ts";
import { type Checkout, fromRaw } from "../../../base/git/run.ts";
import { takeSnapshot } from "../../../base/git/snapshot.ts";
import { HarnessError } from "../../../base/model/error.ts";
import { listOf } from "../../../base/model/text.ts";
import { type Context, warnOf } from "../../../core/context/context.ts";

/** Brings the base's uncommitted changes into a fresh worktree, uncommitted there too. */
export async function copyBaseChanges(context: Context, base: Checkout, worktree: Checkout): Promise<void> {
  const [changes, fresh] = await Promise.all([takeSnapshot(base), readHead(worktree)]);
  if (changes.nestedRepositories.length > 0) {
    warnOf(context, {
      message: `Not copied, being repositories of their own: ${listOf(changes.nestedRepositories)}`,
    });
  }
  if (!fresh || !changes.head || changes.tree === changes.head.tree) return;
  // Both sides get the base's HEAD as their only parent, so that nothing but the uncommitted changes is merged in.
  const sides = [fresh.tree, changes.tree].map((tree) => scratchCommit(base, tree, [changes.head?.commit ?? ""]));
  const [ours = "", theirs = ""] = await Promise.all(sides);
  const merged = await mergeCommits(base, ours, theirs);
  if (!merged.clean) {
    const files = merged.conflicts.map(fromRaw);
    throw new HarnessError(
      "conflict",
      "Your uncommitted changes conflict with the commit given as --base.",
      ["Leave out --base or --with-changes."],
      files,
    );
  }
  await switchTree(worktree, fresh.tree, merged.tree);
  await resetIndex(worktree, fresh.tree);
}
