import { join } from "node:path";
import { readText, removeTree, writeAtomically } from "../../../base/system/files.ts";
import { type Layout, stateFolder } from "../../../core/store/layout.ts";

const unansweredFile = (layout: Layout, id: string): string => join(stateFolder(layout, id), "unanswered.txt");

/** Keeps a prompt that the vendor turned away and that the client's conversation lacks. Null once the model has had it. */
export function keepUnanswered(layout: Layout, id: string, prompt: string | null): void {
  if (prompt === null) removeTree(unansweredFile(layout, id));
  else writeAtomically(unansweredFile(layout, id), prompt);
}

/** "Go on" alone would mean nothing to a model that never heard the task. */
export function withUnanswered(layout: Layout, id: string, prompt: string): string {
  const earlier = readText(unansweredFile(layout, id));
  if (earlier === null || prompt.includes(earlier)) return prompt;
  return earlier.endsWith(`\n\n${prompt}`) ? earlier : `${earlier}\n\n${prompt}`;
}
