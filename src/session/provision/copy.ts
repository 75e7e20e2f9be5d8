import * as fs from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { HarnessError } from "../../base/model/error.ts";
import { isWithin } from "../../base/model/path.ts";
import type { Env } from "../../base/model/session.ts";
import { exists, makeFolder, removeTree, statOf, unlessMissing } from "../../base/system/files.ts";
import { CLONE_FLAG } from "../../base/system/platform.ts";
import { capture } from "../../base/system/spawn.ts";
import { withFoldersAbove } from "./includes.ts";

const BATCH_LIMIT = 400;
const LONG_AGO = new Date(2000, 0, 1);

/** A copy from the base checkout to the same relative path under another root. */
export interface Transfer {
  base: string;
  root: string;
  env: Env;
}

/** Nothing is written through a link, which could lead out of the worktree, or in place of a tracked file. */
export function hasRoomFor(worktree: string, path: string): boolean {
  return withFoldersAbove(dirname(path)).every((parent) => statOf(join(worktree, parent))?.isDirectory() ?? true);
}

async function run(argv: string[], cwd: string, env: Env): Promise<string> {
  const { status, stdout, stderr } = await capture({ argv, cwd, env });
  if (status === 0) return stdout.toString();
  throw new HarnessError("failed", `Could not copy ${cwd}: ${stderr.trim().split("\n", 1)[0]}`, [
    'Fix that, or leave it out with `dependencies = "none"`, `copy` or .worktreeinclude.',
  ]);
}

/** The system's `cp` is several times faster than Node's, and faster still with one process for each core. */
export async function copyEntries(source: string, target: string, env: Env, entries: string[]): Promise<void> {
  const names = entries.map((name) => `./${name}`);
  const lanes = Math.min(availableParallelism(), 8);
  const count = Math.min(names.length, Math.max(lanes * 3, Math.ceil(names.length / BATCH_LIMIT)));
  const batches = Array.from({ length: count }, (_, batch) => names.filter((_, index) => index % count === batch));
  const lane = async (): Promise<void> => {
    for (let batch = batches.pop(); batch; batch = batches.pop()) {
      const operands = [...batch, target];
      const cloned = await capture({ argv: ["cp", "-a", CLONE_FLAG, ...operands], cwd: source, env });
      if (cloned.status !== 0) await run(["cp", "-af", ...operands], source, env);
    }
  };
  // Every copy must have ended before a failure is cleaned up.
  for (const result of await Promise.allSettled(Array.from({ length: lanes }, lane))) {
    if (result.status === "rejected") throw result.reason;
  }
}

/** What a link at `location` should say in a copy: a relative path into the same checkout, or else an absolute one. */
function portableTarget(base: string, location: string, original: string): string {
  const written = fs.readlinkSync(original);
  const named = resolve(dirname(original), written);
  // An absolute link may reach the base by another name, as /tmp does /private/tmp.
  const parent = isWithin(base, named) ? null : unlessMissing(() => fs.realpathSync(dirname(named)));
  const target = parent === null ? named : join(parent, relative(dirname(named), named));
  return isWithin(base, target) ? relative(dirname(location), target) || "." : named;
}

/** Makes the links in `target`, a copy of `source`, right for when it lies at `path` in another checkout. */
export async function redirectLinks(
  base: string,
  path: string,
  source: string,
  target: string,
  env: Env,
): Promise<void> {
  const links = (await run(["find", ".", "-type", "l", "-print0"], source, env)).split("\0").slice(0, -1);
  for (const link of links) {
    const original = join(source, link);
    const written = unlessMissing(() => fs.readlinkSync(original));
    if (written === null) continue;
    const named = resolve(dirname(original), written);
    const wanted = isWithin(source, named)
      ? relative(dirname(original), named) || "."
      : portableTarget(base, join(base, path, link), original);
    if (wanted === written || !exists(join(target, link))) continue;
    fs.rmSync(join(target, link), { force: true });
    fs.symlinkSync(wanted, join(target, link));
  }
}

async function copyFolder({ base, root, env }: Transfer, path: string, source: string): Promise<void> {
  const target = join(root, path);
  makeFolder(target);
  await copyEntries(source, target, env, fs.readdirSync(source));
  await redirectLinks(base, path, source, target, env);
  fs.chmodSync(target, fs.statSync(source).mode | 0o700);
}

/**
 * Makes a real copy of a file or folder, even if the base has only a link to it. Links inside a folder that lead
 * into the base lead into the copy's checkout afterwards.
 */
export async function copyPath(transfer: Transfer, path: string): Promise<void> {
  const source = fs.realpathSync(join(transfer.base, path));
  const target = join(transfer.root, path);
  try {
    if (fs.statSync(source).isDirectory()) return await copyFolder(transfer, path, source);
    makeFolder(dirname(target));
    fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
  } catch (error) {
    removeTree(target);
    throw error;
  }
}

export function copyLink({ base, root }: Transfer, path: string): void {
  makeFolder(dirname(join(root, path)));
  fs.symlinkSync(portableTarget(base, join(base, path), join(base, path)), join(root, path));
}

/** Dates a copy before any checkout, so that a tool such as make cannot take it for a build of the files beside it. */
export async function backdate({ root, env }: Transfer, path: string): Promise<void> {
  const copy = join(root, path);
  fs.utimesSync(copy, new Date(), LONG_AGO);
  if (statOf(copy)?.isDirectory())
    await run(["find", ".", "!", "-type", "l", "-exec", "touch", "-m", "-r", ".", "{}", "+"], copy, env);
}
