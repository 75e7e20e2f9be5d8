import type { Hunk, LineRange } from "../../base/git/hunks.ts";

/** One file three ways: before a get, as that get brought it, and as the branch has it now. */
export interface FileHunks {
  /** From before to now. */
  sinceBefore: Hunk[];
  /** From as brought to now. */
  sinceBrought: Hunk[];
}

const isGap = ({ start, end }: LineRange): boolean => start === end;

function disturbs({ old }: Hunk, range: LineRange): boolean {
  if (isGap(range)) return old.start <= range.start && range.start <= old.end;
  return old.start < range.end && range.start < old.end;
}

/** `kept`: the branch has the new lines. `missing`: it has the old ones. `reworked`: it has something else there. */
export function fateOf(hunk: Hunk, { sinceBefore, sinceBrought }: FileHunks): "kept" | "missing" | "reworked" {
  if (!sinceBrought.some((later) => disturbs(later, hunk.new))) return "kept";
  if (sinceBefore.some((later) => disturbs(later, hunk.old))) return "reworked";
  const wasMoved = isGap(hunk.old) && sinceBefore.some(({ text }) => text === hunk.text);
  return wasMoved ? "reworked" : "missing";
}
