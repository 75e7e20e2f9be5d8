import type { TreeChange } from "../../base/git/diff.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { collisions } from "../../base/git/work-tree.ts";
import { HarnessError } from "../../base/model/error.ts";

export function refuseCollisions(at: Checkout, changes: TreeChange[], action: string): void {
  const files = collisions(at, changes).map(fromRaw);
  if (files.length === 0) return;
  const hint = "Move them out of the way, then run the command again.";
  throw new HarnessError(
    "dirty-base",
    `${action} would overwrite untracked or ignored files in ${at.workTree}.`,
    [hint],
    files,
  );
}
