// Which session was given which task of a list. It outlasts the sessions, so that no task is paid for twice.

import { join } from "node:path";
import * as v from "valibot";
import { writeJsonDurably } from "../../base/system/files.ts";
import type { Layout } from "./layout.ts";
import { readStateFile } from "./state-file.ts";

const handedInSchema = v.object({
  session: v.string(),
  /** The same for every session that was given this task. */
  task: v.string(),
  /** Relative to the base checkout. For a folder of tasks, `list` is the folder. */
  list: v.string(),
  file: v.nullable(v.string()),
  /** Checksums of the item's fields of the same names. */
  wording: v.string(),
  place: v.string(),
  noTrain: v.optional(v.boolean()),
});

export type HandedIn = v.InferOutput<typeof handedInSchema>;

const listsFile = ({ home, baseGitDir }: Layout): string =>
  join(home, "lists", `${encodeURIComponent(baseGitDir || "main")}.json`);

/** Oldest first. A list that was killed while it was handed in leaves entries whose sessions never existed. */
export const readHandedIn = (layout: Layout): HandedIn[] =>
  readStateFile(listsFile(layout), v.array(handedInSchema)) ?? [];

/** Call under the list's lock. */
export function addHandedIn(layout: Layout, entries: HandedIn[]): void {
  if (entries.length > 0) writeJsonDurably(listsFile(layout), [...readHandedIn(layout), ...entries]);
}

const stoppedFile = (layout: Layout): string => listsFile(layout).replace(/json$/, "stopped.json");

/** The sessions that `kill --all` stopped, and that `resume --all` is to bring back. */
export const readStopped = (layout: Layout): string[] => readStateFile(stoppedFile(layout), v.array(v.string())) ?? [];

export function saveStopped(layout: Layout, ids: string[]): void {
  if (ids.join() !== readStopped(layout).join()) writeJsonDurably(stoppedFile(layout), ids);
}
