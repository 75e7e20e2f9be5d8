import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { filesOf } from "../../../base/git/commits.ts";
import { readSettings } from "../../../base/git/config.ts";
import { indexOf } from "../../../base/git/index-file.ts";
import { foldersOf, makeUnregisteredCheckout } from "../../../base/git/populate.ts";
import { readHead } from "../../../base/git/refs.ts";
import { type Checkout, type RawPath, rawLocation, toRaw } from "../../../base/git/run.ts";
import type { Config } from "../../../base/model/config.ts";
import { HarnessError } from "../../../base/model/error.ts";
import { sizeOnDisk } from "../../../base/system/disk.ts";
import { exists, listFolder, removeTree, writeAtomically } from "../../../base/system/files.ts";
import { withLock } from "../../../base/system/lock.ts";
import { type ProcessFamily, stopFamily } from "../../../base/system/stop.ts";
import { type Context, requireRepository } from "../../../core/context/context.ts";
import { lockFile, spareDraftFolder } from "../../../core/store/layout.ts";
import { discard } from "../../../core/store/trash.ts";
import { isManifest } from "../builds/find.ts";
import { updateMirror } from "../builds/mirror.ts";
import { writeCheckout } from "../checkout.ts";
import { copyPath } from "../copy.ts";
import { buildsFor, dependenciesFor } from "../provision.ts";
import { CLOCK_TICK_MS } from "../unchanged.ts";
import { givingWay } from "./give-way.ts";
import { shelve } from "./shelf.ts";
import { updateDemand } from "./size.ts";
import * as states from "./spare-state.ts";

const MOST_FOLDERS_WATCHED = 1000;

/** A spare in the making, for the base's HEAD. */
export interface Draft {
  /** Marks the processes that are started through it as the builder's. */
  context: Context;
  spare: states.Spare;
  commit: string;
  recipe: string;
}

interface Work {
  title: string;
  /** Set when someone is waiting for it, so that it is never paused. */
  isAwaited?: boolean;
  /** What its files took to check out, if the draft has most of them already. */
  checkoutMs?: number;
}

const buildersOf = ({ layout }: Context): ProcessFamily => ({
  variable: "GZ_IA_OPERATION",
  value: spareDraftFolder(layout),
  roots: [],
});

/** One process at a time adds to the pool. One that was killed may have left a draft, and children, running or paused. */
export function withSpareLock<T>(context: Context, work: () => Promise<T> | T): Promise<T> {
  const { layout, notify } = context;
  const clearAndWork = async (): Promise<T> => {
    if (exists(spareDraftFolder(layout))) await stopFamily(buildersOf(context));
    discard(layout, spareDraftFolder(layout));
    return work();
  };
  return withLock(lockFile(layout, "spare"), clearAndWork, () =>
    notify({ level: "progress", message: "Waiting for the spare that is being built" }),
  );
}

/** Gives `use` an empty draft, and throws it away unless it was finished. There is one draft at a time. */
export function withDraft<T>(unmarked: Context, use: (draft: Draft) => Promise<T>): Promise<T> {
  const { layout } = unmarked;
  const { variable, value } = buildersOf(unmarked);
  const repository = requireRepository(unmarked);
  const base = { ...repository, env: { ...repository.env, [variable]: value } };
  const context = { ...unmarked, repository: base, env: base.env };
  return withSpareLock(context, async () => {
    const commit = (await readHead(base))?.commit;
    if (!commit) {
      throw new HarnessError("failed", "This branch has no commits yet, so there is nothing to check out.", [
        "Make one: git commit --allow-empty -m 'First commit'",
      ]);
    }
    const spare = states.spareAt(spareDraftFolder(layout), base);
    try {
      makeUnregisteredCheckout(base, spare, commit);
      return await use({ context, spare, commit, recipe: states.recipeOf(spare, base, await readSettings(spare)) });
    } finally {
      if (listFolder(spare.workTree).length === 0) removeTree(spareDraftFolder(layout));
      else discard(layout, spareDraftFolder(layout));
    }
  });
}

/** Git keeps file times in whole seconds, so it can see a later change only if it falls in a later second. */
async function seal(spare: states.Spare): Promise<number> {
  const sealedAt = (Math.floor(Date.now() / 1000) + 1) * 1000;
  await sleep(sealedAt + CLOCK_TICK_MS - Date.now());
  fs.writeFileSync(spare.sealStamp, "");
  // An index that is younger than its files also spares git from rereading them.
  for (const file of [spare.sealStamp, indexOf(spare)]) fs.utimesSync(file, sealedAt / 1000, sealedAt / 1000);
  return sealedAt;
}

/** Looking for `node_modules` in thousands of folders would double the time that a claim takes. */
async function watchedFolders(
  base: Checkout,
  commit: string,
  folders: RawPath[],
  dependencies: string[],
): Promise<RawPath[]> {
  if (folders.length <= MOST_FOLDERS_WATCHED) return folders;
  const manifests = (await filesOf(base, commit)).filter((path) => path.endsWith("/package.json") || isManifest(path));
  return [...manifests, ...dependencies.map(toRaw)]
    .map((path) => dirname(path) as RawPath)
    .filter((folder) => folder !== ".");
}

/** Checks out what the draft lacks, and copies in the base's dependencies and builds. */
async function complete(
  context: Context,
  config: Config,
  { spare, commit, recipe }: Draft,
  { title, checkoutMs }: Work,
): Promise<void> {
  const base = requireRepository(context);
  const started = performance.now();
  const [tracked] = await Promise.all([
    foldersOf(base, commit),
    writeCheckout(context, spare, await readSettings(spare), commit, `Checking out ${title}`),
  ]);
  const folders = tracked.filter((folder) => exists(rawLocation(spare.workTree, folder)));

  const copyingFrom = performance.now();
  fs.writeFileSync(spare.startStamp, "");
  await sleep(CLOCK_TICK_MS);
  const dependencies: Record<string, string> = {};
  for (const path of await dependenciesFor(context, config, folders)) {
    context.notify({ level: "progress", message: `Copying ${path} into ${title}` });
    dependencies[path] = states.sourceSignature(base, path);
    await copyPath({ base: base.workTree, root: spare.dependencies, env: context.env }, path);
  }

  const builds: Record<string, string> = {};
  for (const found of await buildsFor(context, config, folders)) {
    context.notify({ level: "progress", message: `Copying ${found.path} into ${title}` });
    const mirror = { folder: join(spare.builds, found.path), takenAt: 0 };
    builds[found.path] = states.sourceSignature(base, found.path);
    // The session that takes the spare brings the copy up to date, and reports what is still in the way then.
    await updateMirror(base.workTree, found, mirror, context.env).catch(() => removeTree(mirror.folder));
  }

  const watched = await watchedFolders(base, commit, folders, Object.keys({ ...dependencies, ...builds }));
  const buildMs = (checkoutMs ?? copyingFrom - started) + performance.now() - copyingFrom;
  const sealedAt = await seal(spare);
  const state: states.SpareState = {
    commit,
    recipe,
    sealedAt,
    buildMs,
    checkoutMs: checkoutMs ?? copyingFrom - started,
    index: states.indexSignature(spare),
    folders,
    watched,
    dependencies,
    builds,
  };
  writeAtomically(spare.stateFile, JSON.stringify(state));
}

/** Makes the draft a spare, puts it in the pool, and gives its folder. */
export async function finishDraft(draft: Draft, config: Config, work: Work): Promise<string> {
  const { context } = draft;
  const { layout } = context;
  const build = async (): Promise<void> => {
    await complete(context, config, draft, work);
    if (work.checkoutMs !== undefined) return;
    const spareBytes = await sizeOnDisk([spareDraftFolder(layout)], context.env);
    await updateDemand(layout, () => ({ spareBytes }));
  };
  await (work.isAwaited ? build() : givingWay(layout, buildersOf(context), build));
  return shelve(layout, spareDraftFolder(layout));
}
