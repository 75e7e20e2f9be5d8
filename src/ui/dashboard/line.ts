import truncate from "cli-truncate";
import stringWidth from "string-width";
import { isAscii, painted, type Ruler, type Span, type Style } from "../../base/model/table.ts";
import { printableLine } from "../../base/model/text.ts";

/** Text of any origin: it is made harmless and cut to size only when it is drawn. */
export type Line = Span[];

/** Every cell of every session is measured for each frame, and most need no Unicode tables. */
export const RULER: Ruler = { widthOf: (text) => (isAscii(text) ? text.length : stringWidth(text)), cut: truncate };

const NOT_COLOURS: Style[] = ["bold", "dim", "inverse"];

/** Text that is safe to draw, in at most `width` columns. */
function clip(text: string, width: number): string {
  // Cut roughly first: a line of minified code may be megabytes long.
  const safe = printableLine(text.slice(0, Math.max(0, width) * 4).replaceAll("\t", "    "));
  return RULER.widthOf(safe) > width ? truncate(safe, width) : safe;
}

export function clipLine(line: Line, width: number): Line {
  let room = width;
  return line.map((span) => {
    const text = clip(span.text, room);
    room -= RULER.widthOf(text);
    return { ...span, text };
  });
}

/** Takes a line that `clipLine` has made safe. */
export function withEscapeCodes(line: Line): string {
  const isAllowed = (style: Style): boolean => !process.env.NO_COLOR || NOT_COLOURS.includes(style);
  return line.map(({ text, style = [] }) => painted([style].flat().filter(isAllowed), text)).join("");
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
