import { styleText } from "node:util";
import { printableLine } from "./text.ts";

export type Style = "bold" | "dim" | "inverse" | "red" | "green" | "yellow" | "cyan";
export type Styles = Style | Style[];

export interface Span {
  text: string;
  style?: Styles;
}

export function painted(styles: Styles, text: string): string {
  return [styles].flat().reduce((inner, style) => styleText(style, inner, { validateStream: false }), text);
}

export interface Column<Row> {
  title: string;
  text(row: Row): string;
  style?(row: Row): Styles | undefined;
  /** Cut to fit, down to this width. */
  shrinksTo?: number;
  /** When the terminal is too narrow, the lowest goes first. */
  expendable?: number;
}

/** Measures in a terminal's columns. */
export interface Ruler {
  widthOf(text: string): number;
  cut(text: string, width: number): string;
}

export const isAscii = (text: string): boolean => /^[ -~]*$/.test(text);

const GAP = 2;

/** The titles and a line for each row, safe to show and fitted to `room`. Columns with nothing in them are left out. */
export function layOut<Row>(rows: Row[], columns: Column<Row>[], room: number, { widthOf, cut }: Ruler): Span[][] {
  let shown = columns.flatMap((column) => {
    const cells = rows.map((row) => printableLine(column.text(row)));
    const width = Math.max(column.title.length, ...cells.map(widthOf));
    return cells.some(Boolean) ? { ...column, cells, width, least: Math.min(width, column.shrinksTo ?? width) } : [];
  });
  const excess = (size: "width" | "least"): number =>
    shown.reduce((total, column) => total + column[size] + GAP, -GAP) - room;
  const expendables = shown.filter(({ expendable }) => expendable);
  for (const column of expendables.sort((one, other) => (one.expendable ?? 0) - (other.expendable ?? 0)))
    if (excess("least") > 0) shown = shown.filter((other) => other !== column);
  for (const column of shown) column.width = Math.max(column.least, column.width - Math.max(0, excess("width")));

  const cell = (text: string, width: number, style: Styles | undefined): Span[] => {
    const fitted = widthOf(text) > width ? cut(text, width) : text;
    return [{ text: fitted, style }, { text: " ".repeat(Math.max(0, width - widthOf(fitted)) + GAP) }];
  };
  const lines = rows.map((row, index) =>
    shown.flatMap(({ cells, width, style }) => cell(cells[index] ?? "", width, style?.(row))),
  );
  return [shown.flatMap(({ title, width }) => cell(title, width, "dim")), ...lines];
}
