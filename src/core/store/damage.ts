// A state file that cannot be read affects its own session only. This finds such files, for `list` and `doctor`.

import { renameSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import { removeTree } from "../../base/system/files.ts";
import { checkFile } from "./checks.ts";
import { commentsFile } from "./comments.ts";
import { jobFile } from "./jobs.ts";
import { journalFile } from "./journal.ts";
import { type Layout, stateFolder } from "./layout.ts";
import { publicationFile } from "./publication.ts";
import { rulesFile } from "./rules.ts";
import { damagedRunFiles } from "./runs.ts";
import { inSession, stateFile } from "./state-file.ts";

/** Its schema is in a higher layer, so it counts as damaged only if it is torn. */
const agentFolderFile = stateFile(inSession("folder.json"), v.object({}));
/** What exists nowhere else. The record has a copy, and the other files of a session are caches. */
const FILES = [rulesFile, checkFile, commentsFile, jobFile, journalFile, publicationFile, agentFolderFile];

export function damagedFiles(layout: Layout, id: string): string[] {
  const damaged = FILES.filter((file) => file.isDamaged(layout, id));
  return [...damagedRunFiles(layout, id), ...damaged.map((file) => file.path(layout, id))];
}

/** What is left of the file stays in the session's folder, for whoever wants to read it. */
export function setAsideDamaged(layout: Layout, id: string, file: string): void {
  const kept = join(stateFolder(layout, id), `${basename(file)}.damaged`);
  removeTree(kept);
  renameSync(file, kept);
}
