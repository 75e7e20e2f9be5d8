import { headline } from "../../base/model/text.ts";
import { showNotice } from "./terminal.ts";

/**
 * The parser takes our flags wherever they stand, which makes `git checkout topic` of `git checkout -b topic`.
 * Scripts may rely on that, so it is not refused.
 */
export function warnIfBroken(words: string[], what: "command" | "text"): void {
  const line = process.argv;
  if (line.some((_, start) => words.every((word, index) => line[start + index] === word))) return;
  showNotice({
    level: "warning",
    message: `gz-ia took a flag or -- out of the ${what}, which leaves: ${headline(words.join(" "), 40)}`,
    hints: [`To keep the ${what} whole, put -- before it.`],
  });
}
