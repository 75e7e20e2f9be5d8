import { commitTree, isAncestor, mergeBases } from "../../../base/git/commits.ts";
import { pathChangesBetween } from "../../../base/git/diff.ts";
import { treeWith } from "../../../base/git/index-file.ts";
import { moveRefs, placeHead, type RefListing, type RefMove, reachesMore } from "../../../base/git/mirror.ts";
import { sharedRefs } from "../../../base/git/private-directory.ts";
import type { Checkout } from "../../../base/git/run.ts";
import { type GitDirs, type LastExchange, readKnownRefs, unnamedTips, writeKnownRefs } from "./directories.ts";
import { positionOf } from "./set-up.ts";

/** Both sides of a repository, as an exchange found them. */
export interface BothSides {
  dirs: GitDirs;
  last: LastExchange;
  inner: Checkout;
  inside: RefListing;
  outside: RefListing;
}

/** Both sides committed since the last exchange. They share one worktree, so no file can be in conflict. */
async function joinCommits(outer: Checkout, inside: string, outside: string): Promise<string> {
  const [base = inside] = await mergeBases(outer, inside, outside);
  if (base === outside) return inside;
  if (await isAncestor(outer, inside, outside)) return outside;
  const tree = await treeWith(outer, `${inside}^{tree}`, await pathChangesBetween(outer, base, outside), "new");
  return commitTree(outer, tree, [inside, outside], "Merge commits made outside the sandbox");
}

/** Gives the commit that the session's branch is now at on both sides. */
export async function exchangeBranch({ dirs, last, inner, inside, outside }: BothSides): Promise<string | null> {
  const ref = dirs.branch;
  if (ref === null) return null;
  const [ours, theirs] = [outside.refs.get(ref), inside.refs.get(ref)];
  let to = theirs === undefined || theirs === last.tip ? (ours ?? theirs) : theirs;
  if (to === undefined) return last.tip;
  if (ours !== undefined && ours !== last.tip && ours !== to) to = await joinCommits(dirs.outer, to, ours);
  if (ours !== to) await moveRefs(dirs.outer, [{ ref, from: ours, to }]);
  if (theirs !== to) await moveRefs(inner, [{ ref, from: theirs, to }]);
  return to;
}

/** No other branch comes back, so while the agent is on one, the outer HEAD is detached at its commit. */
export async function exchangeHead({ dirs, last, inner, inside, outside }: BothSides): Promise<string | null> {
  const [ours, theirs] = [positionOf(outside, dirs.branch), positionOf(inside, dirs.branch)];
  if (ours === theirs) return ours;
  if (theirs !== null && (theirs !== last.head || ours === null)) {
    await placeHead(dirs.outer, theirs);
    return theirs;
  }
  if (ours === null || ours === last.head) return last.head;
  const { ref } = inside.head;
  const isOnSideBranch = ref !== null && theirs !== null && ours !== dirs.branch && theirs !== dirs.branch;
  if (isOnSideBranch && (await isAncestor(dirs.outer, theirs, ours)))
    await moveRefs(inner, [{ ref, from: theirs, to: ours }]);
  else await placeHead(inner, ours);
  return ours;
}

/** Copies in the branches and tags that changed outside, apart from any that the agent has moved or stands on. */
export async function exchangeOtherRefs({ dirs, inner, inside, outside }: BothSides): Promise<void> {
  const known = readKnownRefs(dirs);
  const current = sharedRefs(outside);
  const changed = [...new Set([...known.keys(), ...current.keys()])].filter(
    (ref) => known.get(ref) !== current.get(ref),
  );
  if (changed.length === 0) return;
  const moves = changed
    .filter((ref) => ref !== dirs.branch && ref !== inside.head.ref && inside.refs.get(ref) === known.get(ref))
    .map((ref): RefMove => ({ ref, from: known.get(ref), to: current.get(ref) }));
  const deletions = moves.filter(({ to }) => to === undefined);
  await moveRefs(inner, deletions);
  for (const { ref } of deletions) inside.refs.delete(ref);
  // Git cannot hold both `a` and `a/b`.
  const names = [...inside.refs.keys()];
  const clashes = (ref: string): boolean =>
    names.some((name) => name.startsWith(`${ref}/`) || ref.startsWith(`${name}/`));
  await moveRefs(
    inner,
    moves.filter(({ ref, from, to }) => to !== undefined && (from !== undefined || !clashes(ref))),
  );
  writeKnownRefs(dirs, outside);
}

/** Whether the private directory has a stash, or commits that no branch outside has and that no remote gave it. */
export function findOtherSandboxWork({ dirs, inner, inside, outside }: BothSides): Promise<boolean> | boolean {
  if (inside.refs.has("refs/stash")) return true;
  const isSafe = (ref: string): boolean => ref === dirs.branch || ref.startsWith("refs/remotes/");
  const safe = new Set([
    ...sharedRefs(outside).values(),
    ...[...inside.refs].filter(([ref]) => isSafe(ref)).map(([, id]) => id),
  ]);
  // A submodule's HEAD comes back, and the session's own commits name it.
  if (dirs.branch === null && inside.head.commit !== null) safe.add(inside.head.commit);
  const tips = [...inside.refs.values(), inside.head.commit ?? [], unnamedTips(dirs)].flat();
  const unsafe = tips.filter((id) => !safe.has(id));
  return reachesMore(inner, unsafe, [...safe]);
}
