import type { CommitDetails } from "../../base/git/commits.ts";
import type { TreeChange } from "../../base/git/diff.ts";
import { declaredSubmodules } from "../../base/git/submodule-changes.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { handleOf } from "../../base/model/session.ts";
import { headline, plural, printableLine, shellWord, shortId } from "../../base/model/text.ts";
import { refuseUnresolved } from "../worktree/unresolved.ts";
import type { Offer } from "./offer.ts";
import { targetName } from "./target.ts";
import { strayPointers } from "./warnings.ts";

/** The newest of them, a line each, to end a message with. */
export const commitLines = (commits: CommitDetails[]): string =>
  commits
    .slice(-20)
    .map(({ id, subject }) => `\n  ${shortId(id)} ${printableLine(headline(subject))}`)
    .join("");

function refuseForeignCommits({ record, foreign, target }: Offer): void {
  if (foreign.length === 0) return;
  const handle = handleOf(record);
  const message = `Session ${handle} builds on ${plural(foreign.length, "commit")} that ${targetName(target)} lacks:${commitLines(foreign)}`;
  throw new HarnessError("refused", message, [
    hint("Take only the session's own work", ["gz-ia", "get", handle, "--only-session"]),
    hint("Or take those commits too", ["gz-ia", "get", handle, "--with-ancestors"]),
  ]);
}

/** Git leaves a submodule's checkout behind when it merges in the removal of that submodule. */
async function removedByDeveloper({ record, checkout, snapshot, target }: Offer): Promise<string[]> {
  if (snapshot.nestedRepositories.length === 0 || record.baseCommit === null) return [];
  const [before, now] = await Promise.all([
    declaredSubmodules(checkout, record.baseCommit),
    declaredSubmodules(checkout, target.tree),
  ]);
  return before.filter((path) => !now.includes(path));
}

export async function refuseNestedRepositories(offer: Offer, changes: TreeChange[]): Promise<void> {
  const removed = await removedByDeveloper(offer);
  const untracked = offer.snapshot.nestedRepositories.filter((path) => !removed.includes(path));
  const paths = [...untracked, ...(await strayPointers(offer, changes))];
  if (paths.length === 0) return;
  const handle = handleOf(offer.record);
  const inSession = `gz-ia exec ${handle} --`;
  const hints = paths.slice(0, 3).map((path) => {
    const unstage = untracked.includes(path) ? "" : `${inSession} git rm -q -f --cached -- ${shellWord(path)} && `;
    return `Make it an ordinary folder, dropping its own history: ${unstage}${inSession} rm -rf -- ${shellWord(`${path}/.git`)}`;
  });
  const message = `Session ${handle} holds a git repository of its own, whose files a merge would leave out.`;
  throw new HarnessError("refused", message, hints, paths);
}

/** Everything about a session, a conflict with the branch aside, at which `get` stops. `list` asks the same question. */
export async function refuseUnready(offer: Offer, changes: TreeChange[], hasRuledOnAncestors = false): Promise<void> {
  refuseUnresolved(offer);
  if (!hasRuledOnAncestors) refuseForeignCommits(offer);
  await refuseNestedRepositories(offer, changes);
}
