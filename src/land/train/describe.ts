import { scratchCommit } from "../../base/git/commits.ts";
import type { Head } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { hasFailed } from "../../base/model/evidence.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import type { Train } from "../../base/model/train.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import type { TrainNotes } from "../../core/store/train.ts";
import { describeRepairs } from "../review/repairs.ts";
import { type RepairRequest, repairTriedFor } from "./agent-repairs.ts";
import { type Assembly, type Car, type Clash, idsOf, namesOf } from "./assemble.ts";
import type { Judge } from "./judge.ts";
import { keepNotes } from "./notes.ts";
import type { LeftOut } from "./riders.ts";

export interface Built extends Assembly {
  start: Head;
  leftOut: LeftOut[];
  judge: Judge;
  /** The repair to ask for next. If it is for a conflict, nothing has been checked yet. */
  wanted: RepairRequest | null;
}

export function whyLeftOut(clash: Clash): string {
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

async function placeOf(entry: Car | Clash): Promise<NonNullable<TrainNotes["place"]>> {
  if ("status" in entry) return { status: entry.status, with: idsOf(entry.with), why: whyLeftOut(entry), repairs: [] };
  const { base } = entry.rider;
  const repairs = [];
  for (const [index, { tree, summary }] of entry.repairs.entries()) {
    // It reaches nothing but the files before it, so the same change gives the same commit.
    const before = await scratchCommit(base, entry.repairs[index - 1]?.tree ?? entry.tree, []);
    repairs.push({ commit: await scratchCommit(base, tree, [before]), summary });
  }
  return { status: repairs.length > 0 ? "repaired" : "ready", with: idsOf(entry.with), why: null, repairs };
}

export async function notePlaces(context: Context, { cars, clashes }: Assembly): Promise<void> {
  for (const entry of [...cars, ...clashes])
    await keepNotes(context, entry.rider.record.id, { ...entry.rider.notes, place: await placeOf(entry) });
}

/** Those that were asked for by name, or that passed and are held back, are part of the result. Others get a warning. */
export async function describeTrain(context: Context, built: Built, areNamed: boolean): Promise<Train> {
  const { start, tip, judge, leftOut } = built;
  const sessions: Train["sessions"] = [];
  for (const entry of [...built.cars, ...built.clashes]) {
    const { record, base } = entry.rider;
    const place = await placeOf(entry);
    sessions.push({ id: record.id, name: record.name, ...place, repairs: await describeRepairs(base, place.repairs) });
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
