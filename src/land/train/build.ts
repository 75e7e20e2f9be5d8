import type { GetOptions } from "../../base/model/integration.ts";
import { plural } from "../../base/model/text.ts";
import { isLocked, withLock } from "../../base/system/lock.ts";
import type { Context } from "../../core/context/context.ts";
import { repairLock, trainLock } from "../../core/store/train.ts";
import type { Verdict } from "../../core/store/verdicts.ts";
import { targetOf } from "../integrate/landing.ts";
import { collectRepairs, dropRepairsOfLanded, repairTriedFor } from "./agent-repairs.ts";
import { assembler, type Clash, idsOf } from "./assemble.ts";
import { findBreaker } from "./bisect.ts";
import { type Built, notePlaces } from "./describe.ts";
import { failureAmong, Judge } from "./judge.ts";
import { areRivals, type Choice, findRiders, lostTo, type Rider } from "./riders.ts";

const KEPT_FAILURES = 10;

export interface BuildOptions extends Choice, Pick<GetOptions, "into" | "check" | "recheck" | "dryRun"> {
  /** Whether this rider's agent can be asked for a repair. Given only by the holder of `repairLock`. */
  canRepair?(rider: Rider): boolean;
}

export function withTrainLock<T>(context: Context, work: () => Promise<T>): Promise<T> {
  return withLock(trainLock(context.layout), work, () =>
    context.notify({ level: "info", message: "Waiting for the train that is being built." }),
  );
}

const withAncestors = (riders: Rider[], group: Rider[]): Rider[] =>
  riders.filter((rider) => group.some((member) => member === rider || member.buildsOn.includes(rider)));

/** Call under the train's lock. */
export async function buildTrain(context: Context, options: BuildOptions): Promise<Built> {
  const start = await targetOf(context, options);
  const { riders, leftOut } = await findRiders(context, start, options);
  const judge = new Judge(context, options);
  if (!options.dryRun) {
    await dropRepairsOfLanded(context, riders);
    await collectRepairs(context, riders, judge, !options.canRepair && isLocked(repairLock(context.layout)));
  }
  const assemble = assembler(context, start, options);
  const mayAsk = (clash: Clash): boolean =>
    options.canRepair?.(clash.rider) === true && repairTriedFor(clash) === undefined;

  const failures = new Map<string, Verdict>();
  let isFirst = true;
  const passes = async (group: Rider[], again: boolean): Promise<boolean> => {
    const { tip } = await assemble(group);
    const last = group.at(-1);
    const isSecondTry = again && !last?.notes.failedTwice.includes(tip.tree);
    const recheck = isSecondTry || (isFirst && options.recheck === true);
    isFirst = false;
    context.notify({ level: "progress", message: `Checking ${plural(group.length, "session")} together` });
    const failure = failureAmong(await judge.verdictsOn(last ? group : riders.slice(0, 1), tip, recheck));
    if (failure) failures.set(idsOf(group).join(), failure);
    if (failure && last && isSecondTry && !options.dryRun)
      last.notes.failedTwice = [...last.notes.failedTwice, tip.tree].slice(-KEPT_FAILURES);
    return failure === undefined;
  };
  const buildsOn = (one: Rider, other: Rider): boolean => one.buildsOn.includes(other);

  const breaks: Extract<Clash, { status: "breaks" }>[] = [];
  const addBreak = (rider: Rider, partner: Rider | null, among: Rider[], isInherited = false): void => {
    const verdict = failures.get(idsOf(among).join()) as Verdict;
    breaks.push({ rider, status: "breaks", with: partner ? [partner] : [], among, verdict, isInherited });
  };
  for (;;) {
    const assembly = await assemble(riders.filter((one) => !breaks.some(({ rider }) => rider === one)));
    const aboard = assembly.cars.map(({ rider }) => rider);
    const winnerOver = ({ record }: Rider) => aboard.find((other) => areRivals(context, other.record, record));
    const clashes = [...assembly.clashes, ...breaks].filter(({ rider }) => !winnerOver(rider));
    const losers = riders.flatMap((rider) => {
      const winner = winnerOver(rider);
      return winner ? lostTo(winner.record, rider.record) : [];
    });
    const built = { ...assembly, start, clashes, leftOut: [...leftOut, ...losers], judge };

    // Conflicts come first: a check now would be of a tree that the repair then changes.
    for (const clash of clashes.filter(mayAsk)) {
      if (clash.status !== "conflicts") continue;
      const group = await assemble(withAncestors(riders, [...clash.among, clash.rider]));
      const inGroup = group.clashes.find(({ rider }) => rider === clash.rider);
      const { conflict } = inGroup?.status === "conflicts" ? inGroup : clash;
      return { ...built, wanted: { clash, ...conflict } };
    }
    const finding = aboard.length === 0 ? null : await findBreaker(aboard, { passes, buildsOn });
    if (finding?.kind === "breaks") addBreak(finding.breaker, finding.partner, finding.failing);
    else if (finding?.kind === "branch-fails") {
      // A search needs a start that passes, so each is tried alone.
      for (const rider of aboard) {
        const alone = withAncestors(riders, [rider]);
        if (rider === aboard[0] || !(await passes(alone, false))) addBreak(rider, null, alone, true);
      }
    } else {
      if (!options.dryRun) await notePlaces(context, built);
      const clash = breaks.find((one) => clashes.includes(one) && !one.isInherited && mayAsk(one));
      if (!clash) return { ...built, wanted: null };
      const { tree } = (await assemble(clash.among)).tip;
      return { ...built, wanted: { clash, paths: [], before: tree, marked: tree } };
    }
  }
}
