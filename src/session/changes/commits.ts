import {
  type CommitDetails,
  hasObject,
  isAncestor,
  isOwnCommit,
  listCommits,
  pathsChangedBy,
} from "../../base/git/commits.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { fromRaw, type RawPath } from "../../base/git/run.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import type { Inspection } from "../worktree/inspection.ts";
import type { Offer } from "./offer.ts";

/** Marks the commit that `get` makes of uncommitted work. It has the developer's name, so nothing else tells it. */
export const SAVED_TRAILER = "Gz-Ia-Saved:";

export const isMerge = ({ parents }: CommitDetails): boolean => parents.includes(" ");

/** A commit that gz-ia made of whatever lay in the worktree. Nobody chose its contents. */
export function isSafetyCommit(commit: CommitDetails): boolean {
  return !isMerge(commit) && (isOwnCommit(commit) || commit.body.includes(SAVED_TRAILER));
}

export const isAgentsCommit = (commit: CommitDetails): boolean => !isMerge(commit) && !isSafetyCommit(commit);

/** Files that an earlier get has landed, and that a sync has since taken out of the diff. */
async function landedBefore({ integrations }: SessionRecord, { base, forkPoint }: Offer): Promise<RawPath[]> {
  const paths: RawPath[] = [];
  for (const { landed, onto } of integrations) {
    if (landed === null || !(await hasObject(base, landed)) || !(await isAncestor(base, landed, forkPoint))) continue;
    for (const { path } of await pathChangesBetween(base, onto, landed)) paths.push(path);
  }
  return paths;
}

/** A merge brings every commit, and with them files that a later commit removed or put back. */
export async function historyWarnings({ record, head, snapshot }: Inspection, offer: Offer): Promise<string[]> {
  const { base, target, forkPoint, leavesOut } = offer;
  if (leavesOut) return [];
  const commits = (await listCommits(base, [head], [target.commit])).filter(isAgentsCommit);
  const [only, another] = commits;
  if (only === undefined || (another === undefined && only.tree === snapshot.tree && only.parents === forkPoint))
    return [];
  const [touched, shown, landed] = await Promise.all([
    pathsChangedBy(
      base,
      commits.map(({ id }) => id),
    ),
    pathChangesBetween(base, forkPoint, snapshot.tree),
    landedBefore(record, offer),
  ]);
  const inDiff = new Set([...shown.map(({ path }) => path), ...landed]);
  // A pin that is kept has a warning of its own.
  const hidden = touched
    .filter((path) => !inDiff.has(path))
    .map(fromRaw)
    .filter((path) => !snapshot.keptPins?.includes(path));
  if (hidden.length === 0) return [];
  const squash = `gz-ia get ${handleOf(record)} --squash`;
  return [
    `Its commits change files that the diff does not show: ${listOf(hidden)}. To keep those out of your history: ${squash}`,
  ];
}
