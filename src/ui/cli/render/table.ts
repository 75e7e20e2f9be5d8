import { printableLine } from "../../../base/model/text.ts";
import { paint, type Style } from "../terminal.ts";

export interface Column<Row> {
  title: string;
  text(row: Row): string;
  style?(row: Row): Style | null;
  /** Cut to fit, down to this width. */
  shrinksTo?: number;
  /** When the terminal is too narrow, the lowest goes first. */
  expendable?: number;
}

const GAP = 2;

interface Ruler {
  widthOf(text: string): number;
  cut(text: string, width: number): string;
}

const ASCII_RULER: Ruler = { widthOf: ({ length }) => length, cut: (text, width) => `${text.slice(0, width - 1)}…` };

/** Text that is not ASCII needs Unicode tables, which take longer to load than the rest of the table takes. */
async function rulerFor(texts: string[]): Promise<Ruler> {
  if (texts.every((text) => /^[ -~]*$/.test(text))) return ASCII_RULER;
  const [{ default: widthOf }, { default: cut }] = await Promise.all([import("string-width"), import("cli-truncate")]);
  return { widthOf, cut };
}

/** Fitted to the terminal's width. In a pipe nothing is cut. Columns with nothing in them are left out. */
export async function table<Row>(rows: Row[], columns: Column<Row>[]): Promise<string[]> {
  const room = process.stdout.isTTY ? process.stdout.columns || 80 : Number.POSITIVE_INFINITY;
  const filled = columns
    .map((column) => ({ column, cells: rows.map((row) => printableLine(column.text(row))) }))
    .filter(({ cells }) => cells.some(Boolean));
  const { widthOf, cut } = await rulerFor(filled.flatMap(({ column, cells }) => [column.title, ...cells]));
  let shown = filled.map((entry) => ({
    ...entry,
    width: Math.max(entry.column.title.length, ...entry.cells.map(widthOf)),
  }));
  const excess = (widthIn: (entry: (typeof shown)[number]) => number): number =>
    shown.reduce((total, entry) => total + widthIn(entry) + GAP, -GAP) - room;
  const narrowest = ({ column, width }: (typeof shown)[number]): number => Math.min(width, column.shrinksTo ?? width);
  const expendables = shown
    .filter(({ column }) => column.expendable)
    .sort((one, other) => (one.column.expendable ?? 0) - (other.column.expendable ?? 0));
  for (const entry of expendables) if (excess(narrowest) > 0) shown = shown.filter((other) => other !== entry);
  for (const entry of shown)
    entry.width = Math.max(
      narrowest(entry),
      entry.width -
        Math.max(
          0,
          excess(({ width }) => width),
        ),
    );
  const cell = (text: string, width: number, style: Style | null | undefined): string => {
    const fitted = widthOf(text) > width ? cut(text, width) : text;
    return (style && fitted ? paint(style, fitted) : fitted) + " ".repeat(Math.max(0, width - widthOf(fitted)) + GAP);
  };
  const titles = shown.map(({ column, width }) => cell(column.title, width, "dim"));
  const lines = rows.map((row, index) =>
    shown.map(({ column, cells, width }) => cell(cells[index] ?? "", width, column.style?.(row))),
  );
  return [titles, ...lines].map((cells) => cells.join("").trimEnd());
}
