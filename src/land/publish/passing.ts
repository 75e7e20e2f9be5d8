// `publish --passing`: the train goes out as a pull request for each session.

import { pathChangesBetween } from "../../base/git/diff.ts";
import { HarnessError, toHarnessError } from "../../base/model/error.ts";
import type { PublishedTrain, PublishPassingOptions, PublishResult } from "../../base/model/publish.ts";
import { handleOf } from "../../base/model/session.ts";
import { throwIfInterrupted } from "../../base/system/signals.ts";
import { requireHuman } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import type { Car } from "../train/assemble.ts";
import { buildTrain, withTrainLock } from "../train/build.ts";
import { warnOfLeftOut } from "../train/describe.ts";
import { errorOf } from "../train/land.ts";
import { publishRecord } from "./publish.ts";
import { type Remotes, readRemotes, remoteNamed, remoteToPushTo } from "./remotes.ts";

/** The earlier cars that it builds on, was repaired for, or shares a repaired file with. */
async function neededBy(car: Car, earlier: Car[]): Promise<Car[]> {
  const { rider, offer, tree, after } = car;
  const repaired = new Set((await pathChangesBetween(offer.base, tree, after.tree)).map(({ path }) => path));
  const needed: Car[] = [];
  for (const other of earlier) {
    const changes =
      repaired.size > 0 ? await pathChangesBetween(offer.base, other.offer.target.tree, other.after.tree) : [];
    if ([...rider.buildsOn, ...car.with].includes(other.rider) || changes.some(({ path }) => repaired.has(path)))
      needed.push(other);
  }
  return needed;
}

/**
 * Gives each item the stack that it goes on, the lowest first. `needs` is in order, and names only earlier items. A pull
 * request has one base, so where one needs several, those are stacked on each other.
 */
export function stacksOf<Item>(needs: Map<Item, Item[]>): Map<Item, Item[]> {
  const [items, wants, stacks] = [[...needs.keys()], new Map(needs), new Map<Item, Item[]>()];
  const baseOf = (item: Item): Item | undefined => items.findLast((other) => wants.get(item)?.includes(other));
  for (const item of items.toReversed()) {
    const base = baseOf(item);
    const rest = wants.get(item)?.filter((other) => other !== base) ?? [];
    if (base !== undefined) wants.set(base, [...(wants.get(base) ?? []), ...rest]);
  }
  for (const item of items) {
    const base = baseOf(item);
    stacks.set(item, base === undefined ? [] : [...(stacks.get(base) ?? []), base]);
  }
  return stacks;
}

/** Why nothing can be stacked on this car, if nothing can. */
function refusalToStackOn({ rider }: Car, published: PublishResult | undefined, remotes: Remotes): HarnessError | null {
  const handle = handleOf(rider.record);
  if (published?.base.startsWith(`${published.remote}/`)) {
    // A fork may also be the push URL of the project's own remote.
    const { address, pushAddress } = remoteNamed(remotes, published.remote);
    if (address?.path === pushAddress?.path) return null;
  }
  return published
    ? new HarnessError("refused", `It needs ${handle}, and a pull request from a fork cannot be stacked.`, [
        `Once ${handle} is merged, pull, and run the command again.`,
      ])
    : new HarnessError("refused", `It needs ${handle}, which was skipped.`);
}

/** Builds whatever is out of date, and starts no agent. Run again, it finishes what was left undone. */
export async function publishPassing(context: Context, given: PublishPassingOptions): Promise<PublishedTrain> {
  requireHuman(context, "publish");
  const { except, ...options } = given;
  const { dryRun } = options;
  // A missing remote is said before the check runs.
  const remotes = await readRemotes(context);
  remoteToPushTo(remotes, options.remote);
  return withTrainLock(context, async () => {
    const built = await buildTrain(context, { except, dryRun, isForLanding: !dryRun, withPublished: true });
    const needs = new Map<Car, Car[]>();
    for (const car of built.cars) needs.set(car, await neededBy(car, [...needs.keys()]));

    const published = new Map<Car, PublishResult>();
    const skipped: PublishedTrain["skipped"] = [];
    const skip = ({ rider: { record } }: Pick<Car, "rider">, error: unknown): void =>
      void skipped.push({ id: record.id, name: record.name, error: toHarnessError(error).toJSON() });
    for (const [car, under] of stacksOf(needs)) {
      try {
        const top = under.at(-1);
        const below = top && published.get(top);
        const refusal = top && refusalToStackOn(top, below, remotes);
        if (refusal) throw refusal;
        const place = below && { remote: below.remote, base: below.branch };
        const stacking = { car, under, on: below?.commit };
        published.set(car, await publishRecord(context, car.rider.record, { ...options, ...place }, stacking));
      } catch (error) {
        skip(car, error);
      }
      throwIfInterrupted("Interrupted. Run the command again to publish the rest.");
    }
    for (const clash of built.clashes) skip(clash, errorOf(clash));
    for (const one of built.leftOut) warnOfLeftOut(context, one);
    return { results: [...published.values()], skipped };
  });
}
