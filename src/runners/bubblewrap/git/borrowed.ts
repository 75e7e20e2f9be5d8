import { holdingTree } from "../../../base/git/commits.ts";
import { admit } from "../../../base/git/gate.ts";
import { updateRefs } from "../../../base/git/refs.ts";
import { askLines, objectTypes, offline, range } from "../../../base/git/side.ts";
import { sessionRefs } from "../../../core/store/layout.ts";
import { gateOf, type PrivateGit, readKnownRefs, unnamedTips } from "./directories.ts";
import type { BothSides } from "./exchange-refs.ts";

// A private directory borrows the developer's objects, and their `git gc` knows nothing of its refs.

/** Where the refs are that the agent made, moved or stands on. The others follow the developer's. */
export function ownTips({ dirs, inside, outside }: BothSides): string[] {
  const known = readKnownRefs(dirs);
  const isCopy = (ref: string, id: string): boolean =>
    ref !== inside.head.ref && (id === known.get(ref) || id === outside.refs.get(ref));
  const tips = [...inside.refs].flatMap(([ref, id]) => (ref === dirs.branch || isCopy(ref, id) ? [] : id));
  if (inside.head.ref === null && inside.head.commit !== null) tips.push(inside.head.commit);
  return [...new Set([...tips, ...unnamedTips(dirs)])].sort();
}

/** The newest of the developer's commits that the tips stand on. */
async function borrowedCommits({ dirs, inner }: BothSides, tips: string[], kept: string[]): Promise<string[]> {
  const history = await askLines(inner, ["rev-list", "--parents", "--ignore-missing", "--stdin"], range(tips, kept));
  const commits = history.map((line) => line.split(" "));
  const ids = commits.map(([id = ""]) => id);
  const present = await objectTypes(offline(dirs.outer), ids);
  const older = new Set(commits.flatMap(([id = "", ...parents]) => (present.has(id) ? parents : [])));
  return [...present.keys()].filter((id) => !older.has(id));
}

/** What the agent's own commits took from elsewhere, as by a cherry-pick. Tags as they are, the rest in one tree. */
async function borrowedObjects({ dirs, inner }: BothSides, tips: string[], kept: string[]): Promise<string[]> {
  const walk = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin"];
  const present = [...(await objectTypes(offline(dirs.outer), await askLines(inner, walk, range(tips, kept))))];
  const ofType = (wanted: string): string[] => present.flatMap(([id, type]) => (type === wanted ? id : []));
  const [blobs, trees] = [ofType("blob"), ofType("tree")];
  const holder = blobs.length + trees.length === 0 ? [] : [await holdingTree(dirs.outer, blobs, trees)];
  return [...holder, ...ofType("tag")];
}

/** Gives a ref outside, for as long as the session can be restored, to all that these tips need from there. */
export async function keepBorrowed({ record }: PrivateGit, comparison: BothSides, own: string[]): Promise<void> {
  const { dirs, inner, inside } = comparison;
  const stash = inside.refs.has("refs/stash")
    ? await askLines(inner, ["rev-list", "--walk-reflogs", "refs/stash", "--"])
    : [];
  const tips = [...own, ...stash];
  const start = record.baseCommit === null ? [] : [record.baseCommit];
  const commits = [...start, ...(await borrowedCommits(comparison, tips, start))];
  const objects = [...commits, ...(await borrowedObjects(comparison, tips, commits))];
  await admit(gateOf(dirs, start), { pack: null, objects });
  const pins = objects.map((id) => ({ ref: `${sessionRefs(record.id)}/borrowed/${id}`, to: id }));
  await updateRefs(dirs.outer, pins, "sandbox");
}
