import type { GetOptions } from "../../base/model/integration.ts";
import { handleOf } from "../../base/model/session.ts";
import { plural } from "../../base/model/text.ts";
import { isLocked, withLock } from "../../base/system/lock.ts";
import type { Context } from "../../core/context/context.ts";
import { repairLock, trainLock } from "../../core/store/train.ts";
import type { Verdict } from "../../core/store/verdicts.ts";
import { targetOf } from "../integrate/landing.ts";
import { collectRepairs, dropRepairsOfLanded, repairTriedFor } from "./agent-repairs.ts";
import { assembler, type Break, type Car, type Clash } from "./assemble.ts";
import { findBreaker } from "./bisect.ts";
import { type Built, notePlaces } from "./describe.ts";
import { failureAmong, Judge } from "./judge.ts";
import { areRivals, type Choice, findRiders, type LeftOut, type Rider } from "./riders.ts";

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
  const ridersOf = (ids: string[]): Rider[] => riders.filter(({ record }) => ids.includes(record.id));
  const mayAsk = (clash: Clash | Break): boolean =>
    options.canRepair?.(clash.rider) === true && repairTriedFor(clash) === undefined;

  const failures = new Map<string, Verdict>();
  let isFirst = true;
  const passes = async (ids: string[], again: boolean): Promise<boolean> => {
    const group = ridersOf(ids);
    const { tip } = await assemble(group);
    const last = group.at(-1);
    const isSecondTry = again && !last?.notes.failedTwice.includes(tip.tree);
    const recheck = isSecondTry || (isFirst && options.recheck === true);
    isFirst = false;
    context.notify({ level: "progress", message: `Checking ${plural(group.length, "session")} together` });
    const failure = failureAmong(await judge.verdictsOn(last ? group : riders.slice(0, 1), tip, recheck));
    if (failure) failures.set(ids.join(), failure);
    if (failure && last && isSecondTry && !options.dryRun)
      last.notes.failedTwice = [...last.notes.failedTwice, tip.tree].slice(-KEPT_FAILURES);
    return failure === undefined;
  };
  const buildsOn = (id: string, other: string): boolean =>
    ridersOf([id])[0]?.buildsOn.some(({ record }) => record.id === other) === true;
  const breakOf = (ids: string[], partner: string | null): Break => {
    const failing = ridersOf(ids);
    const verdict = failures.get(ids.join()) as Verdict;
    return {
      rider: failing.at(-1) as Rider,
      status: "breaks",
      with: ridersOf(partner ? [partner] : []),
      failing,
      verdict,
    };
  };

  const breaks: Break[] = [];
  for (;;) {
    const { cars, tip, ...assembly } = await assemble(
      riders.filter((one) => !breaks.some(({ rider }) => rider === one)),
    );
    const winnerOver = (rider: Rider): Car | undefined =>
      cars.find((car) => areRivals(context, car.rider.record, rider.record));
    const clashes = [...assembly.clashes, ...breaks].filter(({ rider }) => !winnerOver(rider));
    const losers = riders.flatMap((rider): LeftOut[] => {
      const winner = winnerOver(rider)?.rider.record;
      return winner
        ? [{ record: rider.record, why: `${handleOf(winner)} did the same task.`, hints: [], isHeld: false }]
        : [];
    });
    const built = { start, tip, cars, clashes, leftOut: [...leftOut, ...losers], judge };

    // Conflicts come first: a check now would be of a tree that the repair then changes.
    for (const clash of clashes.filter(mayAsk)) {
      if (clash.status !== "conflicts") continue;
      const { rider } = clash;
      const group = await assemble(withAncestors(riders, [...clash.around, rider]));
      const among = group.clashes.find((other) => other.rider === rider);
      const { conflict } = among?.status === "conflicts" ? among : clash;
      return { ...built, wanted: { clash, onto: start, conflict } };
    }
    const ids = cars.map(({ rider }) => rider.record.id);
    const finding = ids.length === 0 ? null : await findBreaker(ids, { passes, buildsOn });
    if (finding?.kind === "breaks") breaks.push(breakOf(finding.failing, finding.partner));
    else if (finding?.kind === "branch-fails") {
      // A search needs a start that passes, so each is tried alone.
      for (const { rider } of cars) {
        const alone = withAncestors(riders, [rider]).map(({ record }) => record.id);
        if (rider === cars[0]?.rider || !(await passes(alone, false)))
          breaks.push({ ...breakOf(alone, null), isInherited: true });
      }
    } else {
      const broken = breaks.find((one) => clashes.includes(one) && !one.isInherited && mayAsk(one));
      const wanted = broken ? { clash: broken, onto: start, failing: (await assemble(broken.failing)).tip.tree } : null;
      if (!options.dryRun) await notePlaces(context, built);
      return { ...built, wanted };
    }
  }
}
