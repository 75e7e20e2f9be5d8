import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ignoredAmong } from "../../../base/git/ignore-rules.ts";
import type { Checkout } from "../../../base/git/run.ts";
import { listFolder } from "../../../base/system/files.ts";
import { readPlainFile } from "../../../base/system/untrusted-files.ts";
import { placeInCheckout } from "../../../core/context/inherited/checkout-paths.ts";
import { cargoTarget } from "./cargo/target.ts";
import type { BuildKind } from "./kind.ts";
import { mypyCache } from "./mypy.ts";
import { virtualenv } from "./virtualenv.ts";

const KINDS = [virtualenv, cargoTarget, mypyCache];
const USUAL_NAMES = KINDS.flatMap(({ usualNames }) => usualNames);

/** One of the base's build folders. */
export interface Build {
  path: string;
  kind: BuildKind;
}

export const kindOf = (folder: string): BuildKind | undefined => KINDS.find((kind) => kind.isOne(folder));

export const isManifest = (path: string): boolean => KINDS.some(({ manifests }) => manifests.includes(basename(path)));

/** Many tools put a rule in their own folder, which then needs none in the project. */
export const ignoresItself = (folder: string): boolean =>
  /^\*\r?$/m.test(readPlainFile(join(folder, ".gitignore")) ?? "");

/** The base's ignored build folders: at the root, in these tracked folders, and where a variable says. */
export async function findBuilds(base: Checkout, folders: string[]): Promise<Build[]> {
  const root = base.workTree;
  const named = KINDS.flatMap(({ variables }) => variables).flatMap((name) => {
    const value = base.env[name];
    const move = { base: root, worktree: join(root, ".harness/worktrees/any") };
    return (value && placeInCheckout(move, resolve(root, value))) || [];
  });
  const usual = folders.flatMap((folder) => USUAL_NAMES.map((name) => `${folder}/${name}`));
  const found = [...new Set([...listFolder(root), ...usual, ...named])].flatMap((path) => {
    const location = `${root}/${path}`;
    const kind = existsSync(`${location}/`) && kindOf(location);
    return kind && realpathSync(dirname(location)) === dirname(location) ? { path, kind } : [];
  });
  const unruled = found.filter(({ path }) => !ignoresItself(join(root, path))).map(({ path }) => path);
  const ignored = await ignoredAmong(base, unruled);
  return found.filter(({ path }) => !unruled.includes(path) || ignored.includes(path));
}
