// A state file that cannot be read affects its own session only. This finds such files, for `list` and `doctor`.

import { renameSync } from "node:fs";
import { basename, join } from "node:path";
import { exists, parseJson, readText, removeTree } from "../../base/system/files.ts";
import { hasJob, readJob } from "./jobs.ts";
import { readJournal } from "./journal.ts";
import { type Layout, stateFolder } from "./layout.ts";
import { damagedRunFiles } from "./runs.ts";

/** What exists nowhere else. The record has a copy, and the other files of a session are caches. */
const FILES = ["rules.json", "check.json", "comments.json", "publication.json", "folder.json"];

function isTorn(file: string): boolean {
  const text = readText(file);
  const value = text === null ? {} : parseJson(text);
  return typeof value !== "object" || value === null;
}

export function damagedFiles(layout: Layout, id: string): string[] {
  const folder = stateFolder(layout, id);
  const journal = join(layout.home, "journal", `${id}.json`);
  return [
    ...damagedRunFiles(layout, id),
    ...FILES.map((name) => join(folder, name)).filter(isTorn),
    ...(hasJob(layout, id) && readJob(layout, id) === null ? [join(folder, "job.json")] : []),
    // A sound entry may come and go between two looks.
    ...(exists(journal) && readJournal(layout, id) === null && exists(journal) ? [journal] : []),
  ];
}

/** What is left of the file stays in the session's folder, for whoever wants to read it. */
export function setAsideDamaged(layout: Layout, id: string, file: string): void {
  const kept = join(stateFolder(layout, id), `${basename(file)}.damaged`);
  removeTree(kept);
  renameSync(file, kept);
}
