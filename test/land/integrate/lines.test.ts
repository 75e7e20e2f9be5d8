import { expect, test } from "vitest";
import { fateOf } from "../../../src/session/changes/presence.ts";

const hunk = ([oldStart, oldEnd], [newStart, newEnd], text = "x\n") => ({
  old: { start: oldStart, end: oldEnd },
  new: { start: newStart, end: newEnd },
  text,
});
const [changed, inserted] = [hunk([4, 5], [4, 5]), hunk([4, 4], [4, 5])];

test.for([
  ["a changed line that the branch has", changed, [changed], [], "kept"],
  ["a changed line, with a line added after it", changed, [hunk([4, 5], [4, 6])], [hunk([5, 5], [5, 6])], "kept"],
  ["a line as it was", changed, [], [changed], "missing"],
  ["a line as it was, beside an edit", changed, [hunk([5, 6], [5, 6])], [hunk([4, 6], [4, 6])], "missing"],
  ["a line changed another way", changed, [changed], [changed], "reworked"],
  ["an insertion that is not there", inserted, [], [hunk([4, 5], [4, 4])], "missing"],
  ["another insertion in its place", inserted, [hunk([4, 4], [4, 5], "y\n")], [changed], "reworked"],
  ["an insertion that was moved", inserted, [hunk([9, 9], [9, 10])], [hunk([4, 5], [4, 4])], "reworked"],
])("%s", ([, brought, sinceBefore, sinceBrought, fate]) => {
  expect(fateOf(brought, { sinceBefore, sinceBrought })).toBe(fate);
});
