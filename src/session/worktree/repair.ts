import { join } from "node:path";
import { commitTree, emptyTree } from "../../base/git/commits.ts";
import { resetIndex } from "../../base/git/index-file.ts";
import { readHead, readReflog, resolveRevision, updateRefs } from "../../base/git/refs.ts";
import { type Repository, sessionCheckout } from "../../base/git/repository.ts";
import type { Checkout } from "../../base/git/run.ts";
import { stagedTree } from "../../base/git/snapshot.ts";
import { stagedEntries } from "../../base/git/status.ts";
import { registerWorktree, setRegisteredPath } from "../../base/git/worktrees.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { branchOf, branchRef } from "../../base/model/session.ts";
import { exists, randomId, removeTree } from "../../base/system/files.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { withRepositoryLock } from "../../core/context/locks.ts";
import { readCheckpoints } from "./checkpoints.ts";

/** Gives a session its git directory again, after `git worktree prune` or `remove` took it. Says whether it had to. */
export async function registerAgain(context: Context, record: SessionRecord): Promise<boolean> {
  const repository = requireRepository(context);
  const { id } = record;
  const { gitDir } = sessionCheckout(repository, record);
  if (exists(join(gitDir, "HEAD"))) return false;
  if ((await resolveRevision(repository, branchRef(id))) === null) {
    const tip = (await readCheckpoints(repository, id)).at(-1)?.head ?? record.baseCommit;
    await updateRefs(repository, [{ ref: branchRef(id), to: tip, from: null }], "repair session");
  }
  // Git registers only an empty folder, so it is given one and then pointed at the real place.
  const standIn = join(context.layout.home, "drafts", randomId());
  await withRepositoryLock(context, async () => {
    removeTree(gitDir);
    await registerWorktree(repository, join(standIn, id), branchOf(id));
    await resetIndex({ gitDir, workTree: join(standIn, id), env: repository.env }, "HEAD");
    setRegisteredPath(gitDir, record.path);
  }).finally(() => removeTree(standIn));
  return true;
}

/** The most that git holds of a worktree whose files are gone or unreadable: its last checkpoint, or else its index. */
export async function lastKnownState(
  repository: Repository,
  record: SessionRecord,
): Promise<{ tree: string; commits: string[] }> {
  const checkout = withoutFiles(repository, record);
  const [head, checkpoints, reflog] = await Promise.all([
    readHead(checkout),
    readCheckpoints(repository, record.id),
    readReflog(checkout, "HEAD"),
  ]);
  const headTree = head?.tree ?? (await emptyTree(repository));
  const staged = await stagedEntries(checkout, headTree)
    .then((entries) => stagedTree(checkout, [], { head: headTree, staged: entries }))
    .catch(() => headTree);
  const index = await commitTree(repository, staged, head ? [head.commit] : [], "index");
  const last = checkpoints.at(-1);
  return {
    tree: last && last.head === head?.commit ? last.tree : staged,
    commits: [index, ...reflog.map(({ commit }) => commit)],
  };
}

/** For reading a session's git directory alone. Git must have some folder to run in. */
export function withoutFiles(repository: Repository, record: SessionRecord): Checkout {
  return { ...repository, gitDir: sessionCheckout(repository, record).gitDir };
}
