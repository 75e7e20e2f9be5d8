import { join } from "node:path";
import type { Env } from "../model/session.ts";
import { makeFolder } from "../system/files.ts";
import { clearAbandonedLocks } from "./lock-files.ts";
import { readHead } from "./refs.ts";
import { type Checkout, git, gitLines } from "./run.ts";
import { objectTypes, range, withPackFile } from "./side.ts";

/** Safe to repeat. */
export async function initClone(folder: string, objectFormat: string, env: Env): Promise<void> {
  makeFolder(folder);
  const at = { gitDir: join(folder, ".git"), workTree: folder, env };
  await git(at, ["init", "--quiet", "--template=", `--object-format=${objectFormat}`], {
    env: { GIT_DIR: undefined, GIT_WORK_TREE: undefined },
  });
}

/** The commits that the newest branches and HEAD are at. */
export async function recentTips(at: Checkout): Promise<string[]> {
  const newest = ["--sort=-committerdate", "--count=200", "--format=%(objectname)", "refs/heads"];
  const [head, tips] = await Promise.all([readHead(at), gitLines(at, ["for-each-ref", ...newest])]);
  return [...new Set([...(head ? [head.commit] : []), ...tips])];
}

/** Call under a lock: a lock of git's that is found here was left by a crash. Without `branch`, HEAD is detached. */
export async function moveCloneTo(at: Checkout, commit: string, branch: string | null): Promise<void> {
  const head = await readHead(at);
  if (head?.commit === commit && head.ref === (branch && `refs/heads/${branch}`)) return;
  await clearAbandonedLocks([join(at.gitDir, "index"), join(at.gitDir, "HEAD")], 0);
  await git(at, ["checkout", "--quiet", "--force", "--detach", commit, "--"]);
  // The developer's `a` may have become `a/b`, which cannot stand beside it.
  if (head?.ref) await git(at, ["update-ref", "-d", head.ref]);
  if (branch) await git(at, ["checkout", "--quiet", "-B", branch]);
}

export async function presentAmong(at: Checkout, objects: string[]): Promise<string[]> {
  return [...(await objectTypes(at, objects)).keys()];
}

/** Packs what `wanted` reaches, less what the receiver has through the commits in `known`. Any may be unknown here. */
export async function writePack(at: Checkout, file: string, wanted: string[], known: string[]): Promise<void> {
  const shared = await presentAmong(at, known);
  // Git looks only at the trees of commits on the edge, and a commit of uncommitted files never is.
  const trees = shared.slice(0, 3).map((commit) => `${commit}^{tree}`);
  const args = ["pack-objects", "--quiet", "--revs", "--delta-base-offset", "--stdout"];
  await withPackFile(at, args, file, range(wanted, [...shared, ...trees]));
}

/** For a pack from the developer's side. What comes the other way goes through the gate. */
export function takeTrustedPack(at: Checkout, file: string, isSmall: boolean): Promise<void> {
  return withPackFile(at, isSmall ? ["unpack-objects", "-q"] : ["index-pack", "--stdin"], file);
}

export const objectFormatOf = (at: Checkout): Promise<string> => git(at, ["rev-parse", "--show-object-format"]);
