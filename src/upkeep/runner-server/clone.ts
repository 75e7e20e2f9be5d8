import { chmodSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import * as v from "valibot";
import { initClone, moveCloneTo, recentTips } from "../../base/git/clone-on-runner.ts";
import { lastValue, readSettings, writeSetting } from "../../base/git/config.ts";
import type { Config } from "../../base/model/config.ts";
import { isWithin } from "../../base/model/path.ts";
import {
  exists,
  listFolder,
  makeFolder,
  moveIfPresent,
  removeIfEmpty,
  removeTree,
  writeAtomically,
  writeJson,
} from "../../base/system/files.ts";
import { withLock } from "../../base/system/lock.ts";
import { stopFamily } from "../../base/system/stop.ts";
import { givenConfigFile } from "../../core/config/load.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { withRepositoryLock } from "../../core/context/locks.ts";
import { lockFile } from "../../core/store/layout.ts";
import { existingOutsideFolder, makeOutsideFolderIn } from "../../core/store/outside.ts";
import { readStateFile } from "../../core/store/state-file.ts";
import type { Requests } from "../../runners/far/protocol.ts";
import { cloneMark, openIfMade, type Site } from "./site.ts";
import { transferFile } from "./transfers.ts";

/** Has a file for each session from before its `copy` files are placed, when it has no record here yet. */
const usersFolder = ({ layout }: Context): string => join(layout.home, "users");

/** A check's checkout lies outside the clone, and like all else in the runner's `folder`. */
const outsideRoot = (site: Site): string => join(dirname(site.clone), "gz-ia");

export async function tips(site: Site, { id, objectFormat }: Requests["tips"]): Promise<string[]> {
  await withLock(`${site.clone}.lock`, async () => {
    if (exists(cloneMark(site))) return;
    await initClone(site.clone, objectFormat, site.env);
    writeAtomically(cloneMark(site), "");
  });
  const context = await site.open();
  makeFolder(usersFolder(context));
  writeFileSync(join(usersFolder(context), id), "");
  return recentTips(requireRepository(context));
}

function configThere({ layout, env }: Context, { config, home, base }: Requests["updateClone"]): Config {
  const moved = (path: string): string => {
    if (isWithin(base, path)) return join(layout.base, relative(base, path));
    return env.HOME && isWithin(home, path) ? join(env.HOME, relative(home, path)) : path;
  };
  const { sandbox } = config;
  return {
    ...config,
    worktrees: join(layout.harness, "worktrees"),
    sandboxedWorktrees: join(layout.harness, "worktrees"),
    sandbox: { ...sandbox, writable: sandbox.writable.map(moved), readable: sandbox.readable.map(moved) },
  };
}

/** Makes the clone like the developer's checkout: its commit, its config and what it ignores. */
export async function updateClone(site: Site, request: Requests["updateClone"]): Promise<void> {
  const context = await site.open();
  const { layout } = context;
  const repository = requireRepository(context);
  const excludes = join(layout.home, "excludes");
  await withLock(lockFile(layout, "clone"), async () => {
    writeAtomically(excludes, request.excludes);
    const present = (await readSettings(repository)).filter(({ scope }) => scope === "local");
    for (const [key, value] of Object.entries({ ...request.gitSettings, "core.excludesfile": excludes })) {
      if (lastValue(present, key) === value) continue;
      await withRepositoryLock(context, () => writeSetting(repository, join(repository.gitDir, "config"), key, value));
    }
    if (existingOutsideFolder(layout) === null) makeOutsideFolderIn(outsideRoot(site), layout);
    await moveCloneTo(repository, request.head, request.branch);
    writeJson(givenConfigFile(layout), { base: layout.base, values: configThere(context, request) });
  });
}

const placedList = ({ layout }: Context): string => join(layout.home, "placed.json");

/** Call under the clone's lock. */
function keepOnly(site: Site, context: Context, paths: string[]): void {
  const earlier = readStateFile(placedList(context), v.array(v.string())) ?? [];
  for (const path of earlier) if (!paths.includes(path)) removeTree(join(site.clone, path));
  writeJson(placedList(context), paths);
}

/** Puts the files that `copy` lists in the clone, in place of those that were there. */
export async function placeFiles(site: Site, { files }: Requests["placeFiles"]): Promise<void> {
  const context = await site.open();
  const paths = files.map(({ path }) => path);
  await withLock(lockFile(context.layout, "clone"), () => {
    keepOnly(site, context, paths);
    for (const { name, path, mode } of files) {
      const file = transferFile(site, name);
      // An empty file was never put.
      writeFileSync(file, "", { flag: "a" });
      chmodSync(file, mode);
      moveIfPresent(file, join(site.clone, path));
    }
  });
}

/** The files that `copy` lists are often secrets, so they go with the last session. */
export async function leaveClone(site: Site, id: string): Promise<void> {
  const context = await openIfMade(site);
  if (!context) return;
  await withLock(lockFile(context.layout, "clone"), () => {
    removeTree(join(usersFolder(context), id));
    if (listFolder(usersFolder(context)).length === 0) keepOnly(site, context, []);
  });
}

export async function eraseClone(site: Site): Promise<void> {
  const home = (await openIfMade(site))?.layout.home;
  if (home) await stopFamily({ variable: "GZ_IA_WORKER", value: home, roots: [] });
  const outside = home && existingOutsideFolder({ home });
  for (const path of [...(outside ? [outside] : []), site.clone, `${site.clone}.lock`]) removeTree(path);
  removeIfEmpty(outsideRoot(site));
  // The programs go with the last repository that used them.
  const root = dirname(site.clone);
  const shared = ["bundles", "transfers"];
  if (listFolder(root).every((name) => shared.includes(name))) for (const name of shared) removeTree(join(root, name));
}
