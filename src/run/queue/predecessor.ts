import { commitTree, isAncestor } from "../../base/git/commits.ts";
import { mergeCommits } from "../../base/git/merge.ts";
import { readHead } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { standingOf } from "../../core/context/obstacles.ts";
import { findRecord } from "../../core/store/records.ts";
import { readTrashEntry } from "../../core/store/trash.ts";
import { resolveByRule } from "../../land/train/by-rule.ts";
import { blankNotes } from "../../land/train/notes.ts";
import { deliveriesOf } from "../../session/changes/delivered.ts";
import { strictestPlace } from "../../session/check/place.ts";
import { commitCurrentWork } from "../../session/worktree/save-work.ts";

/** The branch, if it has the session's last get. The developer may have switched to one without it. */
async function branchWith(context: Context, record: SessionRecord): Promise<string | null> {
  const head = context.repository && (await readHead(context.repository));
  const last = record.integrations.at(-1);
  if (!context.repository || !head || !last) return head?.commit ?? null;
  const deliveries = await deliveriesOf(context.repository, record, head.commit);
  return deliveries.some(({ integration, stands }) => stands && integration === last) ? head.commit : null;
}

/** The commit that holds its work. Null if it has none of its own, having run in place. */
async function workOf(context: Context, id: string): Promise<string | null> {
  const { layout } = context;
  const record = findRecord(layout, id)?.record;
  if (record?.isWorktree && !record.worktreeRemoved) {
    // The branch also has whatever it took to make its work fit with that of the others.
    const hasLanded = record.lifecycle.kind === "ended" && record.lifecycle.isLanded;
    return (hasLanded && (await branchWith(context, record))) || commitCurrentWork(context, record);
  }
  const trashed = readTrashEntry(layout, id);
  if (record || trashed?.removal.reason === "unchanged") return (record ?? trashed?.record)?.baseCommit ?? null;
  const standing = standingOf(layout, id);
  if (standing.kind !== "good") throw new HarnessError("failed", `It did not start, because ${standing.why}.`);
  if (!trashed) return null;
  const last = trashed.record.integrations.at(-1);
  return (await branchWith(context, trashed.record)) ?? last?.landed ?? last?.commit ?? null;
}

/** Merges by the train's rules. `other` is the session whose work is `theirs`. */
async function merged(
  context: Context,
  [ours, theirs]: [string, string],
  follower: SessionRecord,
  all: SessionRecord[],
  other: string,
): Promise<string> {
  const repository = requireRepository(context);
  if (await isAncestor(repository, theirs, ours)) return ours;
  if (await isAncestor(repository, ours, theirs)) return theirs;
  const merge = await mergeCommits(repository, ours, theirs);
  const merging = { record: follower, notes: blankNotes(""), failedRelocks: new Set<string>() };
  const { tree, paths } = await resolveByRule(context, merging, merge, strictestPlace([follower, ...all]));
  const files = merge.conflicts.filter((path) => !paths.includes(path)).map(fromRaw);
  if (files.length === 0 && (merge.clean || paths.length > 0))
    return commitTree(repository, tree, [ours, theirs], `Merge the work of session ${other}`);
  throw new HarnessError(
    "conflict",
    `It did not start, because session ${other} conflicts with another that it follows, in ${listOf(files)}.`,
    [hint("Land those", ["gz-ia", "get", "--passing"]), hint("Then", ["gz-ia", "resume", "--all"])],
    files,
  );
}

/** The commit from which a follower of these sessions starts. */
export async function workOfAll(context: Context, follower: SessionRecord, ids: string[]): Promise<string | null> {
  const records = ids.flatMap(
    (id) => (findRecord(context.layout, id) ?? readTrashEntry(context.layout, id))?.record ?? [],
  );
  let all: string | null = null;
  for (const id of ids) {
    const work = await workOf(context, id);
    const handle = handleOf(records.find((record) => record.id === id) ?? { id, name: null });
    all = all !== null && work !== null ? await merged(context, [all, work], follower, records, handle) : (all ?? work);
  }
  return all;
}
