import { type Column, isAscii, layOut, type Ruler } from "../../../base/model/table.ts";
import { paint } from "../terminal.ts";

const ASCII_RULER: Ruler = { widthOf: ({ length }) => length, cut: (text, width) => `${text.slice(0, width - 1)}…` };

/** Text that is not ASCII needs Unicode tables, which take longer to load than the rest of the table takes. */
async function rulerFor(texts: string[]): Promise<Ruler> {
  if (texts.every(isAscii)) return ASCII_RULER;
  const [{ default: widthOf }, { default: cut }] = await Promise.all([import("string-width"), import("cli-truncate")]);
  return { widthOf, cut };
}

/** Fitted to the terminal's width. In a pipe nothing is cut. */
export async function table<Row>(rows: Row[], columns: Column<Row>[]): Promise<string[]> {
  const room = process.stdout.isTTY ? process.stdout.columns || 80 : Number.POSITIVE_INFINITY;
  const ruler = await rulerFor(columns.flatMap(({ title, text }) => [title, ...rows.map(text)]));
  const lines = layOut(rows, columns, room, ruler);
  return lines.map((line) =>
    line
      .map(({ text, style }) => (style && text ? paint(style, text) : text))
      .join("")
      .trimEnd(),
  );
}
