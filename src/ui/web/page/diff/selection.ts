import { computeNewLineNumber, computeOldLineNumber, getChangeKey } from "react-diff-view";
import type { DiffLine, Row } from "./rows.ts";

/** A line of a file, by its key; or with no key, the file itself. */
export interface DiffPosition {
  path: string;
  line?: string;
}

/** Where the keys act. With `anchor`, the lines from there to `line` are selected. */
export interface Cursor extends DiffPosition {
  anchor?: string;
  /** In a split view, the side that a drag began on. The other side's lines are not selected. */
  side?: "old" | "new";
}

/** A line by its number, in the new file unless `side` says otherwise. */
export interface FilePlace {
  path: string;
  line?: number | null;
  side?: "old" | "new";
}

/** The nearest line that is shown, or else the file. */
export function positionOf(rows: Row[], { path, line, side }: FilePlace): DiffPosition {
  const numberOf = side === "old" ? computeOldLineNumber : computeNewLineNumber;
  const lines = line ? linesIn(rows, path).filter((each) => numberOf(each) > 0) : [];
  const found = lines.find((each) => numberOf(each) >= (line ?? 0)) ?? lines.at(-1);
  return { path, line: found && getChangeKey(found) };
}

/** Comments are tied to the session's files, so a deleted line stands for the one that replaces it, or the nearest. */
export function rangeOf(selected: DiffLine[], all: DiffLine[]): { line?: number; endLine?: number } {
  const isLeft = ({ type }: DiffLine): boolean => type !== "delete";
  const hasAdded = selected.some(({ type }) => type === "insert");
  const numbers = selected.flatMap((each) => (isLeft(each) ? each.at : (!hasAdded && each.partnerAt) || []));
  if (numbers.length > 0) return { line: Math.min(...numbers), endLine: Math.max(...numbers) };
  const last = selected.at(-1);
  const before = all.slice(0, last ? all.indexOf(last) : 0);
  const nearest = last && (before.findLast(isLeft) ?? all.find(isLeft));
  return { line: nearest?.at, endLine: nearest?.at };
}

export function rowIndexOf(rows: Row[], { path, line }: DiffPosition): number {
  const holdsLine = (row: Row): boolean =>
    row.file.path === path && row.kind === "lines" && row.lines.some((each) => getChangeKey(each) === line);
  const index = line === undefined ? -1 : rows.findIndex(holdsLine);
  return index >= 0 ? index : rows.findIndex((row) => row.file.path === path);
}

export const linesIn = (rows: Row[], path: string): DiffLine[] =>
  rows.flatMap((row) => (row.kind === "lines" && row.file.path === path ? row.lines : []));

export function selectedLines(rows: Row[], { path, line, anchor = line, side }: Cursor): DiffLine[] {
  if (line === undefined) return [];
  const lines = linesIn(rows, path);
  const [one = -1, other = -1] = [line, anchor].map((key) => lines.findIndex((each) => getChangeKey(each) === key));
  if (one < 0 || other < 0) return [];
  const otherSide = side && (side === "old" ? "insert" : "delete");
  return lines.slice(Math.min(one, other), Math.max(one, other) + 1).filter(({ type }) => type !== otherSide);
}

/** The places in a row at which a step of this size stops. */
function stopsIn(rows: Row[], index: number, unit: "file" | "hunk" | "line"): DiffPosition[] {
  const row = rows[index];
  if (row === undefined) return [];
  const { path } = row.file;
  if (row.kind === "header") return unit === "hunk" ? [] : [{ path }];
  if (row.kind !== "lines" || unit === "file") return [];
  if (unit === "line") return row.lines.map((line) => ({ path, line: getChangeKey(line) }));
  for (let earlier = index - 1; rows[earlier]?.kind === "lines"; earlier--)
    if ((rows[earlier] as typeof row).lines.some(({ type }) => type !== "normal")) return [];
  const first = row.lines.find(({ type }) => type !== "normal");
  return first ? [{ path, line: getChangeKey(first) }] : [];
}

/** The next file, hunk or line in a direction, or undefined at either end. */
export function stepFrom(
  rows: Row[],
  from: DiffPosition,
  unit: "file" | "hunk" | "line",
  by: 1 | -1,
): DiffPosition | undefined {
  const start = rowIndexOf(rows, from);
  const here = stopsIn(rows, start, "line").map(({ line }) => line);
  const isAhead = ({ line }: DiffPosition): boolean => (here.indexOf(line) - here.indexOf(from.line)) * by > 0;
  for (let index = start; index >= 0 && index < rows.length; index += by) {
    const stops = stopsIn(rows, index, unit).filter((stop) => index !== start || isAhead(stop));
    if (stops.length > 0) return stops.at(by > 0 ? 0 : -1);
  }
  return undefined;
}
