import { expect, test } from "vitest";
import { parseHunks } from "../../../src/base/model/diff.ts";
import { tokensOf } from "../../../src/ui/web/page/diff/colours.ts";
import { bodyRows, isSourceOf, newRangeOf } from "../../../src/ui/web/page/diff/rows.ts";
import { findInDiff } from "../../../src/ui/web/page/diff/search.ts";
import { linesIn, rangeOf, selectedLines, stepFrom } from "../../../src/ui/web/page/diff/selection.ts";

const fileOf = (patch, path = "a") => ({ path, hunks: parseHunks(patch) });
const drawn = (rows) =>
  rows.flatMap((row) =>
    row.kind === "gap"
      ? `(${row.hidden})`
      : row.lines.map((line) => `${line.type[0]}${line.oldLineNumber ?? line.lineNumber} ${line.content}`),
  );
const TWO_HUNKS = "@@ -2,2 +2,3 @@\n-b\n-c\n+B\n+C\n+D\n@@ -7,0 +9 @@\n+X\n";

test("lines are numbered, paired when split, and gain context without overlap", () => {
  const file = fileOf(TWO_HUNKS);
  expect(drawn(bodyRows(file, false))).toEqual(["(1)", "d2 b", "d3 c", "i2 B", "i3 C", "i4 D", "(4)", "i9 X"]);
  const source = [..."aBCDdefgXh"];
  expect(drawn(bodyRows(file, true, { source, above: [1, 1], below: [2] })).join()).toBe(
    "(0),n1 a,d2 b,i2 B,d3 c,i3 C,i4 D,n4 d,n5 e,(1),n7 g,i9 X,(1)",
  );
  expect(file.hunks.map(newRangeOf)).toEqual([
    { first: 2, last: 4 },
    { first: 9, last: 9 },
  ]);
  expect([isSourceOf(source, file.hunks), isSourceOf(source.slice(1), file.hunks)]).toEqual([true, false]);
});

test("what would be invisible is shown, but not the line ends of a CRLF file", () => {
  expect(drawn(bodyRows(fileOf("@@ -1 +1 @@\n-a\r\n+b\u202e\r\n"), false))).toEqual(["(0)", "d1 a", "i1 b\\u202e"]);
  expect(drawn(bodyRows(fileOf("@@ -1 +1 @@\n-a\n+a\r\n"), false))).toEqual(["(0)", "d1 a", "i1 a\\x0d"]);
});

test.for([
  [{ path: "a" }, "hunk", 1, { path: "a", line: "D2" }],
  [{ path: "a", line: "D2" }, "hunk", 1, { path: "a", line: "I9" }],
  [{ path: "a", line: "I9" }, "hunk", 1, { path: "b", line: "D2" }],
  [{ path: "a", line: "I3" }, "hunk", -1, { path: "a", line: "D2" }],
  [{ path: "a", line: "I9" }, "line", -1, { path: "a", line: "I4" }],
  [{ path: "a", line: "I9" }, "line", 1, { path: "b" }],
  [{ path: "a" }, "file", 1, { path: "b" }],
  [{ path: "a" }, "file", -1, undefined],
])("from %o, a step of a %s by %i", ([from, unit, by, to]) => {
  const rows = ["a", "b"]
    .map((path) => fileOf(TWO_HUNKS, path))
    .flatMap((file) => [{ kind: "header", file }, ...bodyRows(file, false)]);
  expect(stepFrom(rows, from, unit, by)).toEqual(to);
});

test("a search finds lines that are not drawn, on both sides", () => {
  const files = ["a", "b"].map((path) => fileOf(TWO_HUNKS, path));
  expect(findInDiff(files, "c").map(({ path, line }) => path + line)).toEqual(["aD3", "aI3", "bD3", "bI3"]);
  expect(findInDiff(files, "C").map(({ path, line }) => path + line)).toEqual(["aI3", "bI3"]);
});

test.for([
  [{ line: "D3" }, [3, 3]],
  [{ line: "D3", anchor: "D2", side: "old" }, [2, 3]],
  [{ line: "I4", anchor: "I3", side: "new" }, [3, 4]],
  [{ line: "D9" }, [8, 8]],
])("in a split view, a comment at %o goes on lines %o", ([cursor, [line, endLine]]) => {
  const rows = bodyRows(fileOf("@@ -2,2 +2,3 @@\n-b\n-c\n+B\n+C\n+D\n@@ -8,3 +8,2 @@\n g\n-h\n i\n"), true);
  expect(rangeOf(selectedLines(rows, { path: "a", ...cursor }), linesIn(rows, "a"))).toEqual({ line, endLine });
});

test("colours and word marks leave every line's text as it is", () => {
  const patch = '@@ -7,4 +7,4 @@\n /* two\n lines */\n \n-call("red fox", 1);\n+call("red hen", 1, 2);\n';
  const [, { section }] = bodyRows(fileOf(patch), false);
  const tokens = tokensOf(section, "a.ts");
  const textOf = (line) => line.map(({ value }) => value).join("");
  expect(tokens.new.slice(6).map(textOf)).toEqual(["/* two", "lines */", "", 'call("red hen", 1, 2);']);
  expect(tokens.old[7][0].className).toBe("token comment");
  const edits = (line) => textOf(line.filter(({ className }) => className.includes("diff-code-edit")));
  expect([edits(tokens.old[9]), edits(tokens.new[9])]).toEqual(["fox", "hen, 2"]);
});
