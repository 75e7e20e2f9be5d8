import type { Hunk } from "../../../base/git/hunks.ts";

/** Counted from 1, both included. */
export interface LineRange {
  first: number;
  last: number;
}

const hunkAt = (hunks: Hunk[], line: number): Hunk | undefined =>
  hunks.find(({ old }) => old.start < line && line <= old.end);

/** Where these lines are afterwards. Null if the hunks change any of them. */
function followUnchanged({ first, last }: LineRange, hunks: Hunk[]): LineRange | null {
  if (hunks.some(({ old }) => old.start < old.end && old.start < last && first <= old.end)) return null;
  const shifted = (line: number): number => {
    const above = hunks.findLast(({ old }) => old.end < line);
    return line + (above ? above.new.end - above.old.end : 0);
  };
  return { first: shifted(first), last: shifted(last) };
}

/** The lines, from 1, at which `wanted` begins. */
const placesOf = (wanted: string[], lines: string[]): number[] =>
  lines.flatMap((_, at) => (wanted.every((line, offset) => lines[at + offset] === line) ? at + 1 : []));

const hasWords = (line = ""): boolean => /[\p{L}\p{N}]/u.test(line);

/**
 * Code that was moved or indented anew shows in a diff as removed and added. A line such as `return true;` is common,
 * so it is the same code only if the lines that were removed with it, above and below, have come along.
 */
function followMoved({ first, last }: LineRange, hunks: Hunk[], before: string[], after: string[]): LineRange | null {
  const hunk = hunkAt(hunks, first);
  const [top, bottom] = [(hunk?.old.start ?? first) + 1, hunkAt(hunks, last)?.old.end ?? last];
  let [start, end] = [first, last];
  while (start > top && (start === first || !hasWords(before[start - 1]))) start--;
  while (end < bottom && (end === last || !hasWords(before[end - 1]))) end++;
  const block = before.slice(start - 1, end);
  const [place, another] = placesOf(block, after);
  const isUnique = another === undefined && placesOf(block, before).length === 1;
  if (place === undefined || !isUnique || !block.some(hasWords)) return null;
  // A line that was replaced by others has been edited, wherever else its text now stands.
  const { start: from = 0, end: to = 0 } = hunk?.new ?? {};
  if (block.length === 1 && from < to && (place <= from || place > to)) return null;
  return { first: place + first - start, last: place + last - start };
}

/** Where these lines of `before` are in `after`. Null unless all of them are still there, together. */
export function followLines(range: LineRange, hunks: Hunk[], before: string[], after: string[]): LineRange | null {
  const trimmed = (lines: string[]): string[] => lines.map((line) => line.trim());
  return followUnchanged(range, hunks) ?? followMoved(range, hunks, trimmed(before), trimmed(after));
}
