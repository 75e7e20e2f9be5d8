import {
  type CommitDetails,
  countCommits,
  independentCommits,
  isAncestor,
  isOwnCommit,
  listCommits,
  parentsOf,
  scratchCommit,
} from "../../base/git/commits.ts";
import { commitTreeAsDeveloper, isSigned, type NewCommit } from "../../base/git/developer-commit.ts";
import { pathChangesBetween, type TreeChange } from "../../base/git/diff.ts";
import { treeWith } from "../../base/git/index-file.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { branchOf, handleOf } from "../../base/model/session.ts";
import { listOf, shortId } from "../../base/model/text.ts";
import { isMerge, isSafetyCommit } from "../../session/changes/commits.ts";
import { filesWithHiddenLines } from "../../session/changes/hidden-lines.ts";
import type { Offer } from "../../session/changes/offer.ts";

// The one way by which a session's commits reach a branch or a remote. Nothing here moves a ref.

export interface HistoryRequest {
  offer: Offer;
  /** The files that the history is to end with. */
  tree: string;
  /** Commits that are history already. They, and their ancestors, are neither judged nor copied. */
  shared: string[];
  /** Commits of the session's for which an earlier get or push made a copy with the same files. */
  copies: [original: string, copy: string][];
  /** Commits that the history must build on. */
  onto: string[];
  /** By default the commits are kept only if they hold nothing that the diff lacks. */
  commits: "keep-if-shown" | "keep" | "squash";
}

export interface HistoryPlan extends HistoryRequest {
  isOneCommit: boolean;
  /** The files in which the session's commits hold what the diff lacks. */
  hidden: string[];
}

interface Writer {
  sign: boolean;
  commit(commit: Omit<NewCommit, "sign">): Promise<string>;
}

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

/** A copy keeps the agent's words and name. One of a sync's merge becomes the developer's. */
function wordsOf(id: string, commit: CommitDetails, parents: string[]): Pick<NewCommit, "message" | "author"> {
  const { author: name, email, date, message, subject } = commit;
  if (!isOwnCommit(commit)) return { message, author: { name, email, date } };
  const usual = `Merge commit '${shortId(parents.at(-1) ?? "")}' into ${branchOf(id)}`;
  return { message: /^Merge .* into /.test(subject) ? subject : usual };
}

/** The commits that `tip` has and that are not shared, and the earlier copies that can stand for some of them. */
async function unsharedCommits(
  { offer: { base }, shared, copies }: HistoryRequest,
  tip: string,
): Promise<{ commits: CommitDetails[]; copies: Map<string, string> }> {
  const commits = await listCommits(base, [tip], shared);
  const usable = new Map<string, string>();
  for (const [original, copy] of copies)
    if (commits.some(({ id }) => id === original) && (await countCommits(base, [copy], shared)) === 0)
      usable.set(original, copy);
  return { commits, copies: usable };
}

/**
 * The session's commits without its safety commits, and so perhaps without some of its files. A commit keeps its id
 * unless it builds on one of ours or needs a signature.
 */
async function copyCommits(request: HistoryRequest, tip: string, writer: Writer): Promise<string> {
  const { base } = request.offer;
  const { commits, copies } = await unsharedCommits(request, tip);
  const uncopied = copies.size > 0 ? await listCommits(base, [tip], [...request.shared, ...copies.keys()]) : commits;
  for (const commit of uncopied) {
    const parents = parentsOf(commit).map((old) => ({ old, new: copies.get(old) ?? old }));
    const [first, second] = parents;
    if (first && isSafetyCommit(commit)) copies.set(commit.id, first.new);
    // A sync whose other side has all of the session's commits, as when others pushed on top of them, needs no merge.
    else if (first && second && isOwnCommit(commit) && (await isAncestor(base, first.new, second.new)))
      copies.set(commit.id, second.new);
    else if (
      (isMerge(commit) && isOwnCommit(commit)) ||
      parents.some((parent) => parent.new !== parent.old) ||
      (writer.sign && !(await isSigned(base, commit.id)))
    ) {
      const copy = { tree: await withoutSavedFiles(base, commit, parents), parents: parents.map((one) => one.new) };
      const words = wordsOf(request.offer.record.id, commit, copy.parents);
      copies.set(commit.id, await writer.commit({ ...copy, ...words }));
    }
  }
  return copies.get(tip) ?? tip;
}

/** The parents of one commit that stands for all of the session's: the newest shared commits that those build on. */
async function sharedParents(request: HistoryRequest, tip: string): Promise<string[]> {
  const { commits, copies } = await unsharedCommits(request, tip);
  const unshared = new Set(commits.map(({ id }) => id));
  const edge = [tip, ...commits.flatMap(parentsOf)].filter((id) => !unshared.has(id));
  const wanted = new Set([...request.onto, ...copies.values(), ...edge]);
  const needed = await independentCommits(request.offer.base, [...wanted]);
  return [...wanted].filter((commit) => needed.includes(commit));
}

/** The files in which these commits hold what the diff lacks. A pin that the snapshot keeps has a warning of its own. */
export async function hiddenFiles({ offer, tree }: HistoryRequest, commits: CommitDetails[]): Promise<string[]> {
  const files = (await filesWithHiddenLines(offer, tree, commits)).map(fromRaw);
  return files.filter((path) => !offer.snapshot.keptPins?.includes(path));
}

/** Decides whether the commits are kept. It judges a rehearsal of their copies, which needs no identity and no key. */
export async function planHistory(request: HistoryRequest): Promise<HistoryPlan> {
  if (request.commits === "squash") return { ...request, isOneCommit: true, hidden: [] };
  const { base, tip, from, forkPoint } = request.offer;
  const rehearsal: Writer = { sign: false, commit: ({ tree, parents }) => scratchCommit(base, tree, parents) };
  const last = await copyCommits(request, tip, rehearsal);
  for (const commit of request.onto)
    if (!(await isAncestor(base, commit, last))) return { ...request, isOneCommit: true, hidden: [] };
  // After an earlier get, the session's files themselves may hold lines that the developer has taken out.
  const end = from === forkPoint ? last : await scratchCommit(base, request.tree, [last]);
  const hidden = await hiddenFiles(request, await listCommits(base, [end], request.shared));
  return { ...request, isOneCommit: hidden.length > 0 && request.commits !== "keep", hidden };
}

export function historyWarnings({ offer, hidden, isOneCommit }: HistoryPlan, verb: "get" | "publish"): string[] {
  if (hidden.length === 0) return [];
  const handle = handleOf(offer.record);
  const fact = `The commits of ${handle} hold lines or files that its diff lacks, in ${listOf(hidden)}`;
  if (!isOneCommit) return [`${fact}, and they are kept.`];
  return [`${fact}, so they become one commit. To keep them: gz-ia ${verb} ${handle} --keep-commits`];
}

/**
 * Makes the planned commits, as the developer, and gives the last. `saved` is the session's commit of its snapshot.
 * `messageFor` words the last commit, which makes the given changes: all the work, or what the agent left uncommitted.
 */
export async function writeHistory(
  plan: HistoryPlan,
  saved: string,
  sign: boolean,
  messageFor: (changes: TreeChange[]) => Promise<string>,
): Promise<string> {
  const { tree, offer, isOneCommit } = plan;
  const writer: Writer = { sign, commit: (commit) => commitTreeAsDeveloper(offer.base, { ...commit, sign }) };
  const parents = isOneCommit ? await sharedParents(plan, saved) : [await copyCommits(plan, saved, writer)];
  const [first = offer.forkPoint] = parents;
  const changes = await pathChangesBetween(offer.base, first, tree);
  if (changes.length === 0 && !isOneCommit) return first;
  return writer.commit({ tree, parents, message: await messageFor(changes) });
}
