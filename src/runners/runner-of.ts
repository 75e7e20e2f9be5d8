import type { SessionRecord } from "../base/model/record.ts";
import { isContained } from "../base/system/entry-points.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { direct } from "./direct.ts";
import { farRunner } from "./far.ts";
import type { Runner } from "./runner.ts";

/** Inside a runner's container, that is the sandbox. */
const contained: Runner = { ...direct, confines: true };

/** The one place that decides by `sandboxed`. All other code asks the runner for what it offers. */
export function runnerOf(record: Pick<SessionRecord, "sandboxed" | "runner">): Runner {
  if (record.runner) return farRunner(record);
  return record.sandboxed ? (isContained() ? contained : bubblewrap) : direct;
}
