import {
  type CommitDetails,
  commitsChanging,
  hasObject,
  isAncestor,
  listCommits,
  mergeBases,
} from "../../base/git/commits.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { resolveRevision } from "../../base/git/refs.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import type { Integration } from "../../base/model/record.ts";
import { shortId } from "../../base/model/text.ts";

const TRAILER = "Gz-Ia-Session:";

export const trailerFor = (id: string, commit: string): string => `${TRAILER} ${id} ${shortId(commit)}`;

/** What a branch's history says of a get. */
export type Landing =
  | { kind: "landed"; commit: string }
  /** It was reset away: the branch is where it was before the get, or a different get sits on that commit. */
  | { kind: "given-up" }
  /** It went to another branch, or its commits are gone, so only lines that are here unchanged count. */
  | { kind: "elsewhere" }
  /** The history does not say: its commit may have been amended beyond recognition, or reset away. The files decide. */
  | { kind: "unknown" };

/** Whether the branch that the get went to is deleted, or the target has none of that branch's commits since the get. */
async function wentToAnotherBranch(
  base: Checkout,
  { into, branch = into, onto }: Integration,
  target: string,
): Promise<boolean> {
  if (branch === undefined) return false;
  const tip = await resolveRevision(base, branch);
  if (tip === null) return true;
  if (tip === target) return false;
  for (const shared of await mergeBases(base, tip, target)) if (!(await isAncestor(base, shared, onto))) return false;
  return true;
}

/** A rebase drops a merge and keeps the commits that it brought, under new ids. A reset keeps neither. */
async function hasLostItsCommits(
  base: Checkout,
  { withCommits, commit, onto }: Integration,
  since: CommitDetails[],
): Promise<boolean> {
  if (!withCommits) return false;
  const subjects = new Set(since.map(({ subject }) => subject));
  return !(await listCommits(base, [commit], [onto])).some(({ subject }) => subjects.has(subject));
}

/**
 * Finds the commit in which the get's branch was squashed or rebased onto the target. Its id and its tree are both new,
 * so it is known by having every file that the get changed just as the get left it.
 */
async function commitWithItsFiles(base: Checkout, { onto, tree }: Integration, target: string): Promise<string | null> {
  const paths = new Set((await pathChangesBetween(base, onto, tree)).map(({ path }) => path));
  for (const one of [...paths].slice(0, 3)) {
    for (const commit of await commitsChanging(base, target, onto, fromRaw(one)))
      if (!(await pathChangesBetween(base, tree, commit)).some(({ path }) => paths.has(path))) return commit;
  }
  return null;
}

/** A get has landed in a commit that is the one recorded, or that has its tree or its trailer. */
export async function findLanding(
  base: Checkout,
  id: string,
  integration: Integration,
  target: string,
): Promise<Landing> {
  const { commit, landed, onto, tree } = integration;
  if (target === onto) return { kind: "given-up" };
  // A get that only took work back, or brought it again, may have handed over a commit that the branch had already.
  if ((await isAncestor(base, commit, target)) && !(await isAncestor(base, commit, onto)))
    return { kind: "landed", commit };
  // After an amend git may have collected it.
  if (landed !== null && (await hasObject(base, landed)) && (await isAncestor(base, landed, target)))
    return { kind: "landed", commit: landed };
  const since = await listCommits(base, [target], [onto]);
  const found = since.find((later) => later.tree === tree || later.body.includes(trailerFor(id, commit)));
  if (found) return { kind: "landed", commit: found.id };
  if (await wentToAnotherBranch(base, integration, target)) {
    const copy = integration.into === undefined ? null : await commitWithItsFiles(base, integration, target);
    return copy === null ? { kind: "elsewhere" } : { kind: "landed", commit: copy };
  }
  const isReplaced = since.some(({ parents, body }) => parents.startsWith(onto) && body.includes(TRAILER));
  if (since.length === 0 || isReplaced) return { kind: "given-up" };
  return { kind: (await hasLostItsCommits(base, integration, since)) ? "elsewhere" : "unknown" };
}
