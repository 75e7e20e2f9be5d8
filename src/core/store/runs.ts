import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { exists, listFolder, randomId, removeTree, writeJson } from "../../base/system/files.ts";
import { isLocked, type Lock, tryLock } from "../../base/system/lock.ts";
import { isAlive } from "../../base/system/process-table.ts";
import type { Layout } from "./layout.ts";
import { readStateFile } from "./state-file.ts";

const runSchema = v.object({
  /** `<session id>-<random>` */
  key: v.pipe(v.string(), v.regex(/^[0-9a-f-]+$/)),
  id: v.string(),
  /** The session's own command or agent, whose end sets its state, as against an `exec` beside it. */
  main: v.boolean(),
  child: v.nullable(v.object({ pid: v.number(), started: v.string() })),
});

/** One supervised process. Its supervisor holds the lock of the same name for as long as it lives. */
export type Run = v.InferOutput<typeof runSchema>;

const PARTS = ["json", "stop", "baseline", "lock"] as const;

export const runFile = (layout: Layout, key: string, part: (typeof PARTS)[number]): string =>
  join(layout.home, "runs", `${key}.${part}`);

export function beginRun(layout: Layout, id: string, main: boolean): { run: Run; lock: Lock } {
  const run: Run = { key: `${id}-${randomId()}`, id, main, child: null };
  const lock = tryLock(runFile(layout, run.key, "lock"));
  if (lock === null) return beginRun(layout, id, main);
  saveRun(layout, run);
  return { run, lock };
}

export function saveRun(layout: Layout, run: Run): void {
  writeJson(runFile(layout, run.key, "json"), run);
}

export function forgetRun(layout: Layout, key: string): void {
  for (const part of PARTS) removeTree(runFile(layout, key, part));
}

function runFiles(layout: Layout, id: string): string[] {
  const folder = join(layout.home, "runs");
  return listFolder(folder).flatMap((name) =>
    name.startsWith(id) && name.endsWith(".json") ? join(folder, name) : [],
  );
}

/** Passes over a damaged file, which its own session reports. */
export const listRuns = (layout: Layout, id = ""): Run[] =>
  runFiles(layout, id).flatMap((file) => readStateFile(file, runSchema) ?? []);

export const damagedRunFiles = (layout: Layout, id: string): string[] =>
  runFiles(layout, id).filter((file) => readStateFile(file, runSchema) === null && exists(file));

export function isSupervised(layout: Layout, run: Run): boolean {
  return isLocked(runFile(layout, run.key, "lock"));
}

/** A command outlives a supervisor that was killed, and is then still at work. */
export function liveRuns(layout: Layout, id: string): Run[] {
  return listRuns(layout, id).filter((run) => isSupervised(layout, run) || (run.child !== null && isAlive(run.child)));
}

/** Tells the supervisor that the end of its process is a stop and not a failure. */
export function requestStop(layout: Layout, key: string): void {
  writeFileSync(runFile(layout, key, "stop"), "");
}

export function isStopRequested(layout: Layout, key: string): boolean {
  return exists(runFile(layout, key, "stop"));
}
