import { type CommitDetails, pathsChangedBy } from "../../base/git/commits.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { type Checkout, fromRaw, type RawPath } from "../../base/git/run.ts";
import { isMerge } from "../../session/changes/commits.ts";
import type { Offer } from "../../session/changes/offer.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";

/** Every file of which these commits hold a new version. */
export async function filesChangedBy(base: Checkout, commits: CommitDetails[]): Promise<RawPath[]> {
  const ids = commits.map(({ id }) => id);
  const paths = new Set(await pathsChangedBy(base, ids));
  for (const merge of commits.filter(isMerge)) {
    // A merge itself brings the files that it has from neither parent.
    const sides = await Promise.all(
      merge.parents.split(" ").map((parent) => pathChangesBetween(base, parent, merge.id)),
    );
    const [first = [], ...rest] = sides.map((side) => side.map(({ path }) => path));
    for (const path of first) if (rest.every((side) => side.includes(path))) paths.add(path);
  }
  return [...paths];
}

/** Those of `paths` that are changed and changed back, so that neither the diff nor what is published shows them. */
export async function unreviewedFiles(
  { snapshot }: Inspection,
  { base, forkPoint }: Offer,
  paths: RawPath[],
  published: string[],
): Promise<RawPath[]> {
  const diffs = await Promise.all([snapshot.tree, ...published].map((to) => pathChangesBetween(base, forkPoint, to)));
  const shown = new Set(diffs.flat().map(({ path }) => path));
  return paths.filter((path) => !shown.has(path) && !snapshot.keptPins?.includes(fromRaw(path)));
}
