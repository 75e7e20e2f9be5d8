// A state file that cannot be read affects its own session only. This finds such files, for `list` and `doctor`.

import { renameSync } from "node:fs";
import { basename, join } from "node:path";
import { exists, listFolder, readText, removeTree } from "../../base/system/files.ts";
import { parseJson } from "../../base/system/json-lines.ts";
import { hasJob, readJob } from "./jobs.ts";
import { readJournal } from "./journal.ts";
import { type Layout, stateFolder } from "./layout.ts";
import { damagedRunFiles } from "./runs.ts";

/** The record has a copy, and the summary is made again. */
const MEND_THEMSELVES = ["record.json", "summary.json"];

function isTorn(file: string): boolean {
  const text = readText(file);
  const value = text === null ? {} : parseJson(text);
  return typeof value !== "object" || value === null;
}

export function damagedFiles(layout: Layout, id: string): string[] {
  const folder = stateFolder(layout, id);
  const names = listFolder(folder).filter((name) => name.endsWith(".json") && !MEND_THEMSELVES.includes(name));
  const journal = join(layout.home, "journal", `${id}.json`);
  const files = [
    ...damagedRunFiles(layout, id),
    ...names.map((name) => join(folder, name)).filter(isTorn),
    ...(hasJob(layout, id) && readJob(layout, id) === null ? [join(folder, "job.json")] : []),
    ...(readJournal(layout, id) === null && exists(journal) && readJournal(layout, id) === null ? [journal] : []),
  ];
  return [...new Set(files)];
}

/** What is left of the file stays in the session's folder, for whoever wants to read it. */
export function setAsideDamaged(layout: Layout, id: string, file: string): void {
  const kept = join(stateFolder(layout, id), `${basename(file)}.damaged`);
  removeTree(kept);
  renameSync(file, kept);
}
