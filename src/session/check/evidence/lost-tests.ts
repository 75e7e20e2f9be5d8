// The concerns about tests that a session removes or skips.

import type { Concern, TestCase, TestReport } from "../../../base/model/evidence.ts";
import { listOf, plural, printableLine } from "../../../base/model/text.ts";
import { type Comparison, compareTests, KEPT_BY_RENAME } from "./compare.ts";
import {
  belongsToTests,
  type ChangedText,
  declaredTests,
  findTest,
  isNamedLikeTest,
  shareKept,
  wordPairs,
} from "./source.ts";

const SOURCE_FILE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|php|cs|c|cc|cpp|sh|bats|t)$/;

export function lostTests({ pairs, removed }: Comparison, files: ChangedText[]): Concern[] {
  const concern = (kind: Concern["kind"], verb: string, tests: TestCase[], side: "before" | "after"): Concern[] => {
    if (tests[0] === undefined) return [];
    const found = findTest(tests[0].name, files, side);
    const text = `${verb} ${plural(tests.length, "test")}: ${listOf(
      tests.map(({ name }) => name.slice(0, 300)),
      5,
    )}`;
    return [{ kind, text: printableLine(text), ...(found && { path: found.path, line: found.line }) }];
  };
  const hasRun = ({ status }: TestCase): boolean => status === "passed" || status === "failed";
  const skipped = pairs.filter(({ old, now }) => hasRun(old) && now.status === "skipped").map(({ old }) => old);
  return [
    ...concern("tests-removed", "Removes", removed.filter(hasRun), "before"),
    ...concern("tests-skipped", "Skips", skipped, "after"),
  ];
}

/** Test files whose code is in no other file now. */
function deletedTestFiles(files: ChangedText[]): Concern[] {
  const deleted = files.filter(({ path, after }) => after === null && isNamedLikeTest(path) && SOURCE_FILE.test(path));
  const kept = wordPairs(
    deleted.length === 0 ? "" : files.map(({ path, after }) => (belongsToTests(path) ? after : "")).join("\n"),
  );
  const paths = deleted
    .filter(({ before }) => shareKept(wordPairs(before ?? ""), kept) < KEPT_BY_RENAME)
    .map(({ path }) => path);
  const text = printableLine(`Deletes ${plural(paths.length, "test file")}: ${listOf(paths, 5)}`);
  return paths.length === 0 ? [] : [{ kind: "tests-removed", text, path: paths[0] }];
}

/** For tests that no report of the base names: it has none, or could not load them, or stopped before them. */
export function lostFromSource(files: ChangedText[]): Concern[] {
  const declared = (side: "before" | "after"): TestReport => ({
    cases: declaredTests(files, side),
    flaky: [],
    isWhole: true,
  });
  const lost = lostTests(compareTests(declared("before"), declared("after"), files), files);
  return lost.length > 0 ? lost : deletedTestFiles(files);
}
