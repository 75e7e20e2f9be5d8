import { expect, test } from "vitest";
import { keepBoth } from "../../../src/session/changes/keep-both.ts";

const json = (dependencies) => `${JSON.stringify({ name: "app", dependencies }, null, "\t")}\n`;
const lines = (text) => text?.replaceAll("|", "\n") ?? null;

test.for([
  ["CHANGELOG.md", "# Log|- old|", "# Log|- a|- old|", "# Log|- b|- old|", "# Log|- a|- b|- old|"],
  ["CHANGELOG.md", "# Log|", "# Log|## New|- a|", "# Log|## New|- b|", "# Log|## New|- a|- b|"],
  ["docs/NEWS", "old", "old|a", "old|b", "old|a|b"],
  ["CHANGELOG.md", "old\r|", "old\r|a\r|", "old\r|b\r|", "old\r|a\r|b\r|"],
  ["CHANGELOG.md", "## 1.0|", "## 1.1|", "## 2.0|", null],
  ["work.md", "- [ ] a|- [ ] b|", "- [x] a|- [ ] b|", "- [ ] a|- [x] b|", "- [x] a|- [x] b|"],
  ["TODO.md", "- [ ] a|", "- [x] a|", "- [ ] a, in another way|", null],
  ["README.md", "a|", "a|b|", "a|c|", null],
  ["history.js", "a|", "a|b|", "a|c|", null],
  ["requirements.txt", "a|", "a|b==1|", "a|c|", "a|b==1|c|"],
  ["requirements.txt", "a|", "a|b==1|", "a|b==2|", null],
  [
    "Cargo.toml",
    "[dependencies]|",
    '[dependencies]|a = "1"|',
    '[dependencies]|b = "1"|',
    '[dependencies]|a = "1"|b = "1"|',
  ],
  ["Cargo.toml", "[dependencies]|", '[dependencies]|a = "1"|', '[dependencies]|a = "2"|', null],
  [
    "pyproject.toml",
    "[project]|dependencies = []|",
    '[project]|dependencies = [|    "a",|]|',
    '[project]|dependencies = ["b"]|',
    '[project]|dependencies = [|    "a",|    "b",|]|',
  ],
  ["package.json", json(), json({ c: "1" }), json({ b: "1" }), json({ b: "1", c: "1" })],
  ["package.json", json({ a: "1" }), json({ a: "2" }), json({ a: "3" }), null],
])("%s: %j, changed to %j and to %j", ([path, base, ours, theirs, merged]) => {
  expect(keepBoth(path, { base: lines(base), ours: lines(ours), theirs: lines(theirs) })).toBe(lines(merged));
});

test("package.json keeps text that is not ASCII, escaped or not", () => {
  const side = (more) => Buffer.from(`{"author": "\\u4e2d é", "dependencies": {${more}}}`).toString("latin1");
  const merged = keepBoth("package.json", { base: side(""), ours: side('"a": "1"'), theirs: side('"b": "1"') });
  expect(JSON.parse(Buffer.from(merged, "latin1").toString()).author).toBe("中 é");
});
