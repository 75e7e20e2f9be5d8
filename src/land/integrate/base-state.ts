import type { TreeChange } from "../../base/git/diff.ts";
import { abortCommand, unfinishedCommandAt } from "../../base/git/merge.ts";
import { type Checkout, fromRaw, type RawPath } from "../../base/git/run.ts";
import { readStatus, type Status } from "../../base/git/status.ts";
import { HarnessError, type Hint, hint } from "../../base/model/error.ts";
import { inTheWayOf } from "../../base/model/path.ts";

export function refuseUnfinishedCommand(base: Checkout): void {
  const unfinished = unfinishedCommandAt(base);
  if (unfinished === null) return;
  throw new HarnessError("dirty-base", `Your checkout is in the middle of a ${unfinished}.`, [
    `Finish it, or give it up: ${abortCommand(unfinished)}`,
  ]);
}

async function readDirt(base: Checkout): Promise<Pick<Status, "changed" | "unmerged" | "isIndexAtHead">> {
  refuseUnfinishedCommand(base);
  const status = await readStatus(base, "no");
  // A merge neither touches nor commits a submodule's checkout, and an earlier one may have left it behind.
  const harmless = status.movedSubmodules.filter(({ isStaged }) => !isStaged).map(({ path }) => path);
  return { ...status, changed: status.changed.filter((path) => !harmless.includes(path)) };
}

function dirty(message: string, paths: RawPath[], ...more: Hint[]): HarnessError {
  const hints = [hint("Commit them", ["git", "commit", "-a"]), hint("Or set them aside", ["git", "stash"]), ...more];
  return new HarnessError("dirty-base", message, hints, paths.map(fromRaw));
}

export async function requireCleanBase(base: Checkout): Promise<void> {
  const { changed } = await readDirt(base);
  if (changed.length === 0) return;
  throw dirty(
    "Your checkout has uncommitted changes.",
    changed,
    "Or, if the session changes other files, add --allow-dirty.",
  );
}

/** For `--allow-dirty`. Gives the paths of the developer's uncommitted changes, none of which the merge touches. */
export async function requireNoOverlap(base: Checkout, merge: TreeChange[], commits: boolean): Promise<RawPath[]> {
  const { changed, unmerged, isIndexAtHead } = await readDirt(base);
  if (unmerged.length > 0) {
    const message = "Your checkout has unresolved conflicts.";
    throw new HarnessError("dirty-base", message, ["Resolve them, and `git add` them."], unmerged.map(fromRaw));
  }
  const overlap = inTheWayOf(
    merge.map(({ path }) => path),
    changed,
  );
  if (overlap.length > 0) throw dirty("The session changes files in which you have uncommitted changes.", overlap);
  // `git merge --abort` would throw them away, and `git commit` would take them along.
  if (!commits && !isIndexAtHead)
    throw dirty("Your staged changes would be mixed with a result that is left staged.", changed);
  return changed;
}
