import { renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { now } from "../../base/model/clock.ts";
import { DAY_MS } from "../../base/model/duration.ts";
import type { TestReport } from "../../base/model/evidence.ts";
import { listFolder, removeTree, statOf, writeJson } from "../../base/system/files.ts";
import type { Layout } from "./layout.ts";
import { readStateFile } from "./state-file.ts";

const caseStatus = v.picklist(["passed", "failed", "skipped", "unloadable"]);
const reportSchema = v.object({
  cases: v.array(v.object({ name: v.string(), status: caseStatus, message: v.optional(v.string()) })),
  flaky: v.array(v.string()),
  isWhole: v.boolean(),
}) satisfies v.GenericSchema<TestReport>;

const verdictSchema = v.object({
  command: v.string(),
  tree: v.string(),
  status: v.picklist(["passed", "failed"]),
  /** How it failed, in a sentence. */
  failure: v.nullable(v.string()),
  /** `unrunnable`: its program is missing, or its checkout could not be set up. `stopped`: by a signal or a time limit. */
  ending: v.picklist(["exited", "unrunnable", "stopped"]),
  /** The end of what it printed, and the part of all that it printed that matters. */
  output: v.string(),
  digest: v.string(),
  /** Null where only the exit status is known. */
  report: v.nullable(reportSchema),
});
const storedSchema = v.object({ verdict: verdictSchema, expiresAt: v.number() });

/** What came of one command on one tree. */
export type Verdict = v.InferOutput<typeof verdictSchema>;

const verdictsFolder = (layout: Layout): string => join(layout.home, "verdicts");
/** It is dated when the run began, so that `find -cnewer` tells what has changed since. */
export const verdictFile = (layout: Layout, key: string): string => join(verdictsFolder(layout), `${key}.json`);
export const verdictLock = (layout: Layout, key: string): string => join(verdictsFolder(layout), `${key}.lock`);

export function readVerdict(layout: Layout, key: string): Verdict | null {
  const stored = readStateFile(verdictFile(layout, key), storedSchema);
  return stored && now() < stored.expiresAt ? stored.verdict : null;
}

/** Call under the key's lock. Also removes the verdicts that have expired. */
export function saveVerdict(layout: Layout, key: string, verdict: Verdict, startedAt: Date): void {
  const draft = `${verdictFile(layout, key)}.draft`;
  writeJson(draft, { verdict, expiresAt: now() + DAY_MS });
  utimesSync(draft, startedAt, startedAt);
  renameSync(draft, verdictFile(layout, key));
  for (const name of listFolder(verdictsFolder(layout))) {
    const file = join(verdictsFolder(layout), name);
    if (!name.startsWith(key) && (statOf(file)?.mtimeMs ?? 0) + DAY_MS < Date.now()) removeTree(file);
  }
}

export const forgetVerdict = (layout: Layout, key: string): void => removeTree(verdictFile(layout, key));
