import { join } from "node:path";
import * as v from "valibot";
import { exists, removeTree, writeJson } from "../../../base/system/files.ts";
import { type Layout, stateFolder } from "../../../core/store/layout.ts";
import { readStateFile } from "../../../core/store/state-file.ts";

const progressSchema = v.object({ attempt: v.number(), pauses: v.number(), wasToldOfBase: v.optional(v.boolean()) });

/** How far a run had got. It outlives a pause or a crash, so that neither gives the agent more attempts. */
export type Progress = v.InferOutput<typeof progressSchema>;

const progressFile = (layout: Layout, id: string): string => join(stateFolder(layout, id), "progress.json");

export function readProgress(layout: Layout, id: string): Progress {
  return readStateFile(progressFile(layout, id), progressSchema) ?? { attempt: 1, pauses: 0 };
}

export function saveProgress(layout: Layout, id: string, progress: Progress): void {
  if (exists(stateFolder(layout, id))) writeJson(progressFile(layout, id), progress);
}

export const forgetProgress = (layout: Layout, id: string): void => removeTree(progressFile(layout, id));
