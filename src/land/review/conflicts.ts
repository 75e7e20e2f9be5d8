import { availableParallelism } from "node:os";
import { join } from "node:path";
import pMap from "p-map";
import { scratchCommit } from "../../base/git/commits.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import type { Head } from "../../base/git/refs.ts";
import { fromRaw, type RawPath } from "../../base/git/run.ts";
import { type MergeVerdict, tryMerges } from "../../base/git/try-merges.ts";
import { isStuck } from "../../base/model/attention.ts";
import { toHarnessError } from "../../base/model/error.ts";
import { foldersAbove } from "../../base/model/path.ts";
import { hasWorktree, type SessionRecord } from "../../base/model/record.ts";
import type { ConflictReport } from "../../base/model/review.ts";
import { isActive } from "../../base/model/session.ts";
import { parseJson, readText, writeJson } from "../../base/system/files.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { scanRecords } from "../../core/store/records.ts";
import { conflictingFiles, offerOf, predictMerge } from "../../session/changes/offer.ts";
import { forget, remembered } from "../../session/changes/remembered.ts";
import { requireTarget } from "../../session/changes/target.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";

/** What a session would do to the target. */
interface Reach {
  /** The target with this session merged in; the session's own snapshot when that conflicts. */
  commit: string;
  paths: RawPath[];
  deleted: RawPath[];
  baseConflicts: string[];
}

interface Candidate extends Pick<Reach, "commit" | "baseConflicts"> {
  id: string;
  /** Its paths, and the folders that it takes a file out of and so may be renaming. */
  places: string[];
  /** Its paths, and the folders above them. */
  occupied: Set<string>;
}

async function reachOf(context: Context, inspection: Inspection, target: Head): Promise<Reach | null> {
  const offer = await offerOf(context, inspection, target);
  const { base } = offer;
  const merged = await predictMerge(offer);
  const changes = await pathChangesBetween(base, target.tree, merged.tree);
  if (merged.clean && changes.length === 0) return null;
  const parents = offer.followsHistory ? [target.commit, inspection.head] : [target.commit];
  return {
    commit: merged.clean ? await scratchCommit(base, merged.tree, parents) : await offer.theirs(),
    paths: [...changes.map(({ path }) => path), ...merged.conflicts],
    deleted: changes.filter(({ status }) => status === "deleted").map(({ path }) => path),
    baseConflicts: conflictingFiles(merged, inspection),
  };
}

function findCandidates(context: Context, records: SessionRecord[], target: Head): Promise<Candidate[]> {
  const candidateFor = async (record: SessionRecord, index: number): Promise<Candidate[]> => {
    context.notify({ level: "progress", message: `Reading session ${index + 1} of ${records.length}` });
    try {
      const reach = await remembered(context, record, target, "reach", (inspection) =>
        reachOf(context, inspection, target),
      );
      if (reach === null) return [];
      const { commit, paths, deleted, baseConflicts } = reach;
      const places = [...new Set([...paths, ...deleted.flatMap(foldersAbove)])];
      const occupied = new Set([...paths, ...paths.flatMap(foldersAbove)]);
      return [{ id: record.id, commit, baseConflicts, places, occupied }];
    } catch (error) {
      warnOf(context, toHarnessError(error));
      return [];
    }
  };
  return pMap(records, candidateFor, { concurrency: availableParallelism() + 1 }).then((found) => found.flat());
}

const touches = (one: Candidate, other: Candidate): boolean => one.places.some((place) => other.occupied.has(place));

/** A pair's commits stand for its trees and their history, so an answer kept under them cannot go stale. */
async function verdictsFor(context: Context, pairs: [string, string][]): Promise<MergeVerdict[]> {
  const file = join(context.layout.home, `conflicts${encodeURIComponent(context.layout.baseGitDir)}.json`);
  const known = new Map(Object.entries((parseJson(readText(file) ?? "") ?? {}) as Record<string, MergeVerdict>));
  const untried = pairs.filter((pair) => !known.has(pair.join()));
  const verdicts = await tryMerges(requireRepository(context), untried, (done) =>
    context.notify({ level: "progress", message: `Merged ${done} of ${untried.length} pairs` }),
  );
  for (const [index, pair] of untried.entries()) known.set(pair.join(), verdicts[index] as MergeVerdict);
  if (untried.length > 0)
    writeJson(file, Object.fromEntries(pairs.map((pair) => [pair.join(), known.get(pair.join())])));
  return pairs.map((pair) => known.get(pair.join()) as MergeVerdict);
}

async function conflictingPairs(context: Context, candidates: Candidate[]): Promise<ConflictReport["pairs"]> {
  const overlapping = candidates.flatMap((one, index) =>
    candidates
      .slice(index + 1)
      .flatMap((other) => (touches(one, other) || touches(other, one) ? [{ one, other }] : [])),
  );
  const verdicts = await verdictsFor(
    context,
    overlapping.map(({ one, other }) => [one.commit, other.commit]),
  );
  // The rival's commit has the branch merged in, so a conflict with the branch would pass for one with the rival.
  const onlyWithBase = (path: string, side: Candidate, rival: Candidate): boolean =>
    side.baseConflicts.includes(fromRaw(path)) && !rival.baseConflicts.includes(fromRaw(path));
  return overlapping.flatMap(({ one, other }, index): ConflictReport["pairs"] => {
    const { clean, conflicts } = verdicts[index] as MergeVerdict;
    const files = conflicts.filter((path) => !onlyWithBase(path, one, other) && !onlyWithBase(path, other, one));
    const clashes = files.length > 0 || (!clean && conflicts.length === 0);
    return clashes ? [{ ids: [one.id, other.id], files: files.map(fromRaw) }] : [];
  });
}

/** Picks the session that conflicts with the fewest others, puts those others off until the end, and repeats. */
function suggestOrder(candidates: Candidate[], pairs: ConflictReport["pairs"]): string[] {
  const mergeable = candidates.filter(({ baseConflicts }) => baseConflicts.length === 0).map(({ id }) => id);
  const open = new Map(mergeable.map((id) => [id, new Set<string>()]));
  for (const { ids } of pairs.filter((pair) => pair.ids.every((id) => open.has(id)))) {
    open.get(ids[0])?.add(ids[1]);
    open.get(ids[1])?.add(ids[0]);
  }
  const order: string[] = [];
  while (open.size > 0) {
    const [next, rivals] = [...open].reduce((best, entry) => (entry[1].size < best[1].size ? entry : best));
    order.push(next);
    for (const id of [next, ...rivals]) {
      for (const rival of open.get(id) ?? []) open.get(rival)?.delete(id);
      open.delete(id);
    }
  }
  return [...new Set([...order, ...mergeable, ...candidates.map(({ id }) => id)])];
}

/** It has ended well, so that a `get` of it can be suggested. */
function isReady({ layout }: Context, record: SessionRecord): boolean {
  const session = toSession(layout, record);
  return !isActive(session) && !isStuck(session);
}

/** Among all sessions, or those given. Of all sessions, only those that are ready have a place in the order. */
export async function findConflicts(context: Context, given?: SessionRecord[]): Promise<ConflictReport> {
  const records = given ?? scanRecords(context.layout).records.filter(hasWorktree);
  const ready = new Set((given ?? records.filter((record) => isReady(context, record))).map(({ id }) => id));
  const target = await requireTarget(context);
  let candidates = await findCandidates(context, records, target);
  const pairs = await conflictingPairs(context, candidates).catch(async () => {
    // No ref holds a remembered commit, so `git gc` may have taken it.
    for (const { id } of records) forget(context, id, "reach");
    candidates = await findCandidates(context, records, target);
    return conflictingPairs(context, candidates);
  });
  return {
    withBase: candidates.flatMap(({ id, baseConflicts: files }) => (files.length > 0 ? [{ id, files }] : [])),
    pairs,
    order: suggestOrder(
      candidates.filter(({ id }) => ready.has(id)),
      pairs,
    ),
  };
}
