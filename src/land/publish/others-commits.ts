import { type CommitDetails, hasObject, listCommits } from "../../base/git/commits.ts";
import { listDevelopersRefs } from "../../base/git/refs.ts";
import { borrowedCommits } from "../../session/changes/borrowed.ts";
import type { Offer } from "../../session/changes/offer.ts";
import type { Destination } from "./destination.ts";

/** The commits in a session's history that are not its own work, and that the base branch lacks. */
export interface OthersCommits {
  /** Tips of the remote's other branches. */
  pushed: string[];
  /** Those that it began from, or merged from a branch that the remote lacks. */
  unpushed: CommitDetails[];
  /** Those of them that are on a branch of the developer's, and not just in another session. */
  developers: string[];
}

/** `published` are commits whose work the session's own branch on the remote has. */
export async function commitsOfOthers(
  { record, base, target, tip, known }: Offer,
  { remote, upstream }: Destination,
  published: string[],
): Promise<OthersCommits> {
  // A branch that has a get or a push of this session has the session's own commits, which must not count as another's.
  const own: string[] = [];
  for (const { commit, landed } of record.integrations)
    own.push(commit, ...(landed !== null && (await hasObject(base, landed)) ? [landed] : []));
  const refs = [...(await listDevelopersRefs(base, own))];
  const pushed = refs
    .filter(([ref]) => [remote, upstream].some(({ name }) => ref.startsWith(`refs/remotes/${name}/`)))
    .map(([, commit]) => commit);

  const idsIn = async (tips: string[], without: string[]): Promise<Set<string>> =>
    new Set((await listCommits(base, tips, [...known, ...published, ...without])).map(({ id }) => id));
  const [history, borrowed, notPushed, onNoOtherBranch, onNoBranch] = await Promise.all([
    listCommits(base, [tip], [...known, ...published]),
    idsIn(await borrowedCommits(base, record, tip, target), []),
    idsIn([tip], pushed),
    idsIn([tip], [...new Map(refs).values()]),
    idsIn([tip], [...(await listDevelopersRefs(base)).values()]),
  ]);
  const unpushed = history.filter(({ id }) => borrowed.has(id) || (notPushed.has(id) && !onNoOtherBranch.has(id)));
  return { pushed, unpushed, developers: unpushed.map(({ id }) => id).filter((id) => !onNoBranch.has(id)) };
}
