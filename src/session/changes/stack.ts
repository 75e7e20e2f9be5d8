import {
  commitTree,
  independentCommits,
  isAncestor,
  isOwnCommit,
  listCommits,
  mergeBases,
  treeOf,
} from "../../base/git/commits.ts";
import { listRefCommits, listRefsFrom, type RefUpdate } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import type { Integration, SessionRecord } from "../../base/model/record.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { sessionRefs } from "../../core/store/layout.ts";
import { findRecord } from "../../core/store/records.ts";
import { readTrashEntry } from "../../core/store/trash.ts";
import { lentRefs } from "../worktree/save-work.ts";
import { type Delivery, deliveryOf } from "./delivered.ts";

// A subagent, or a session started `--after` another, builds on that one's commits. A squash, a rebase or a copy lands
// those under other ids, so git takes them for unmerged. This file tells which of them have landed all the same.

/** A session's work that is landing in the same operation, and so is on no record yet. */
export interface PlannedLanding {
  record: SessionRecord;
  tip: string;
  forkPoint: string;
}

/** A session may be deleted once it has landed, while others still build on its work. */
export const recordEvenIfDeleted = ({ layout }: Context, id: string): SessionRecord | undefined =>
  (findRecord(layout, id) ?? readTrashEntry(layout, id))?.record;

/** The commits of a session that others have started from. */
export async function lentCommits(base: Checkout, id: string): Promise<string[]> {
  return [...(await listRefsFrom(base, `${lentRefs(id)}/`)).values()];
}

/** The ref that keeps what a get or a push names from `git gc`. Its commit also reaches all the work that it stands for. */
export async function holderOf(base: Checkout, id: string, integration: Integration): Promise<RefUpdate> {
  const { tree, onto, commit, rewrittenFrom = commit, footing, from, landed } = integration;
  const parents = [onto, commit, rewrittenFrom, footing, from, landed ?? commit, ...(await lentCommits(base, id))];
  const holder = await commitTree(base, tree, parents, "gz-ia: an integration");
  return { ref: `${sessionRefs(id)}/integrations/${holder}`, to: holder };
}

const hasLanded = ({ stands, landing, missing }: Delivery): boolean =>
  stands && (landing.kind !== "elsewhere" || missing.length === 0);

/** Whether one of the session's own gets or pushes took this commit along. Its record then says what became of it. */
async function wentWithOwnWork(base: Checkout, record: SessionRecord, commit: string): Promise<boolean> {
  for (const { footing, commit: tip, rewrittenFrom = tip } of [...record.undone, ...record.integrations])
    if ((await isAncestor(base, commit, rewrittenFrom)) && !(await isAncestor(base, commit, footing))) return true;
  return false;
}

/** For a commit that landed by hand, or whose session is gone: the target has, or has had, its changes. */
async function hasLandedByItsFiles(base: Checkout, commit: string, target: string): Promise<boolean> {
  const [[onto], tree] = await Promise.all([mergeBases(base, commit, target), treeOf(base, commit)]);
  if (onto === undefined) return false;
  const asGet = { commit, footing: onto, from: onto, onto, tree, conflicts: [], landed: null, into: commit };
  const delivery = await deliveryOf(base, "", asGet, target);
  return delivery.paths.length > 0 && hasLanded(delivery);
}

export interface SharedWork {
  record: SessionRecord;
  /** Commits that the session took from others, and those that others took from it. */
  borrowed: string[];
  lent: string[];
}

/** The newest of those commits, or of their ancestors, whose work the target has under other ids. */
export async function landedCommits(
  context: Context,
  { record, borrowed, lent }: SharedWork,
  target: string,
  planned: PlannedLanding[] = [],
): Promise<string[]> {
  const base = requireRepository(context);
  const tips = [...borrowed];
  for (const commit of lent) if (!(await wentWithOwnWork(base, record, commit))) tips.push(commit);
  const lacking = await listCommits(base, tips, [target]);
  if (lacking.length === 0) return [];
  const ids = new Set(lacking.map(({ id }) => id));
  /** What lies under a session's fork point was not its own work, so it did not land with it. */
  const workBetween = async (ends: string[], starts: string[]): Promise<string[]> =>
    (await listCommits(base, ends, starts)).map(({ id }) => id).filter((id) => ids.has(id));

  const landed: string[] = [];
  for (const other of planned)
    landed.push(...(await workBetween([other.tip, ...(await lentCommits(base, other.record.id))], [other.forkPoint])));
  const oldest = lacking.filter(({ parents }) => !parents.split(" ").some((id) => ids.has(id))).map(({ id }) => id);
  for (const holder of await listRefCommits(base, `${sessionRefs("*")}/integrations/*`, oldest)) {
    const id = holder.ref.split("/")[3] ?? "";
    const other = id === record.id ? undefined : recordEvenIfDeleted(context, id);
    const integration = other?.integrations.find(
      ({ partial, tree, onto }) => !partial && tree === holder.tree && onto === holder.parents[0],
    );
    if (!integration) continue;
    const work = await workBetween([holder.commit], [integration.onto, integration.footing]);
    if (work.length > 0 && hasLanded(await deliveryOf(base, id, integration, target))) landed.push(...work);
  }
  // The merges from which a follower of several sessions started bring nothing but the work of those.
  for (const { id, parents } of record.follows.length > 1 ? lacking.filter(isOwnCommit) : []) {
    const sides = parents.split(" ");
    if (sides.length > 1 && sides.every((side) => !ids.has(side) || landed.includes(side))) landed.push(id);
  }
  for (const commit of borrowed.filter((one) => ids.has(one) && !landed.includes(one))) {
    if (!(await wentWithOwnWork(base, record, commit)) && (await hasLandedByItsFiles(base, commit, target)))
      landed.push(commit);
  }
  return independentCommits(base, landed);
}
