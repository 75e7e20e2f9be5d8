import type { Head } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { hasFailed } from "../../base/model/evidence.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import type { Train } from "../../base/model/train.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import type { TrainNotes } from "../../core/store/train.ts";
import { describeRepairs } from "../review/repairs.ts";
import { type RepairRequest, repairTriedFor } from "./agent-repairs.ts";
import { type Break, type Car, type Clash, namesOf } from "./assemble.ts";
import type { Judge } from "./judge.ts";
import { commitOfChange, keepNotes } from "./notes.ts";
import type { LeftOut, Rider } from "./riders.ts";

export interface Built {
  start: Head;
  tip: Head;
  cars: Car[];
  clashes: (Clash | Break)[];
  leftOut: LeftOut[];
  judge: Judge;
  /** The repair to ask for next. If it is for a conflict, nothing has been checked yet. */
  wanted: RepairRequest | null;
}

export function whyLeftOut(clash: Clash | Break): string {
  if (clash.status === "held") return clash.why;
  const others = namesOf(clash.with) || "your branch";
  const tried = repairTriedFor(clash);
  const outcome = tried?.failure
    ? `Its repair failed: ${tried.failure}`
    : tried?.commit
      ? "Its repair did not help."
      : "Its agent is repairing that.";
  const repair = tried ? ` ${outcome}` : "";
  if (clash.status === "conflicts")
    return `it conflicts with ${others} in ${listOf(clash.conflict.paths.map(fromRaw), 5)}.${repair}`;
  const tests = clash.verdict.report?.cases.filter(hasFailed).map(({ name }) => name) ?? [];
  const what = tests.length > 0 ? listOf(tests, 3) : clash.verdict.command;
  return clash.isInherited
    ? `its check fails on your branch, with it or without: ${what}`
    : `it fails together with ${others}: ${what}.${repair}`;
}

const idsOf = (riders: Rider[]): string[] => riders.map(({ record }) => record.id);

async function placesOf(
  context: Context,
  { cars, clashes }: Pick<Built, "cars" | "clashes">,
): Promise<[Rider, NonNullable<TrainNotes["place"]>][]> {
  const places: [Rider, NonNullable<TrainNotes["place"]>][] = [];
  for (const car of cars) {
    const repairs = [];
    for (const [index, { tree, summary }] of car.repairs.entries()) {
      const commit = await commitOfChange(requireRepository(context), car.repairs[index - 1]?.tree ?? car.tree, tree);
      repairs.push({ commit, summary });
    }
    places.push([
      car.rider,
      { status: repairs.length > 0 ? "repaired" : "ready", with: idsOf(car.with), why: null, repairs },
    ]);
  }
  for (const clash of clashes)
    places.push([clash.rider, { status: clash.status, with: idsOf(clash.with), why: whyLeftOut(clash), repairs: [] }]);
  return places;
}

export async function notePlaces(context: Context, built: Pick<Built, "cars" | "clashes">): Promise<void> {
  for (const [{ record, notes }, place] of await placesOf(context, built))
    await keepNotes(context, record.id, { ...notes, place });
}

/** Those that were asked for by name, or that passed and are held back, are part of the result. Others get a warning. */
export async function describeTrain(context: Context, built: Built, areNamed: boolean): Promise<Train> {
  const { start, tip, judge, leftOut } = built;
  const sessions: Train["sessions"] = [];
  for (const [{ record, notes }, place] of await placesOf(context, built)) {
    const repairs = await describeRepairs(requireRepository(context), { ...notes, place });
    sessions.push({ id: record.id, name: record.name, ...place, repairs });
  }
  for (const one of leftOut) {
    const { record, why, isHeld } = one;
    if (isHeld || areNamed)
      sessions.push({ id: record.id, name: record.name, status: "held", with: [], why, repairs: [] });
    else warnOfLeftOut(context, one);
  }
  return { base: start.commit, commit: tip.commit, runs: judge.runs, checked: judge.isCertain, sessions };
}

export function warnOfLeftOut(context: Context, { record, why, hints }: LeftOut): void {
  warnOf(context, { message: `${handleOf(record)} is left out: ${why}`, hints });
}
