// A run is a folder, which is all that the login node and a cluster's job have in common.

import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { errnoOf } from "../../base/model/error.ts";
import { flush, listFolder, removeTree, writeJsonDurably } from "../../base/system/files.ts";
import type { Layout } from "../../core/store/layout.ts";
import { readStateFile } from "../../core/store/state-file.ts";
import { type Outcome, outcomeSchema, type RunRequest } from "../../runners/far/protocol.ts";

export interface RunOrder {
  request: RunRequest;
  clone: string;
  slurm: string[] | null;
}

/** `order` holds the variables, and goes once it is claimed. Its process holds `lock`, and reads `signal`. */
type Part = "start" | "order" | "claimed" | "submitted" | "lock" | "signal" | "outcome" | "log";

export const runPart = (folder: string, part: Part): string => join(folder, part);
export const runFolder = ({ home }: Layout, id: string, key: string): string => join(home, "orders", `${id}-${key}`);
export const jobName = (folder: string): string => `gz-ia-${basename(folder)}`;

export function runFoldersOf({ home }: Layout, id: string): string[] {
  return listFolder(join(home, "orders")).flatMap((name) => (name.startsWith(id) ? join(home, "orders", name) : []));
}

/** Only one ever succeeds: the process that carries the run out, or whoever calls it off first. */
export function claim(folder: string): boolean {
  try {
    writeFileSync(runPart(folder, "claimed"), "", { flag: "wx" });
    flush(folder);
    return true;
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw error;
    return false;
  } finally {
    removeTree(runPart(folder, "order"));
  }
}

export const readOutcome = (folder: string): Outcome | null => readStateFile(runPart(folder, "outcome"), outcomeSchema);

export function saveOutcome(folder: string, known: Partial<Outcome>): Outcome {
  const outcome = { exitCode: 143, wasSignalled: false, stopReason: null, hold: null, error: null, ...known };
  writeJsonDurably(runPart(folder, "outcome"), outcome);
  return outcome;
}
