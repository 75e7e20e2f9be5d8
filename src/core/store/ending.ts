import { join } from "node:path";
import * as v from "valibot";
import { STOP_REASONS } from "../../base/model/session.ts";
import { exists, writeJson } from "../../base/system/files.ts";
import { type Layout, stateFolder } from "./layout.ts";
import { readStateFile } from "./state-file.ts";

const endingSchema = v.object({
  stopReason: v.nullable(v.picklist(STOP_REASONS)),
  /** Set by `pauseRun` alone. */
  resumeAt: v.nullable(v.string()),
  /** What the session had cost by then, so that a list need not read its events. */
  costUsd: v.number(),
});

/** How a session's last run ended, beyond what its record says. The reason and the time are cleared as a run begins. */
export type Ending = v.InferOutput<typeof endingSchema>;

const endingFile = (layout: Layout, id: string): string => join(stateFolder(layout, id), "ending.json");

export function readEnding(layout: Layout, id: string): Ending {
  return readStateFile(endingFile(layout, id), endingSchema) ?? { stopReason: null, resumeAt: null, costUsd: 0 };
}

/** A run that is cut short notes its `stopReason` here before it returns, and the session is then `stopped`. */
export function noteEnding(layout: Layout, id: string, change: Partial<Ending>): void {
  const before = readEnding(layout, id);
  const after = { ...before, ...change };
  if (JSON.stringify(after) !== JSON.stringify(before) && exists(stateFolder(layout, id)))
    writeJson(endingFile(layout, id), after);
}
