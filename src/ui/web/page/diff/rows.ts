import type { ChangeData } from "react-diff-view";
import type { DiffHunk, FileDiff } from "../../../../base/model/diff.ts";
import { printable } from "../../../../base/model/text.ts";

// Turns a file's hunks into the rows of a list, of which only those in view are drawn.

/** Lines that are coloured together. More would stall a scroll, and fewer would cut more comments and strings. */
const SECTION_LINES = 60;
const ROW_LINES = 20;
const GIT_CONTEXT = 3;

export type DiffLine = ChangeData & {
  /** Its number in the new file. For a deleted line, that of the line after it. */
  at: number;
  /** The text of the line that it replaces, or that replaces it. */
  partner?: string;
  /** For a deleted line, the number of the one that replaces it. */
  partnerAt?: number;
  lacksNewline?: boolean;
};

/** How much context has been added above and below each hunk, from the lines of the new file. */
export interface Expansion {
  source: string[];
  above: number[];
  below: number[];
}

export type Row = { key: string; file: FileDiff } & (
  | { kind: "header" | "threads" | "notice" | "end" }
  /** Above each hunk, and after the last. `hidden` is null where the length of the file is not known yet. */
  | { kind: "gap"; hunk: number; hidden: number | null }
  | { kind: "lines"; hunk: number; section: DiffLine[]; lines: DiffLine[] }
);

const countOn = ({ lines }: DiffHunk, sign: "+" | "-"): number =>
  lines.reduce((count, line) => count + Number(line[0] === " " || line[0] === sign), 0);

/** The hunk's lines in the new file, context included. */
export function newRangeOf(hunk: DiffHunk): { first: number; last: number } {
  return { first: hunk.newStart, last: hunk.newStart + Math.max(1, countOn(hunk, "+")) - 1 };
}

/** Whether these are the lines that the hunks were made from, which those of an encrypted file are not. */
export function isSourceOf(source: string[], hunks: DiffHunk[]): boolean {
  return hunks.every(({ newStart, lines }) =>
    lines.filter((line) => /^[ +]/.test(line)).every((line, index) => source[newStart - 1 + index] === line.slice(1)),
  );
}

export function linesOf({ oldStart, newStart, lines: texts }: DiffHunk): DiffLine[] {
  // A carriage return is shown only where the lines differ in it.
  const isCrlf = texts.every(
    (text, index) => text.endsWith("\r") || text[0] === "\\" || texts[index + 1]?.[0] === "\\",
  );
  const lines: DiffLine[] = [];
  let [old, at] = [oldStart, newStart];
  for (const text of texts) {
    const content = printable(isCrlf ? text.slice(1).replace(/\r$/, "") : text.slice(1));
    if (text[0] === "\\") Object.assign(lines.at(-1) ?? {}, { lacksNewline: true });
    else if (text[0] === "-") lines.push({ type: "delete", isDelete: true, content, at, lineNumber: old++ });
    else if (text[0] === "+") lines.push({ type: "insert", isInsert: true, content, at, lineNumber: at++ });
    else lines.push({ type: "normal", isNormal: true, content, at, oldLineNumber: old++, newLineNumber: at++ });
  }
  return lines;
}

/** Pairs the deleted lines of each run with the added ones, in order. A split view has each pair in a row. */
function paired(lines: DiffLine[], isSplit: boolean): DiffLine[] {
  const ordered: DiffLine[] = [];
  for (let start = 0; start < lines.length; ) {
    let middle = start;
    while (lines[middle]?.type === "delete") middle++;
    let end = middle;
    while (lines[end]?.type === "insert") end++;
    end = Math.max(end, start + 1);
    const [before, after] = [lines.slice(start, middle), lines.slice(middle, end)];
    for (let index = 0; index < Math.max(before.length, after.length); index++) {
      const [old, added] = [before[index], after[index]];
      if (old && added) [old.partner, old.partnerAt, added.partner] = [added.content, added.at, old.content];
      if (isSplit && old) ordered.push(old);
      if (isSplit && added) ordered.push(added);
    }
    start = end;
  }
  return isSplit ? ordered : lines;
}

/** Never between a deleted line and the added one beside it. */
function cut(lines: DiffLine[], size: number): DiffLine[][] {
  const pieces: DiffLine[][] = [];
  for (let start = 0, end = 0; start < lines.length; start = end) {
    end = start + size;
    if (lines[end - 1]?.type === "delete" && lines[end]?.type === "insert") end++;
    pieces.push(lines.slice(start, end));
  }
  return pieces;
}

/** How many lines lie unseen above hunk `index`, or after the last one. */
export function hiddenAbove(hunks: DiffHunk[], index: number, expansion?: Expansion): number | null {
  const [previous, next] = [hunks[index - 1], hunks[index]];
  const first = previous ? previous.newStart + countOn(previous, "+") + (expansion?.below[index - 1] ?? 0) : 1;
  if (next) return Math.max(0, next.newStart - (expansion?.above[index] ?? 0) - first);
  if (expansion) return expansion.source.length + 1 - first;
  return previous?.lines.slice(-GIT_CONTEXT).every((line) => line[0] === " ") ? null : 0;
}

function expanded(hunk: DiffHunk, index: number, { source, above, below }: Expansion): DiffHunk {
  const [up, down] = [above[index] ?? 0, below[index] ?? 0];
  const context = (first: number, count: number): string[] =>
    source.slice(first - 1, first - 1 + count).map((text) => ` ${text}`);
  const lines = [
    ...context(hunk.newStart - up, up),
    ...hunk.lines,
    ...context(hunk.newStart + countOn(hunk, "+"), down),
  ];
  return { ...hunk, oldStart: hunk.oldStart - up, newStart: hunk.newStart - up, lines };
}

export function bodyRows(file: FileDiff, isSplit: boolean, expansion?: Expansion): Row[] {
  const { path, hunks } = file;
  if (!hunks?.length) return [{ key: `notice ${path}`, kind: "notice", file }];
  const gap = (hunk: number): Row => ({
    key: `gap ${hunk} ${path}`,
    kind: "gap",
    file,
    hunk,
    hidden: hiddenAbove(hunks, hunk, expansion),
  });
  const isWhole = file.status === "added" || file.status === "deleted";
  const rows = hunks.flatMap((hunk, index): Row[] => {
    const all = paired(linesOf(expansion ? expanded(hunk, index, expansion) : hunk), isSplit);
    const pieces = cut(all, SECTION_LINES).flatMap((section) =>
      cut(section, ROW_LINES).map((lines) => ({ section, lines })),
    );
    return [
      ...(isWhole ? [] : [gap(index)]),
      ...pieces.map(
        (piece, number): Row => ({
          key: `lines ${index} ${number} ${path}`,
          kind: "lines",
          file,
          hunk: index,
          ...piece,
        }),
      ),
    ];
  });
  return hiddenAbove(hunks, hunks.length, expansion) === 0 ? rows : [...rows, gap(hunks.length)];
}

const GENERATED =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|Package\.resolved|packages\.lock\.json|\.terraform\.lock\.hcl)$|\.(lock|lockb|lockfile|min\.js|min\.css|js\.map)$/;

export const isGenerated = ({ path }: FileDiff): boolean => GENERATED.test(path);
