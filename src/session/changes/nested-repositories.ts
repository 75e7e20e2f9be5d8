import type { TreeChange } from "../../base/git/diff.ts";
import type { Head } from "../../base/git/refs.ts";
import { declaredSubmodules } from "../../base/git/submodule-changes.ts";
import { HarnessError } from "../../base/model/error.ts";
import { handleOf } from "../../base/model/session.ts";
import { shellWord } from "../../base/model/text.ts";
import type { Inspection } from "../worktree/inspection.ts";
import { strayPointers } from "./warnings.ts";

/** Git leaves a submodule's checkout behind when it merges in the removal of that submodule. */
async function removedByDeveloper({ record, checkout, snapshot }: Inspection, target: Head): Promise<string[]> {
  if (snapshot.nestedRepositories.length === 0 || record.baseCommit === null) return [];
  const [before, now] = await Promise.all([
    declaredSubmodules(checkout, record.baseCommit),
    declaredSubmodules(checkout, target.tree),
  ]);
  return before.filter((path) => !now.includes(path));
}

export async function refuseNestedRepositories(
  inspection: Inspection,
  changes: TreeChange[],
  target: Head,
): Promise<void> {
  const removed = await removedByDeveloper(inspection, target);
  const untracked = inspection.snapshot.nestedRepositories.filter((path) => !removed.includes(path));
  const paths = [...untracked, ...(await strayPointers(inspection, changes))];
  if (paths.length === 0) return;
  const handle = handleOf(inspection.record);
  const inSession = `gz-ia exec ${handle} --`;
  const hints = paths.slice(0, 3).map((path) => {
    const unstage = untracked.includes(path) ? "" : `${inSession} git rm -q -f --cached -- ${shellWord(path)} && `;
    return `Make it an ordinary folder, dropping its own history: ${unstage}${inSession} rm -rf -- ${shellWord(`${path}/.git`)}`;
  });
  const message = `Session ${handle} holds a git repository of its own, whose files a merge would leave out.`;
  throw new HarnessError("refused", message, hints, paths);
}
