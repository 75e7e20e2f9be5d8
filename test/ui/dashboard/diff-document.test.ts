import { expect, test } from "vitest";
import { diffDocument, placeAt } from "../../../src/ui/dashboard/diff-document.ts";
import { scratchRepo } from "../../support/scratch.ts";

test("the dashboard's hunks are git's own, with modes in the headings and the right line for a comment", async () => {
  const long = Array.from({ length: 30 }, (_, index) => `line ${index + 1}\n`).join("");
  const repo = scratchRepo({ files: { gone: "old\n", link: "text\n", long, tool: "true\n" } });
  repo.session("s", "rm gone; ln -sf long link; sed -i '2d;20s/$/!/' long; printf new > new; chmod +x tool");
  const { openHarness } = await import("../../../dist/index.js");
  const harness = await openHarness({ dir: repo.dir, env: repo.env });
  const review = await harness.read("s");
  const document = diffDocument(review, await harness.fileDiffs("s", { from: review.baseCommit, to: review.snapshot }));

  const inHunks = review.diff.split("\n").filter((line) => /^(?!--- |\+\+\+ )[-+ @\\]/.test(line));
  expect(document.rows.filter((row) => typeof row === "string")).toEqual(inHunks);
  expect(document.fileStarts.map((row) => document.rows[row].map(({ text }) => text).join(""))).toEqual([
    "gone  deleted, +0 -1",
    "link  type-changed, symlink, +1 -1",
    "long  modified, +1 -2",
    "new  added, +1 -0",
    "tool  modified, executable, +0 -0",
  ]);
  expect(document.fileStarts.map((row) => placeAt(document, row))).toEqual([
    "gone",
    "link:1",
    "long:19",
    "new:1",
    "tool",
  ]);
});
