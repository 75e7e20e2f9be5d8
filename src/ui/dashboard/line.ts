import { styleText } from "node:util";
import truncate from "cli-truncate";
import stringWidth from "string-width";
import { printableLine } from "../../base/model/text.ts";

export interface TextStyle {
  color?: "red" | "green" | "yellow" | "cyan" | undefined;
  bold?: boolean;
  dimColor?: boolean;
  inverse?: boolean;
}

/** Text of any origin: it is made harmless and cut to size only when it is drawn. */
interface Span extends TextStyle {
  text: string;
}

export type Line = Span[];

/** Text that is safe to draw, in at most `width` columns. */
function clip(text: string, width: number): string {
  // Cut roughly first: a line of minified code may be megabytes long.
  const safe = printableLine(text.slice(0, Math.max(0, width) * 4).replaceAll("\t", "    "));
  return stringWidth(safe) > width ? truncate(safe, width) : safe;
}

export function cell(text: string, width: number): string {
  const clipped = clip(text, width);
  return clipped + " ".repeat(Math.max(0, width - stringWidth(clipped)));
}

export function clipLine(line: Line, width: number): Line {
  let room = width;
  return line.map((span) => {
    const text = clip(span.text, room);
    room -= stringWidth(text);
    return { ...span, text };
  });
}

/** Takes a line that `clipLine` has made safe. */
export function withEscapeCodes(line: Line): string {
  const painted = ({ text, color, bold, dimColor, inverse }: Span): string =>
    ([!process.env.NO_COLOR && color, bold && "bold", dimColor && "dim", inverse && "inverse"] as const).reduce(
      (inner, style) => (style ? styleText(style, inner, { validateStream: false }) : inner),
      text,
    );
  return line.map(painted).join("");
}

export function widthOf(line: Line): number {
  return stringWidth(line.map(({ text }) => text).join(""));
}

/** Breaks prose at spaces where it can. */
export function wrap(text: string, width: number): string[] {
  const room = Math.max(1, width);
  const pieces = new RegExp(`.{1,${room}}(?: |$)|.{1,${room}}`, "gsu");
  return text.split(/\r\n?|\n/).flatMap(
    (line) =>
      printableLine(line)
        .match(pieces)
        ?.map((piece) => piece.trimEnd()) ?? [""],
  );
}
