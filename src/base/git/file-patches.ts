import { decodeLines } from "../model/diff.ts";
import type { TreeChange } from "./diff.ts";

const HEADER = "\ndiff --git ";
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** A header's two names without git's quoting. */
const unquoted = (names: string): string =>
  names.replace(/\\([0-7]{3})|\\(.)|"/g, (_, octal?: string, letter = "") =>
    octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (ESCAPES[letter] ?? letter),
  );

/** Each part of a patch from one header to the next, a character a byte. One past the limit is cut just after it. */
async function* partsOf(patch: AsyncIterable<Buffer>, limit: number): AsyncGenerator<string> {
  let part = "";
  let undecided = "\n";
  for await (const chunk of patch) {
    const pieces = (undecided + chunk.toString("latin1")).split(HEADER);
    const last = pieces.pop() ?? "";
    for (const piece of pieces) {
      yield part + piece;
      part = "";
    }
    // A header may straddle two chunks.
    undecided = last.slice(-HEADER.length);
    if (part.length <= limit || !part.includes("\n")) part += last.slice(0, -HEADER.length);
  }
  yield part + undecided;
}

/** The key of a change's patch. */
export const headerOf = ({ path, oldPath = path }: TreeChange): string => `a/${oldPath} b/${path}`;

/** The patch of each file, by its `headerOf`. Those past a limit are left out, and never held in memory. */
export async function patchesByFile(
  patch: AsyncIterable<Buffer>,
  limits: { fileBytes: number; totalBytes: number },
): Promise<Map<string, string | null>> {
  const patches = new Map<string, string | null>();
  let total = 0;
  for await (const part of partsOf(patch, limits.fileBytes)) {
    const header = unquoted(part.split("\n", 1)[0] ?? "");
    // A file that became a symlink has two parts.
    const earlier = patches.get(header);
    const fits = part.length <= limits.fileBytes && earlier !== null;
    if (fits) total += part.length;
    const isKept = fits && total <= limits.totalBytes;
    patches.set(header, isKept ? `${earlier ?? ""}${HEADER}${decodeLines(Buffer.from(part, "latin1"))}` : null);
    if (total > limits.totalBytes) break;
  }
  return patches;
}
