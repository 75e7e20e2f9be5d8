import type { ChangedFile } from "./review.ts";

export interface DiffHunk {
  /** The hunk's first line on each side, from 1. On a side where it has none: the line that follows. */
  oldStart: number;
  newStart: number;
  /** What git prints after the ranges: mostly the enclosing function. */
  heading: string;
  /** Each begins with " ", "+" or "-"; or with "\", which says that the line before has no newline. */
  lines: string[];
}

export interface FileDiff extends ChangedFile {
  /** All zeros on a side that lacks the file. */
  oldMode: string;
  newMode: string;
  oldId: string;
  newId: string;
  /** Null when the file's patch is past a limit. */
  hunks: DiffHunk[] | null;
}

export interface FileDiffOptions {
  /** A commit or a snapshot, by its full id, as `read` gives them. The two may be of different sessions. */
  from: string;
  to: string;
  paths?: string[];
  /** A file with a longer patch comes without its hunks. Default: 8 MB. */
  maxFileBytes?: number;
  /** So does each file once the patches add up to more than this. Default: 32 MB. */
  maxTotalBytes?: number;
}

/** What the developer has seen of a session. */
export interface ReviewMarks {
  /** The snapshot that they read before the one that they read last. */
  previousLook: string | null;
  /** For each path, the `versionOf` the file that they marked as viewed. */
  viewed: [path: string, version: string][];
}

export const versionOf = ({ newMode, newId }: Pick<FileDiff, "newMode" | "newId">): string => `${newMode} ${newId}`;

/** Text that is not UTF-8 has its bytes shown as escapes, line by line, so that a change to one can be seen. */
export function decodeLines(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    const escaped = (byte: number): string => (byte < 0x80 ? String.fromCharCode(byte) : `\\x${byte.toString(16)}`);
    const lines: Uint8Array[] = [];
    for (let start = 0, end = 0; start < bytes.length; start = end) {
      end = bytes.indexOf(0x0a, start) + 1 || bytes.length;
      lines.push(bytes.subarray(start, end));
    }
    return lines.length > 1 ? lines.map(decodeLines).join("") : Array.from(bytes, escaped).join("");
  }
}

const MODES: Record<string, string> = { "100755": "executable", "120000": "symlink", "160000": "submodule" };

/** What a file's lines do not show: that it is a symlink or a submodule, or has become or ceased to be executable. */
export function modesInWords({ status, oldMode, newMode }: FileDiff): string[] {
  const was = oldMode !== newMode && status !== "deleted" && MODES[oldMode];
  const is = (oldMode !== newMode || newMode !== "100755") && MODES[newMode];
  return [...(was ? [`no longer ${was}`] : []), ...(is ? [is] : [])];
}

/** The hunk's first line, as git prints it. */
export function hunkHeader({ oldStart, newStart, heading, lines }: DiffHunk): string {
  const range = (start: number, sign: string): string => {
    const { length } = lines.filter((line) => line.startsWith(" ") || line.startsWith(sign));
    return length === 1 ? `${sign}${start}` : `${sign}${length === 0 ? start - 1 : start},${length}`;
  };
  return `@@ ${range(oldStart, "-")} ${range(newStart, "+")} @@${heading && ` ${heading}`}`;
}

const RANGES = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)/s;
const startOf = (first = "", count = "1"): number => Number(first) + (count === "0" ? 1 : 0);

/** The hunks in the patch of one file. */
export function parseHunks(patch: string): DiffHunk[] {
  const hunks: DiffHunk[] = [];
  let lines: string[] | null = null;
  for (const line of patch.split("\n")) {
    const ranges = line.startsWith("@@") ? RANGES.exec(line) : null;
    if (ranges) {
      lines = [];
      const [oldStart, newStart] = [startOf(ranges[1], ranges[2]), startOf(ranges[3], ranges[4])];
      hunks.push({ oldStart, newStart, heading: ranges[5] ?? "", lines });
    } else if (/^[ +\\-]/.test(line)) lines?.push(line);
    // A file that became a symlink has a second header.
    else lines = null;
  }
  return hunks;
}
