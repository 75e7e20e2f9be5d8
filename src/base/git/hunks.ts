import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseHunks } from "../model/diff.ts";
import { withTemporaryFolder } from "../system/files.ts";
import { readBlob } from "./commits.ts";
import { type Checkout, git, runGit } from "./run.ts";

/** Lines `start` up to, and without, `end`, counted from 0. An empty range is the gap before line `start`. */
export interface LineRange {
  start: number;
  end: number;
}

/** One run of changed lines, with no context. */
export interface Hunk {
  old: LineRange;
  new: LineRange;
  /** The new lines, a character a byte. */
  text: string;
}

/** A binary file has none. */
export async function hunksBetween(at: Checkout, oldBlob: string, newBlob: string): Promise<Hunk[]> {
  if (oldBlob === newBlob) return [];
  const flags = ["--no-ext-diff", "--no-textconv", "--no-color", "-U0", "--inter-hunk-context=0", "--histogram"];
  const { stdout } = await runGit(at, ["diff", ...flags, oldBlob, newBlob]);
  return parseHunks(stdout.toString("latin1")).map(({ oldStart, newStart, lines }) => {
    const marked = (sign: string): string[] => lines.filter((line) => line.startsWith(sign));
    const range = (first: number, sign: string): LineRange => ({
      start: first - 1,
      end: first - 1 + marked(sign).length,
    });
    const added = marked("+").map((line) => `${line.slice(1)}\n`);
    return { old: range(oldStart, "-"), new: range(newStart, "+"), text: added.join("") };
  });
}

export function writeBlob(at: Checkout, content: Uint8Array): Promise<string> {
  return git(at, ["hash-object", "-w", "--no-filters", "--stdin"], { input: content });
}

/** `newBlob`, with these of its hunks as they are in `oldBlob`. */
export async function reverseHunks(at: Checkout, oldBlob: string, newBlob: string, hunks: Hunk[]): Promise<string> {
  const linesOf = async (blob: string): Promise<string[]> =>
    (await readBlob(at, blob)).toString("latin1").split(/(?<=\n)/);
  const [oldLines, lines] = await Promise.all([linesOf(oldBlob), linesOf(newBlob)]);
  for (const { old, new: changed } of hunks.toReversed())
    lines.splice(changed.start, changed.end - changed.start, oldLines.slice(old.start, old.end).join(""));
  return writeBlob(at, Buffer.from(lines.join(""), "latin1"));
}

/** Merges three blobs, with one side winning wherever they conflict. Null for binary files. */
export function mergeBlobs(
  at: Checkout,
  blobs: Record<"ours" | "base" | "theirs", string>,
  winner: "ours" | "theirs",
): Promise<string | null> {
  return withTemporaryFolder(async (folder) => {
    const sides = ["ours", "base", "theirs"] as const;
    for (const side of sides) writeFileSync(join(folder, side), await readBlob(at, blobs[side]));
    const files = sides.map((side) => join(folder, side));
    const { status, stdout } = await runGit(at, ["merge-file", "--stdout", `--${winner}`, ...files], { expect: [255] });
    return status === 0 ? writeBlob(at, stdout) : null;
  });
}
