import { getChangeKey } from "react-diff-view";
import type { FileDiff } from "../../../../base/model/diff.ts";
import { linesOf } from "./rows.ts";
import type { DiffPosition } from "./selection.ts";

/** Every line of these files' hunks that has the text, drawn or not. Case counts only if the text has a capital. */
export function findInDiff(files: FileDiff[], text: string): DiffPosition[] {
  const fold = text === text.toLowerCase() ? (line: string) => line.toLowerCase() : (line: string) => line;
  if (text === "") return [];
  return files.flatMap(({ path, hunks }) =>
    (hunks ?? [])
      .flatMap(linesOf)
      .filter(({ content }) => fold(content).includes(text))
      .map((line) => ({ path, line: getChangeKey(line) })),
  );
}
