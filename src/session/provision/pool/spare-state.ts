import { statSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Setting } from "../../../base/git/config.ts";
import { indexOf } from "../../../base/git/index-file.ts";
import { checkoutRecipe, isUntouched } from "../../../base/git/populate.ts";
import type { Repository } from "../../../base/git/repository.ts";
import type { Checkout, RawPath } from "../../../base/git/run.ts";
import { objectId } from "../../../base/model/object-id.ts";
import { parseJson, readText, statOf } from "../../../base/system/files.ts";
import type { Build } from "../builds/find.ts";
import type { Mirror } from "../builds/mirror.ts";
import { foldersUnchangedSince, unchangedSince } from "../unchanged.ts";

const folderList = v.custom<RawPath[]>(Array.isArray);
/** For each copied folder, by its path, which folder of the base it was. */
const sources = v.record(v.string(), v.string());

const stateSchema = v.object({
  commit: objectId,
  recipe: v.string(),
  sealedAt: v.number(),
  /** The time that it saves a session. */
  buildMs: v.number(),
  /** The part of `buildMs` that went to the checkout, and not to copying. */
  checkoutMs: v.number(),
  index: v.string(),
  folders: folderList,
  /** The folders in which a session that takes the spare looks for the base's dependencies. */
  watched: folderList,
  dependencies: sources,
  builds: sources,
});

/** What a spare was made from. Nothing in it may have changed since `sealedAt`. */
export type SpareState = v.InferOutput<typeof stateSchema>;

/** The parts of a spare, which is renamed as a whole. Its git directory is registered nowhere. */
export interface Spare extends Checkout {
  stateFile: string;
  dependencies: string;
  builds: string;
  /** Files whose times mark when copying began, and when the spare was complete. */
  startStamp: string;
  sealStamp: string;
}

export function spareAt(folder: string, { env }: Repository): Spare {
  return {
    gitDir: join(folder, "git"),
    // The one name that `node --test` on Node 20 keeps out of, as it walks into the git directory.
    workTree: join(folder, "node_modules/tree"),
    env,
    stateFile: join(folder, "state.json"),
    dependencies: join(folder, "dependencies"),
    builds: join(folder, "node_modules/builds"),
    startStamp: join(folder, "started"),
    sealStamp: join(folder, "sealed"),
  };
}

/** All that shapes a checkout's files, apart from its commit: the user, the umask, and git's settings. */
export function recipeOf(at: Checkout, { commonDir }: Repository, settings: Setting[]): string {
  return `${process.getuid?.()} ${process.umask()} ${checkoutRecipe(at, commonDir, settings)}`;
}

export function indexSignature(spare: Spare): string {
  const stats = statOf(indexOf(spare));
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

export function sourceSignature(base: Repository, path: string): string {
  return `${base.workTree} ${statSync(join(base.workTree, path)).ino}`;
}

/** Null if there is no spare, or none that this release can use. */
export function readSpareState(spare: Spare): SpareState | null {
  const { success, output } = v.safeParse(stateSchema, parseJson(readText(spare.stateFile) ?? ""));
  return success && output.index === indexSignature(spare) ? output : null;
}

/**
 * Git checks the files. Adding anything, ignored or not, changes the ctime of a folder, which no program can set
 * back; looking at those costs a fraction of a search for untracked files.
 */
export async function isIntact(spare: Spare, { folders, sealedAt }: SpareState): Promise<boolean> {
  if (sealedAt > Date.now() || statOf(spare.sealStamp)?.mtimeMs !== sealedAt) return false;
  const checks = await Promise.allSettled([
    isUntouched(spare),
    foldersUnchangedSince(spare.workTree, folders, spare.sealStamp, spare.env),
  ]);
  return checks.every((check) => check.status === "fulfilled" && check.value);
}

/** The spare's copies that still equal the base's folders, by path. */
export async function currentCopies(
  spare: Spare,
  state: SpareState,
  base: Repository,
  paths: string[],
): Promise<Map<string, string>> {
  const copies = new Map<string, string>();
  for (const path of paths) {
    if (state.dependencies[path] !== sourceSignature(base, path)) continue;
    const copy = join(spare.dependencies, path);
    const unchanged = await Promise.all([
      unchangedSince(join(base.workTree, path), spare.startStamp, base.env),
      unchangedSince(copy, spare.sealStamp, base.env),
    ]);
    if (unchanged.every(Boolean)) copies.set(path, copy);
  }
  return copies;
}

/** The spare's copies of these builds that nothing has touched, by path. The base may have built more since. */
export async function intactMirrors(
  spare: Spare,
  state: SpareState,
  base: Repository,
  builds: Build[],
): Promise<Map<string, Mirror>> {
  const mirrors = new Map<string, Mirror>();
  for (const { path } of builds) {
    const folder = join(spare.builds, path);
    if (state.builds[path] !== sourceSignature(base, path)) continue;
    if (!(await unchangedSince(folder, spare.sealStamp, base.env))) continue;
    mirrors.set(path, { folder, takenAt: statOf(spare.startStamp)?.mtimeMs ?? 0 });
  }
  return mirrors;
}
