import { join } from "node:path";
import { type Job, jobSchema } from "../../base/model/job.ts";
import { exists, removeTree, writeJson, writeJsonDurably } from "../../base/system/files.ts";
import { type Layout, stateFolder } from "./layout.ts";
import { readStateFile } from "./state-file.ts";

const jobFile = (layout: Layout, id: string): string => join(stateFolder(layout, id), "job.json");

/** A session's latest job other than a chat. It is kept after its end, so that it can go on and pass on its time limit. */
export const readJob = (layout: Layout, id: string): Job | null => readStateFile(jobFile(layout, id), jobSchema);

/** A job that has to wait exists nowhere else, so that one is flushed. */
export const saveJob = (layout: Layout, job: Job, hasToWait: boolean): void =>
  (hasToWait ? writeJsonDurably : writeJson)(jobFile(layout, job.id), job);

export const hasJob = (layout: Layout, id: string): boolean => exists(jobFile(layout, id));
export const removeJob = (layout: Layout, id: string): void => removeTree(jobFile(layout, id));
