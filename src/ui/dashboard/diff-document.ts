import { commentLines } from "../../base/model/comment.ts";
import { type FileDiff, hunkHeader, modesInWords } from "../../base/model/diff.ts";
import type { Review } from "../../base/model/review.ts";
import { handleOf } from "../../base/model/session.ts";
import type { Style } from "../../base/model/table.ts";
import { shellWord } from "../../base/model/text.ts";
import { type Line, wrap } from "./line.ts";

/** A review as one scroll of text. The diff's own lines stay plain strings, and only those in view are styled. */
export interface DiffDocument {
  snapshot: string;
  baseCommit: string;
  rows: (Line | string)[];
  /** The row at which each file begins. */
  fileStarts: number[];
  /** For the row of each hunk's header, the number of the hunk's first line in the session's file. */
  hunkStarts: Map<number, number>;
  files: FileDiff[];
  comments: Review["comments"];
}

const WARNING_WIDTH = 78;

export function diffDocument(review: Review, files: FileDiff[]): DiffDocument {
  const rows: DiffDocument["rows"] = review.warnings
    .flatMap((warning) => wrap(`Warning: ${warning}`, WARNING_WIDTH))
    .map((text) => [{ text, style: "yellow" }]);
  for (const text of review.comments.flatMap(commentLines).flatMap((lines) => lines.split("\n")))
    rows.push([{ text, style: "cyan" }]);
  const hunkStarts = new Map<number, number>();
  const fileStarts = files.map((file) => {
    const start = rows.push(headingOf(file)) - 1;
    for (const hunk of file.hunks ?? []) {
      hunkStarts.set(rows.push(hunkHeader(hunk)) - 1, hunk.newStart);
      for (const line of hunk.lines) rows.push(line);
    }
    if (file.hunks === null) {
      const text = `Too large to show in full: gz-ia diff ${handleOf(review)} -- ${shellWord(file.path)}`;
      rows.push([{ text, style: "yellow" }]);
    }
    return start;
  });
  const { snapshot, baseCommit, comments } = review;
  return { snapshot, baseCommit, rows, fileStarts, hunkStarts, files, comments };
}

function headingOf(file: FileDiff): Line {
  const { path, oldPath, status, binary, additions, deletions } = file;
  const remarks = [status, ...modesInWords(file), binary ? "binary" : `+${additions} -${deletions}`];
  return [
    { text: oldPath ? `${oldPath} → ${path}` : path, style: "bold" },
    { text: `  ${remarks.join(", ")}`, style: "dim" },
  ];
}

const STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

/** `shift` scrolls sideways, and leaves the sign in view. */
export function styledRow(row: Line | string, shift: number): Line {
  if (typeof row !== "string") return row;
  const sign = row.charAt(0);
  return [{ text: sign + row.slice(1 + shift).replace(/\r$/, ""), style: STYLES[sign] }];
}

export function fileAt({ fileStarts }: DiffDocument, row: number): number {
  return Math.max(
    0,
    fileStarts.findLastIndex((start) => start <= row),
  );
}

/** As `path:line`: the first line that the session added at or below this row, or else just the file. */
export function placeAt(document: DiffDocument, row: number): string {
  const file = fileAt(document, row);
  const [start = 0, end] = document.fileStarts.slice(file);
  const path = document.files[file]?.path ?? "";
  let line = 0;
  for (const [offset, text] of document.rows.slice(start, end).entries()) {
    if (typeof text !== "string") continue;
    if (text.startsWith("+") && start + offset >= row) return `${path}:${line}`;
    line = document.hunkStarts.get(start + offset) ?? line;
    if (text.startsWith(" ") || text.startsWith("+")) line++;
  }
  return path;
}
