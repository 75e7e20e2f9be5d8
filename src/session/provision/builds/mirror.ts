import { mkdirSync, realpathSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HarnessError } from "../../../base/model/error.ts";
import type { Env } from "../../../base/model/session.ts";
import { listFolder, removeTree, statOf } from "../../../base/system/files.ts";
import { copyEntries, redirectLinks } from "../copy.ts";
import { CLOCK_TICK_MS, unchangedSince } from "../unchanged.ts";
import type { Build } from "./find.ts";

const MOST_PASSES = 3;

/** A copy of a build folder that nothing has touched. It has all that the base's held at `takenAt`. */
export interface Mirror {
  folder: string;
  takenAt: number;
}

/** Makes `copy` equal `source`, copying only what it lacks and what has changed since `takenAt`. */
async function catchUp(source: string, copy: string, takenAt: number, leftOut: string[], env: Env): Promise<void> {
  mkdirSync(copy, { recursive: true });
  const names = new Set(listFolder(source).filter((name) => !leftOut.includes(join(source, name))));
  for (const name of listFolder(copy)) if (!names.has(name)) removeTree(join(copy, name));
  const wanted: string[] = [];
  for (const name of names) {
    const [from, to] = [join(source, name), join(copy, name)];
    const [theirs, ours] = [statOf(from), statOf(to)];
    if (theirs?.isDirectory() && (ours?.isDirectory() || leftOut.some((path) => path.startsWith(`${from}/`)))) {
      if (!ours?.isDirectory()) removeTree(to);
      await catchUp(from, to, takenAt, leftOut, env);
      continue;
    }
    // A file in a folder that was renamed into place keeps its ctime, so its size and mtime count too.
    const isCurrent =
      theirs?.isFile() && theirs.ctimeMs < takenAt && theirs.size === ours?.size && theirs.mtimeMs === ours.mtimeMs;
    if (isCurrent) continue;
    removeTree(to);
    wanted.push(name);
  }
  await copyEntries(source, copy, env, wanted);
}

/**
 * Brings a mirror, which may be empty, to what the base's folder holds at one moment. Half of one build and half of
 * the next could pass for up to date, so it fails if the folder does not hold still.
 */
export async function updateMirror(base: string, { path, kind }: Build, mirror: Mirror, env: Env): Promise<void> {
  const source = realpathSync(join(base, path));
  const stamp = `${mirror.folder}.stamp`;
  let { takenAt } = mirror;
  const isCurrent = (): Promise<boolean> => {
    mkdirSync(mirror.folder, { recursive: true });
    writeFileSync(stamp, "");
    utimesSync(stamp, takenAt / 1000, takenAt / 1000);
    return unchangedSince(source, stamp, env).finally(() => removeTree(stamp));
  };
  for (let pass = 0; !(await isCurrent()); pass++) {
    if (pass === MOST_PASSES) throw new HarnessError("failed", "it kept changing, as it does during a build");
    const since = takenAt;
    takenAt = Date.now() - CLOCK_TICK_MS;
    const leftOut = (kind.leftOut?.(source) ?? []).map((name) => join(source, name));
    try {
      await catchUp(source, mirror.folder, since, leftOut, env);
      await redirectLinks(base, path, source, mirror.folder, env);
    } catch (error) {
      // A file that a build removed meanwhile is no reason to give up.
      if (await isCurrent()) throw error;
      takenAt = since;
    }
  }
}
