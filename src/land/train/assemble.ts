// Merges riders one after the other, in scratch commits, with the repairs that are known.

import { mergeFrom } from "../../base/git/apply-change.ts";
import { scratchCommit } from "../../base/git/commits.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { type MergeResult, mergeCommits, withFilesOf } from "../../base/git/merge.ts";
import type { Head } from "../../base/git/refs.ts";
import { fromRaw, type RawPath } from "../../base/git/run.ts";
import { toHarnessError } from "../../base/model/error.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import type { Context } from "../../core/context/context.ts";
import type { AgentRepair } from "../../core/store/train.ts";
import type { Verdict } from "../../core/store/verdicts.ts";
import { type Offer, offerOf, predictMerge } from "../../session/changes/offer.ts";
import { refuseUnready } from "../../session/changes/refusals.ts";
import { recordEvenIfDeleted } from "../../session/changes/stack.ts";
import { strictestPlace } from "../../session/check/place.ts";
import { lastTreeOf, type Mended } from "../integrate/landing.ts";
import { resolveByRule } from "./by-rule.ts";
import { areRivals, type Choice, type Rider, wasIntegrated } from "./riders.ts";

/** A rider that has been merged. */
export interface Car extends Mended {
  rider: Rider;
  offer: Offer;
  /** The branch with it and all before it. */
  after: Head;
  with: Rider[];
}

export interface Conflict {
  paths: RawPath[];
  /** With our side of those files, and with git's markers in them. */
  before: string;
  marked: string;
}

/** A rider that does not fit `with` some others. `among` are all whose work has a part in that. */
export type Clash = { rider: Rider; with: Rider[] } & (
  | { status: "conflicts"; among: Rider[]; conflict: Conflict }
  // With `isInherited` the branch fails too, so there is nothing for the rider's agent to repair.
  | { status: "breaks"; among: Rider[]; verdict: Verdict; isInherited?: boolean }
  | { status: "held"; why: string }
);

export interface Assembly {
  cars: Car[];
  clashes: Clash[];
  tip: Head;
}

export const idsOf = (riders: Rider[]): string[] => riders.map(({ record }) => record.id);
export const namesOf = (riders: Rider[]): string => listOf(riders.map(({ record }) => handleOf(record)));

/** A file that a folder has displaced is named after the commit that it came from. */
export const conflictName = (path: RawPath): string => path.replace(/~[0-9a-f]{40,}$/, "");

/** Each session that it was made for is here as it was then, or has been integrated so. */
async function isValid(context: Context, repair: AgentRepair, earlier: Rider[]): Promise<boolean> {
  for (const { id, snapshot } of repair.with) {
    const rider = earlier.find(({ record }) => record.id === id);
    if (rider && rider.snapshot.id !== snapshot) return false;
    const record = recordEvenIfDeleted(context, id);
    if (!rider && !(record && (await wasIntegrated(context, record, snapshot)))) return false;
  }
  return true;
}

/**
 * Makes a rider's merge fit. Its own commit keeps our side of each file that conflicts, so no commit has markers, and
 * each repair follows as a commit. Gives the conflict if none of the known repairs resolves it.
 */
export async function mend(
  context: Context,
  rider: Rider,
  { base: at, target: onto, merged }: Pick<Offer, "base" | "target"> & { merged: MergeResult },
  earlier: Rider[],
): Promise<Mended | Conflict> {
  const handle = handleOf(rider.record);
  const mended: Mended = { tree: await withFilesOf(at, merged.tree, merged.conflicts, onto.tree), repairs: [] };
  const apply = async (repair: AgentRepair, summary: string): Promise<boolean> => {
    if (repair.commit === null || !(await isValid(context, repair, earlier))) return false;
    const { clean, tree } = await mergeFrom(at, repair.before, lastTreeOf(mended), repair.commit);
    if (clean) mended.repairs.push({ tree, summary });
    return clean;
  };
  const repairsOf = (clash: AgentRepair["kind"]) => rider.notes.agentRepairs.filter(({ kind }) => kind === clash);

  if (!merged.clean) {
    const place = strictestPlace([rider, ...earlier].map(({ record }) => record));
    const byRule = await resolveByRule(context, rider, merged, place);
    const paths = merged.conflicts.filter((path) => !byRule.paths.includes(path));
    if (byRule.paths.length > 0) {
      const summary = `Combine ${handle} with earlier changes to ${listOf(byRule.paths.map(fromRaw), 3)}`;
      mended.repairs.push({ tree: await withFilesOf(at, byRule.tree, paths, onto.tree), summary });
    }
    let isResolved = paths.length === 0 && byRule.paths.length > 0;
    for (const repair of repairsOf("conflicts").reverse()) {
      if (!isResolved && paths.every((path) => repair.paths.includes(conflictName(path))))
        isResolved = await apply(repair, `Resolve the conflicts of ${handle} in ${listOf(paths.map(fromRaw), 3)}`);
    }
    if (!isResolved) return { paths, before: lastTreeOf(mended), marked: byRule.tree };
  }
  for (const repair of repairsOf("breaks")) {
    const partners = earlier.filter(({ record }) => repair.with.some(({ id }) => id === record.id));
    await apply(repair, `Make ${handle} work with ${namesOf(partners) || "the branch"}`);
  }
  return mended;
}

/** The earlier riders that changed these files, and those of them that conflict with the rider by themselves. */
async function involvedIn(rider: Rider, paths: RawPath[], cars: Car[]): Promise<{ among: Rider[]; with: Rider[] }> {
  const { base } = rider;
  const [among, partners]: [Rider[], Rider[]] = [[], []];
  const conflictsIn = ({ conflicts }: MergeResult): boolean => conflicts.some((path) => paths.includes(path));
  for (const { rider: other, offer, after } of paths.length > 0 ? cars : []) {
    if (!(await pathChangesBetween(base, offer.target.tree, after.tree)).some(({ path }) => paths.includes(path)))
      continue;
    among.push(other);
    if (conflictsIn(await mergeCommits(base, await other.theirs(), await rider.theirs()))) partners.push(other);
  }
  const isWithBranch = partners.length === 0 && among.length > 0 && conflictsIn(await predictMerge(rider));
  return { among, with: partners.length > 0 || isWithBranch ? partners : among };
}

async function couple(context: Context, rider: Rider, cars: Car[], start: Head, choice: Choice): Promise<Car | Clash> {
  const earlier = cars.map((car) => car.rider);
  const missing = rider.buildsOn.filter((other) => !earlier.includes(other));
  if (missing.length > 0 && choice.ancestors === undefined)
    return { rider, status: "held", with: missing, why: `it builds on ${namesOf(missing)}, which is left out.` };

  const onto = cars.at(-1)?.after ?? start;
  const planned = cars.map(({ offer }) => offer);
  const withAncestors = choice.ancestors === "include";
  const offer = await offerOf(context, rider, onto, { again: choice.again, planned, withAncestors });
  const changes = await pathChangesBetween(offer.base, offer.from, offer.snapshot.tree);
  const refusal = await refuseUnready(offer, changes, choice.ancestors !== undefined).catch(toHarnessError);
  if (refusal) return { rider, status: "held", with: [], why: refusal.message };

  const merged = await predictMerge(offer);
  const mended = await mend(context, rider, { ...offer, merged }, earlier);
  if ("marked" in mended)
    return { rider, status: "conflicts", conflict: mended, ...(await involvedIn(rider, mended.paths, cars)) };
  const tree = lastTreeOf(mended);
  const commit = await scratchCommit(offer.base, tree, [onto.commit, await offer.theirs()]);
  const repairedFor = rider.notes.agentRepairs.flatMap((repair) =>
    repair.commit && mended.repairs.length > 0 ? repair.with : [],
  );
  const conflicted = (await involvedIn(rider, merged.conflicts, cars)).with;
  const partners = earlier.filter(
    (other) => conflicted.includes(other) || repairedFor.some(({ id }) => id === other.record.id),
  );
  return { ...mended, rider, offer, after: { ...onto, commit, tree }, with: partners };
}

/** Gives a function that merges any group of the riders. Groups that begin alike share that work. */
export function assembler(context: Context, start: Head, choice: Choice): (riders: Rider[]) => Promise<Assembly> {
  const known = new Map<string, Car | Clash>();
  return async (riders) => {
    const [cars, clashes]: [Car[], Clash[]] = [[], []];
    for (const rider of riders) {
      if (cars.some((car) => areRivals(context, car.rider.record, rider.record))) continue;
      const key = `${cars.at(-1)?.after.commit} ${rider.record.id}`;
      const next = known.get(key) ?? (await couple(context, rider, cars, start, choice));
      known.set(key, next);
      if ("status" in next) clashes.push(next);
      else cars.push(next);
    }
    return { cars, clashes, tip: cars.at(-1)?.after ?? start };
  };
}
