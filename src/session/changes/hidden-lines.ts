import { readBlobBytes } from "../../base/git/blobs.ts";
import { type CommitDetails, emptyTree } from "../../base/git/commits.ts";
import { changesBetween, pathChangesBetween } from "../../base/git/diff.ts";
import type { RawPath } from "../../base/git/run.ts";
import { isNoFile, versionsIn } from "../../base/git/versions.ts";
import type { Offer } from "./offer.ts";

/**
 * The files in which these commits, given oldest first, hold something that a reader of the diff does not see: a line,
 * or the file itself, that neither the diff adds nor the branch has. `tree` is where the diff ends.
 */
export async function filesWithHiddenLines(
  { base, target, forkPoint, from }: Offer,
  tree: string,
  commits: CommitDetails[],
): Promise<RawPath[]> {
  const versions = await versionsIn(base, commits);
  if (versions.length === 0) return [];
  const diff = await changesBetween(base, from, tree);
  const inDiff = new Map(diff.map(({ path, newId }) => [path, newId]));
  if (from === forkPoint && versions.every(({ path, id }) => isNoFile(id) || inDiff.get(path) === id)) return [];

  // After an earlier get the diff starts from lines that the developer may have taken out, so ask the branch instead.
  const touched = new Set([...versions.map(({ path }) => path), ...diff.flatMap(({ oldPath }) => oldPath ?? [])]);
  const nothing = await emptyTree(base);
  const files = await Promise.all(
    [forkPoint, target.commit].map((commit) => pathChangesBetween(base, nothing, commit)),
  );
  const onBranch = files.flat().filter(({ path }) => touched.has(path));
  const shownIds = onBranch.map(({ newId }) => newId);
  const blobs = await readBlobBytes(base, [
    ...shownIds,
    ...diff.flatMap(({ oldId, newId }) => [oldId, newId]),
    ...versions.flatMap(({ id, oldIds }) => [id, ...oldIds]),
  ]);
  /** A binary or very large file, or a submodule, counts as one line: its id. */
  const linesOf = (id: string): string[] => {
    const bytes = blobs.get(id);
    return bytes && !bytes.includes(0) ? bytes.toString("latin1").split("\n") : [id];
  };

  const seenLines = new Set(["", ...shownIds.flatMap(linesOf)]);
  const seenPaths = new Set([...inDiff.keys(), ...onBranch.map(({ path }) => path)]);
  for (const { oldId, newId } of diff) {
    const before = new Set(linesOf(oldId));
    for (const line of linesOf(newId)) if (!before.has(line)) seenLines.add(line);
  }
  const hidden = new Set<RawPath>();
  for (const { path, id, oldIds } of versions) {
    // A parent's version is history already, or has been judged in its turn.
    for (const old of oldIds.filter((one) => !isNoFile(one))) {
      seenPaths.add(path);
      for (const line of linesOf(old)) seenLines.add(line);
    }
    if (!isNoFile(id) && !(seenPaths.has(path) && linesOf(id).every((line) => seenLines.has(line)))) hidden.add(path);
  }
  return [...hidden];
}
