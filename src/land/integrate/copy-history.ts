import { type CommitDetails, hasObject, isAncestor, isOwnCommit, listCommits, treeOf } from "../../base/git/commits.ts";
import { commitTreeAsDeveloper, isSigned, signsCommits } from "../../base/git/developer-commit.ts";
import { pathChangesBetween, type TreeChange } from "../../base/git/diff.ts";
import { treeWith } from "../../base/git/index-file.ts";
import { isInDevelopersHistory } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { branchOf } from "../../base/model/session.ts";
import { shortId } from "../../base/model/text.ts";
import { isMerge, isSafetyCommit } from "../../session/changes/commits.ts";

/** A commit's parent as it was, and what stands in its place. */
interface Parent {
  old: string;
  new: string;
}

/**
 * The commit's tree without what it only inherited from a safety commit. Such a file stays as it is in the new parent,
 * until one of the agent's commits changes it.
 */
async function withoutSavedFiles(base: Checkout, commit: CommitDetails, parents: Parent[]): Promise<string> {
  const withheld: TreeChange[] = [];
  for (const parent of parents) {
    const saved = await pathChangesBetween(base, parent.new, parent.old);
    if (saved.length === 0) continue;
    const changed = new Set((await pathChangesBetween(base, parent.old, commit.id)).map(({ path }) => path));
    withheld.push(...saved.filter(({ path }) => !changed.has(path)));
    const other = parents.find((candidate) => candidate !== parent);
    if (!other || !isOwnCommit(commit)) continue;
    // A sync merged these files with the uncommitted edits in them. Take the other parent's version, which has none.
    const mixed = new Set(saved.map(({ path }) => path).filter((path) => changed.has(path)));
    withheld.push(...(await pathChangesBetween(base, other.new, commit.id)).filter(({ path }) => mixed.has(path)));
  }
  return treeWith(base, commit.tree, withheld, "old");
}

async function copyCommit(
  base: Checkout,
  { id }: SessionRecord,
  commit: CommitDetails,
  parents: Parent[],
  sign: boolean,
): Promise<string> {
  const copy = {
    tree: await withoutSavedFiles(base, commit, parents),
    parents: parents.map((parent) => parent.new),
    sign,
  };
  if (!isOwnCommit(commit)) {
    const author = { name: commit.author, email: commit.email, date: commit.date };
    return commitTreeAsDeveloper(base, { ...copy, message: commit.message, author });
  }
  const usual = `Merge commit '${shortId(copy.parents.at(-1) ?? "")}' into ${branchOf(id)}`;
  return commitTreeAsDeveloper(base, {
    ...copy,
    message: /^Merge .* into /.test(commit.subject) ? commit.subject : usual,
  });
}

/** Tips that an earlier get has copied, where the session has gone on from the original. */
async function copiedBefore(
  base: Checkout,
  { integrations }: SessionRecord,
  target: string,
): Promise<Map<string, string>> {
  const copies = new Map<string, string>();
  for (const { rewrittenFrom, commit } of integrations)
    if (rewrittenFrom && (await isAncestor(base, commit, target))) copies.set(rewrittenFrom, commit);
  return copies;
}

/** Commits that the session took from another of the developer's branches. They are history already, and keep their ids. */
async function developersCommits(
  base: Checkout,
  { baseCommit, synced }: SessionRecord,
  target: string,
): Promise<string[]> {
  const found: string[] = [];
  for (const commit of new Set([baseCommit, ...synced])) {
    if (commit === null || commit === target || !(await hasObject(base, commit))) continue;
    if (!(await isAncestor(base, commit, target)) && (await isInDevelopersHistory(base, commit))) found.push(commit);
  }
  return found;
}

export interface HistoryRequest {
  record: SessionRecord;
  /** A commit of the reviewed snapshot. */
  tip: string;
  target: string;
  /** The commit message for these changes, which the agent left uncommitted. */
  messageFor(changes: TreeChange[]): Promise<string>;
  /** For a branch on a remote: which of its commits stands for which of the session's, and whether to sign new ones. */
  published?: { copies: Map<string, string>; sign: boolean };
}

/**
 * The session's commits, fit for the developer's history. Safety commits are left out, and one commit of the developer's
 * ends with the reviewed snapshot. The agent's commits keep their ids unless they build on one of ours or need a signature.
 */
export async function presentableHistory(base: Checkout, request: HistoryRequest): Promise<string> {
  const { record, tip, target, published } = request;
  const [copies, developers, sign] = await Promise.all([
    copiedBefore(base, record, target),
    developersCommits(base, record, target),
    published?.sign ?? signsCommits(base),
  ]);
  for (const [original, copy] of published?.copies ?? []) copies.set(original, copy);
  const commits = await listCommits(base, [tip], [target, ...developers, ...copies.keys()]);
  for (const commit of commits) {
    const parents = commit.parents
      .split(" ")
      .filter(Boolean)
      .map((old) => ({ old, new: copies.get(old) ?? old }));
    const [first, second] = parents;
    if (first && isSafetyCommit(commit)) {
      copies.set(commit.id, first.new);
      continue;
    }
    // Others pushed on top of our last copy and a sync merged that in. The copy needs no merge: it goes on from theirs.
    if (published && first && second && isOwnCommit(commit) && (await isAncestor(base, first.new, second.new))) {
      copies.set(commit.id, second.new);
      continue;
    }
    const mustChange =
      (isMerge(commit) && isOwnCommit(commit)) ||
      parents.some((parent) => parent.new !== parent.old) ||
      (sign && !(await isSigned(base, commit.id)));
    if (mustChange) copies.set(commit.id, await copyCommit(base, record, commit, parents, sign));
  }
  const last = copies.get(tip) ?? tip;
  const uncommitted = await pathChangesBetween(base, last, tip);
  if (uncommitted.length === 0) return last;
  const [tree, message] = await Promise.all([treeOf(base, tip), request.messageFor(uncommitted)]);
  return commitTreeAsDeveloper(base, { tree, parents: [last], message, sign });
}
