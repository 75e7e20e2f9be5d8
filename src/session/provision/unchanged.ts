import { type RawPath, rawInput } from "../../base/git/run.ts";
import type { Env } from "../../base/model/session.ts";
import { capture } from "../../base/system/spawn.ts";

/** File times come from a clock that lags the real one by up to a scheduler tick. */
export const CLOCK_TICK_MS = 20;

/** Whether no file or folder under `folder` has changed in any way since `stamp` was last written. */
export async function unchangedSince(folder: string, stamp: string, env: Env): Promise<boolean> {
  const argv = ["find", "-H", folder, "-cnewer", stamp, "-print", "-quit"];
  const { status, stdout } = await capture({ argv, cwd: "/", env });
  return status === 0 && stdout.length === 0;
}

/** Those under `folder` that have. */
export async function changedSince(folder: string, stamp: string, env: Env): Promise<RawPath[]> {
  const argv = ["find", ".", "-mindepth", "1", "-cnewer", stamp, "-print0"];
  const { status, stdout, stderr } = await capture({ argv, cwd: folder, env });
  if (status !== 0) throw new Error(stderr);
  return stdout
    .toString("latin1")
    .split("\0")
    .slice(0, -1)
    .map((path) => path.slice("./".length) as RawPath);
}

/** As `unchangedSince`, for `root` and these folders in it, but not their files. Node would make a heavy object for each. */
export async function foldersUnchangedSince(
  root: string,
  folders: RawPath[],
  stamp: string,
  env: Env,
): Promise<boolean> {
  const argv = ["xargs", "-0", "sh", "-c", 'exec find "$@" -prune -cnewer "$0"', stamp];
  const { status, stdout } = await capture(
    { argv, cwd: root, env },
    rawInput([".", ...folders.map((folder) => `./${folder}`)]),
  );
  return status === 0 && stdout.length === 0;
}
