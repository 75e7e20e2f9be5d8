import { commitTree, independentCommits, isAncestor, treeOf } from "../../base/git/commits.ts";
import { mergeCommits } from "../../base/git/merge.ts";
import { readHead } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import { isAboard } from "../../base/model/train.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { standingOf } from "../../core/context/obstacles.ts";
import { readHandedIn } from "../../core/store/lists.ts";
import { findRecord } from "../../core/store/records.ts";
import { readTrashEntry } from "../../core/store/trash.ts";
import { resolveByRule } from "../../land/train/by-rule.ts";
import { blankNotes } from "../../land/train/notes.ts";
import { deliveriesOf } from "../../session/changes/delivered.ts";
import { strictestPlace } from "../../session/check/place.ts";
import { commitCurrentWork } from "../../session/worktree/save-work.ts";

const MESSAGE = "Merge the work of the sessions before";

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

/** Merges by the train's rules. Gives the commit, or the files whose conflicts take judgement. */
async function mergeByRule(
  context: Context,
  follower: SessionRecord,
  before: SessionRecord[],
  [first, ...rest]: [string, ...string[]],
): Promise<string | string[]> {
  const repository = requireRepository(context);
  const merging = { record: follower, notes: blankNotes(""), failedRelocks: new Set<string>() };
  let all = first;
  for (const work of rest) {
    const merge = await mergeCommits(repository, all, work);
    const { tree, paths } = await resolveByRule(context, merging, merge, strictestPlace([follower, ...before]));
    const files = merge.conflicts.filter((path) => !paths.includes(path)).map(fromRaw);
    if (files.length > 0 || !(merge.clean || paths.length > 0)) return files;
    all = await commitTree(repository, tree, [all, work], MESSAGE);
  }
  return all;
}

/** These sessions and those that they follow, at any depth. */
function withAncestors({ layout }: Context, ids: string[]): SessionRecord[] {
  const all = new Set(ids);
  const records: SessionRecord[] = [];
  for (const id of all) {
    const record = findRecord(layout, id)?.record;
    if (record) records.push(record);
    for (const other of record?.follows ?? []) all.add(other);
  }
  return records;
}

/** A list's task also needs what had landed when it was handed in, which the work of an earlier night may lack. */
async function branchWhenListed(context: Context, { id, baseCommit }: SessionRecord): Promise<string[]> {
  const { layout, repository } = context;
  if (!repository || !baseCommit || !readHandedIn(layout).some(({ session }) => session === id)) return [];
  // What the developer has amended since must not come back.
  const head = await readHead(repository);
  return head && (await isAncestor(repository, baseCommit, head.commit)) ? [baseCommit] : [];
}

/** The commit from which a follower of these sessions starts. */
export async function workOfAll(context: Context, follower: SessionRecord, ids: string[]): Promise<string | null> {
  const works: string[] = [];
  for (const id of ids) works.push(...[(await workOf(context, id)) ?? []].flat());
  works.push(...(await branchWhenListed(context, follower)));
  if (works.length < 2) return works[0] ?? null;
  const repository = requireRepository(context);
  const newest = await independentCommits(repository, works);
  const tips = [...new Set(works)].filter((work) => newest.includes(work)) as [string, ...string[]];
  const before = withAncestors(context, ids);
  const merged = await mergeByRule(context, follower, before, tips);
  if (typeof merged === "string") return merged;

  // The train keeps its repairs, so the same ones land with those sessions in the morning.
  const riders = before.filter((record) => record.isWorktree && !record.worktreeRemoved);
  const train = await context.services.trainOf(
    context,
    riders.map(({ id }) => id),
  );
  const left = train.sessions.filter((session) => !isAboard(session)).map(handleOf);
  if (left.length === 0) {
    const parents = await independentCommits(repository, [train.base, ...tips]);
    return commitTree(repository, await treeOf(repository, train.commit), parents, MESSAGE);
  }
  throw new HarnessError(
    "conflict",
    `It did not start, because session ${listOf(left)} conflicts with other work that it needs, in ${listOf(merged)}.`,
    [
      hint("Integrate the others, and resolve that", ["gz-ia", "sync", ...left]),
      hint("Then", ["gz-ia", "resume", "--all"]),
    ],
    merged,
  );
}
