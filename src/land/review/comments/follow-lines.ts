import type { Hunk } from "../../../base/git/hunks.ts";

/** Counted from 1, both included. */
export interface LineRange {
  first: number;
  last: number;
}

/** Where the lines that these hunks leave alone are afterwards. Null if they change them all. */
export function followLines({ first, last }: LineRange, hunks: Hunk[]): LineRange | null {
  const after: number[] = [];
  for (let index = first - 1; index < last; index++) {
    if (hunks.some(({ old }) => old.start <= index && index < old.end)) continue;
    const above = hunks.findLast(({ old }) => old.end <= index);
    after.push(index + 1 + (above ? above.new.end - above.old.end : 0));
  }
  return after.length === 0 ? null : { first: after[0] as number, last: after.at(-1) as number };
}

/** Code that was moved or indented anew shows in a diff as added. It is the same code if just one hunk adds it. */
export function findMoved(code: string, hunks: Hunk[]): LineRange | null {
  const trimmed = (text: string): string[] =>
    text
      .replace(/\n$/, "")
      .split("\n")
      .map((line) => line.trim());
  const wanted = trimmed(code);
  const places = hunks.flatMap((hunk) => {
    const added = trimmed(Buffer.from(hunk.text, "latin1").toString());
    return added.flatMap((_, at) =>
      wanted.every((line, offset) => added[at + offset] === line) ? hunk.new.start + at + 1 : [],
    );
  });
  const [first, another] = places;
  const hasWords = /[\p{L}\p{N}]/u.test(code);
  return first === undefined || another !== undefined || !hasWords ? null : { first, last: first + wanted.length - 1 };
}
