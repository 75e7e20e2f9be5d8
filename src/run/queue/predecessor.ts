import { commitTree, isAncestor } from "../../base/git/commits.ts";
import { mergeCommits } from "../../base/git/merge.ts";
import { readHead } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { listOf } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { standingOf } from "../../core/context/obstacles.ts";
import { findRecord } from "../../core/store/records.ts";
import { readTrashEntry } from "../../core/store/trash.ts";
import { deliveriesOf } from "../../session/changes/delivered.ts";
import { commitCurrentWork } from "../../session/worktree/save-work.ts";

/** The commit that holds its work. Null if it has none of its own, having run in place. */
async function workOf(context: Context, id: string): Promise<string | null> {
  const { layout, repository } = context;
  const record = findRecord(layout, id)?.record;
  if (record?.isWorktree && !record.worktreeRemoved) return commitCurrentWork(context, record);
  const trashed = readTrashEntry(layout, id);
  if (record || trashed?.removal.reason === "unchanged") return (record ?? trashed?.record)?.baseCommit ?? null;
  const standing = standingOf(layout, id);
  if (standing.kind !== "good") throw new HarnessError("failed", `It did not start, because ${standing.why}.`);
  // It was integrated and removed, but the developer may have switched to a branch without it.
  const head = repository && (await readHead(repository));
  const last = trashed?.record.integrations.at(-1);
  if (!head || !trashed || !last) return head?.commit ?? null;
  const deliveries = await deliveriesOf(repository, trashed.record, head.commit);
  const isThere = deliveries.some(({ integration, stands }) => stands && integration === last);
  return isThere ? head.commit : (last.landed ?? last.commit);
}

async function merged(context: Context, ours: string, theirs: string, id: string): Promise<string> {
  const repository = requireRepository(context);
  if (await isAncestor(repository, theirs, ours)) return ours;
  if (await isAncestor(repository, ours, theirs)) return theirs;
  const { tree, clean, conflicts } = await mergeCommits(repository, ours, theirs);
  if (clean) return commitTree(repository, tree, [ours, theirs], `Merge the work of session ${id}`);
  const files = conflicts.map(fromRaw);
  throw new HarnessError(
    "conflict",
    `It did not start, because session ${id} conflicts with another that it follows, in ${listOf(files)}.`,
    [hint("Integrate the others, and resolve that", ["gz-ia", "sync", id]), hint("Then", ["gz-ia", "resume", "--all"])],
    files,
  );
}

/** The commit from which a follower of these sessions starts. */
export async function workOfAll(context: Context, ids: string[]): Promise<string | null> {
  let all: string | null = null;
  for (const id of ids) {
    const work = await workOf(context, id);
    all = all !== null && work !== null ? await merged(context, all, work, id) : (all ?? work);
  }
  return all;
}
