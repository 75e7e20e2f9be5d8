import { type DiffDisplay, diffDisplayFor, withPager } from "../../api/diff-display.ts";
import { printable } from "../../base/model/text.ts";
import { hasColour, pour } from "./terminal.ts";

type Chunks = AsyncIterable<Uint8Array | string> | Iterable<string>;

/** `heading` is already safe to show. */
type Page = { heading: string; diff: Chunks };

/** Whole lines at a time, so that no character or line is split between two pieces. */
export async function* wholeLines(chunks: Chunks): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of chunks) {
    const text = typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true });
    const end = text.lastIndexOf("\n") + 1;
    if (end > 0) yield rest + text.slice(0, end);
    rest = end > 0 ? text.slice(end) : rest + text;
  }
  if (rest) yield rest;
}

/** Git's own colouring cannot be used: its escape codes could not be told from any in the agent's files. */
async function* displayed(pages: Page[], colours: DiffDisplay["colours"]): AsyncGenerator<string> {
  let isInHunk = false;
  const coloured = (line: string): string => {
    if (line.startsWith("diff ") || line.startsWith("@@")) isInHunk = line.startsWith("@@");
    const body = line.startsWith("@@") ? "frag" : line.startsWith("+") ? "new" : line.startsWith("-") ? "old" : null;
    const kind = isInHunk ? body : line.startsWith(" ") ? null : "meta";
    return colours && kind ? `${colours[kind]}${line}\x1b[m` : line;
  };
  for (const { heading, diff } of pages) {
    yield heading;
    for await (const lines of wholeLines(diff)) yield printable(lines).replace(/^.+$/gm, coloured);
  }
}

/** Shows diffs on the terminal with the user's git pager and colours. */
export async function pageDiffs(root: string, pages: Page[]): Promise<void> {
  const { pager, colours } = await diffDisplayFor(root, process.env);
  const text = displayed(pages, hasColour(process.stdout) ? colours : null);
  if (pager === null) return pour(text);
  await withPager(pager, root, process.env, (input) => pour(text, input));
}
