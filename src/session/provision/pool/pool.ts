// Keeps the pool at its size: `warm`, refills, recycling, and the sweep's part.

import * as fs from "node:fs";
import { join } from "node:path";
import { pathChangesBetween } from "../../../base/git/diff.ts";
import { indexOf } from "../../../base/git/index-file.ts";
import { isShapingFile } from "../../../base/git/populate.ts";
import type { Checkout } from "../../../base/git/run.ts";
import { now } from "../../../base/model/clock.ts";
import type { Config } from "../../../base/model/config.ts";
import { DAY_MS } from "../../../base/model/duration.ts";
import { HarnessError, hint } from "../../../base/model/error.ts";
import { MOST_SPARES, type Warmed } from "../../../base/model/upkeep.ts";
import { exists, makeFolder, nearestExisting, unlessMissing } from "../../../base/system/files.ts";
import { loadConfig, requireTrust } from "../../../core/config/load.ts";
import { startChore } from "../../../core/context/chores.ts";
import { type Context, requireRepository } from "../../../core/context/context.ts";
import { spareDraftFolder } from "../../../core/store/layout.ts";
import { discard, listGarbage } from "../../../core/store/trash.ts";
import { buildsFor, dependenciesFor } from "../provision.ts";
import { unchangedSince } from "../unchanged.ts";
import { type Draft, finishDraft, withDraft, withSpareLock } from "./build.ts";
import type { FirstCheckout } from "./first-checkout.ts";
import { listSpares, type Shelved, takeSpare } from "./shelf.ts";
import { currentPoolSize, updateDemand } from "./size.ts";
import * as states from "./spare-state.ts";

const SURPLUS_KEPT_MS = DAY_MS;
const UNUSED_AFTER_MS = 7 * DAY_MS;

/** This file marks a spare that `gz-ia warm` was asked for. */
const askedFor = (folder: string): string => join(folder, "asked-for");

function refuseUselessSpare({ layout }: Context, config: Config): void {
  if (config.spare === false) {
    throw new HarnessError(
      "usage",
      "The config says `spare = false` or `spare = 0`, so no session would use a spare.",
      ['Remove that line, or set `spare = "auto"`.'],
    );
  }
  if (fs.statSync(nearestExisting(config.worktrees)).dev === fs.statSync(layout.home).dev) return;
  throw new HarnessError(
    "failed",
    `A spare cannot be renamed into ${config.worktrees}: it is on another file system.`,
    ["Set `worktrees` to a folder on the repository's file system."],
  );
}

async function configForSpares(context: Context): Promise<Config> {
  requireRepository(context);
  const loaded = await loadConfig(context.layout, context.env);
  requireTrust(loaded, "worktrees");
  return loaded.values;
}

/** Whether files that were checked out in this way can be brought to the draft's commit by rewriting what differs. */
async function fits(
  { context, commit, recipe }: Draft,
  made: { commit: string; recipe: string } | null,
): Promise<boolean> {
  if (made?.recipe !== recipe) return false;
  if (made.commit === commit) return true;
  const changes = await pathChangesBetween(requireRepository(context), made.commit, commit).catch(() => null);
  return changes !== null && !changes.some(({ path }) => isShapingFile(path));
}

const partsOf = ({ context }: Draft, folder: string): states.Spare =>
  states.spareAt(folder, requireRepository(context));

/** Reads only, so that a session can claim the spare meanwhile. */
async function isCurrent(draft: Draft, config: Config, shelved: Shelved): Promise<boolean> {
  const { context, commit, recipe } = draft;
  const base = requireRepository(context);
  const spare = partsOf(draft, shelved.folder);
  const state = states.readSpareState(spare);
  if (state?.commit !== commit || state.recipe !== recipe || !(await states.isIntact(spare, state))) return false;
  const builds = await buildsFor(context, config, state.folders);
  const mirrors = await states.intactMirrors(spare, state, base, builds);
  for (const { path } of builds) {
    if (!mirrors.has(path) || !(await unchangedSince(join(base.workTree, path), spare.startStamp, base.env)))
      return false;
  }
  const paths = await dependenciesFor(context, config, state.folders);
  return (await states.currentCopies(spare, state, base, paths)).size === paths.length;
}

/** Takes an outdated spare out of the pool, and gives the draft its checkout if that is sound. Gives what that took to make. */
async function reuse(draft: Draft, outdated: Shelved): Promise<number | undefined> {
  const { context } = draft;
  const folder = join(spareDraftFolder(context.layout), "outdated");
  if (!takeSpare(outdated, folder)) return undefined;
  const old = partsOf(draft, folder);
  const state = states.readSpareState(old);
  const isSound = state !== null && (await fits(draft, state)) && (await states.isIntact(old, state));
  if (isSound) {
    fs.renameSync(old.workTree, draft.spare.workTree);
    fs.renameSync(indexOf(old), indexOf(draft.spare));
  }
  discard(context.layout, folder);
  return isSound ? state.checkoutMs : undefined;
}

/** Makes sure that there are `count` spares at the base's HEAD. Default: as many as the pool keeps, and at least one. */
export async function warmSpares(context: Context, { count }: { count?: number } = {}): Promise<Warmed> {
  if (count !== undefined && !(Number.isInteger(count) && count >= 1 && count <= MOST_SPARES)) {
    throw new HarnessError("usage", `The count must be a whole number from 1 to ${MOST_SPARES}.`, [
      hint("For example", ["gz-ia", "warm", "--count", "4"]),
    ]);
  }
  const { layout } = context;
  const config = await configForSpares(context);
  makeFolder(layout.home);
  refuseUselessSpare(context, config);
  const wanted = count ?? Math.max(1, currentPoolSize(layout, config).wanted);
  const ready = new Set<string>();
  const keep = (folder: string): void => {
    ready.add(folder);
    unlessMissing(() => fs.writeFileSync(askedFor(folder), ""));
  };
  let built = false;
  let commit = "";
  // Sessions may take spares meanwhile, and the base may move, so counting what is missing might never end.
  for (let turn = 1; turn <= wanted; turn++) {
    await withDraft(context, async (draft) => {
      commit = draft.commit;
      const next = listSpares(layout).findLast(({ folder }) => !ready.has(folder));
      if (next && (await isCurrent(draft, config, next))) return keep(next.folder);
      const checkoutMs = next && (await reuse(draft, next));
      const title = wanted === 1 ? "the spare" : `spare ${turn} of ${wanted}`;
      keep(await finishDraft(draft, config, { title, checkoutMs, isAwaited: true }));
      built = true;
    });
  }
  if (listGarbage(layout).length > 0) startChore(context, "tidy");
  return { commit, built, spares: listSpares(layout).length };
}

/** Drops the spares that no session could use. If the pool is short, adds one and asks for another turn. */
export async function refill(context: Context): Promise<void> {
  const { layout } = context;
  const config = await configForSpares(context);
  refuseUselessSpare(context, config);
  await withDraft(context, async (draft) => {
    for (const spare of listSpares(layout)) {
      if (!(await fits(draft, states.readSpareState(partsOf(draft, spare.folder))))) discard(layout, spare.folder);
    }
    if (listSpares(layout).length >= currentPoolSize(layout, config).wanted) return;
    const folder = await finishDraft(draft, config, { title: "a spare" });
    // A spare's size on disk is known only once there has been one.
    if (listSpares(layout).length > currentPoolSize(layout, config).most) discard(layout, folder);
    else if (states.readSpareState(partsOf(draft, folder))) startChore(context, "warm");
  }).finally(() => startChore(context, "tidy"));
}

/** Offers the pool a removed worktree. If there is room, `fill` is given an empty checkout, and says whether to use it. */
export async function recycle(
  context: Context,
  first: FirstCheckout,
  fill: (draft: Checkout) => Promise<boolean>,
): Promise<void> {
  const { layout } = context;
  const config = await configForSpares(context);
  const hasRoom = (): boolean => listSpares(layout).length < currentPoolSize(layout, config).most;
  if (!hasRoom()) return;
  await withDraft(context, async (draft) => {
    if (hasRoom() && (await fits(draft, first)) && (await fill(draft.spare)))
      await finishDraft(draft, config, { title: "a spare", checkoutMs: first.checkoutMs });
  });
}

/**
 * Drops the spares that have gone unused, and whatever a killed builder left, and gives their number. With `shrink`,
 * it also drops all that neither `gz-ia warm` nor the config asked for, and the pool learns its size anew.
 */
export async function dropUnusedSpares(context: Context, dryRun: boolean, shrink = false): Promise<number> {
  const { layout } = context;
  if (shrink && !dryRun && exists(layout.home)) await updateDemand(layout, () => ({ peak: 0 }));
  if (listSpares(layout).length === 0 && !exists(spareDraftFolder(layout))) return 0;
  const config = await configForSpares(context).catch(() => null);
  const findUnused = (): Shelved[] => {
    const wanted = config === null || (shrink && config.spare === "auto") ? 0 : currentPoolSize(layout, config).wanted;
    const isUnused = ({ folder, builtAt }: Shelved, place: number): boolean =>
      (shrink && place >= wanted && !exists(askedFor(folder))) ||
      now() - builtAt > (place < Math.max(1, wanted) ? UNUSED_AFTER_MS : SURPLUS_KEPT_MS);
    return listSpares(layout).reverse().filter(isUnused);
  };
  if (dryRun) return findUnused().length;
  return withSpareLock(context, () => {
    const unused = findUnused();
    for (const { folder } of unused) discard(layout, folder);
    return unused.length;
  });
}
