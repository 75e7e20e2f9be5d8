import { type Job, jobSchema } from "../../base/model/job.ts";
import { writeJson, writeJsonDurably } from "../../base/system/files.ts";
import type { Layout } from "./layout.ts";
import { inSession, stateFile } from "./state-file.ts";

/** A session's latest job other than a chat. It is kept after its end, so that it can go on and pass on its time limit. */
export const jobFile = stateFile(inSession("job.json"), jobSchema);
export const { read: readJob, exists: hasJob, remove: removeJob } = jobFile;

/** A job that has to wait exists nowhere else, so that one is flushed. */
export const saveJob = (layout: Layout, job: Job, hasToWait: boolean): void =>
  (hasToWait ? writeJsonDurably : writeJson)(jobFile.path(layout, job.id), job);
