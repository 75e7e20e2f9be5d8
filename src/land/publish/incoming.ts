import { countCommits, isAncestor, mergeBases } from "../../base/git/commits.ts";
import { askRemote } from "../../base/git/remotes.ts";
import { toHarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { branchRef } from "../../base/model/session.ts";
import { callingSession } from "../../core/context/caller.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { readPublication } from "../../core/store/publication.ts";
import { requireTarget } from "../../session/changes/target.ts";
import type { Incoming } from "../integrate/sync.ts";
import { fetchBranch } from "./destination.ts";
import { settlePending, withPublishLock } from "./push.ts";
import { lostMerge } from "./refusals.ts";
import { readRemotes, remoteNamed } from "./remotes.ts";

async function fetchIncoming(context: Context, record: SessionRecord): Promise<Incoming | null> {
  const repository = requireRepository(context);
  const { origin, ...known } = readPublication(context.layout, record.id);
  const started = origin?.kind === "pull" &&
    origin.branch !== null && { ...origin, branch: origin.branch, upstream: origin.remote };
  const place = known.pushed ?? known.pending?.push ?? started;
  if (!place) return null;
  const { pushedTo } = remoteNamed(await readRemotes(context), place.remote);
  if (!(await askRemote(repository, pushedTo, [place.branch])).tips.has(place.branch)) return null;
  const commit = await fetchBranch(context, record.id, pushedTo, place.branch, "branch");
  const { pushed } = await settlePending(context, record, place, commit);
  const since = pushed?.commit ?? (started && place === started ? started.head : null);
  if (since === null) return null;
  const tip = branchRef(record.id);
  const mayHaveLost = (await lostMerge(context, record, since, [tip])) !== null;
  const hasNew = (await countCommits(repository, [commit], [since])) > 0;
  if (!mayHaveLost && !hasNew) return null;
  const baseTip = await fetchBranch(context, record.id, place.upstream, place.base, "base");
  const isBasePushed = await isAncestor(repository, (await requireTarget(context)).commit, baseTip);
  const incoming = {
    name: `${place.remote}/${place.branch}`,
    commit,
    since: pushed?.own ?? since,
    alone: !isBasePushed,
  };
  const lost = mayHaveLost ? await lostMerge(context, record, since, [tip, baseTip]) : null;
  if (lost === null) return hasNew ? incoming : null;
  // It comes first: a merge of newer commits would take the session to have its changes.
  const [shared = since] = await mergeBases(repository, tip, lost);
  return { ...incoming, commit: lost, since: shared };
}

/** What other people have pushed to the session's branch. Only the developer brings that in, and `sync` works offline. */
export async function incomingFor(context: Context, record: SessionRecord): Promise<Incoming | null> {
  const { pushed, pending, origin } = readPublication(context.layout, record.id);
  if (!(pushed || pending || origin?.kind === "pull") || callingSession(context) !== null) return null;
  return withPublishLock(context, record.id, () => fetchIncoming(context, record)).catch((error) => {
    const { message, advice } = toHarnessError(error);
    warnOf(context, { message: `What others have pushed was not looked for. ${message}`, advice });
    return null;
  });
}
