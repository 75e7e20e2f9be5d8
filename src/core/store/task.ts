import { join } from "node:path";
import type { SessionRecord } from "../../base/model/record.ts";
import { readText, writeAtomically } from "../../base/system/files.ts";
import { type Layout, stateFolder } from "./layout.ts";

const taskFile = (layout: Layout, id: string): string => join(stateFolder(layout, id), "task.txt");

/** The record holds only a headline. A reviewer needs all that the agent was asked. */
export function saveWholeTask(layout: Layout, { id, task }: SessionRecord, prompt: string | null): void {
  if (prompt !== null && prompt.trim() !== task) writeAtomically(taskFile(layout, id), prompt);
}

export const readWholeTask = (layout: Layout, id: string): string | null => readText(taskFile(layout, id));
