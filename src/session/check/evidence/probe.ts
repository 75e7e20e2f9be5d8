// Which tests prove a change: the session's tests are run on the base's code.

import { scratchCommit } from "../../../base/git/commits.ts";
import type { TreeChange } from "../../../base/git/diff.ts";
import { writeBlob } from "../../../base/git/hunks.ts";
import { treeWith } from "../../../base/git/index-file.ts";
import { type Checkout, fromRaw } from "../../../base/git/run.ts";
import { hasFailed, type TestCase, type TestReport } from "../../../base/model/evidence.ts";
import type { ChangedText } from "../../changes/texts.ts";
import { type Comparison, loadFailures } from "./compare.ts";
import { belongsToTests, findTest } from "./source.ts";

/** Without these, a test would fail only for lack of a library that it uses. */
const DEPENDENCIES =
  /(^|\/)(package(-lock)?\.json|pnpm-lock\.yaml|(yarn|uv|poetry|Cargo)\.lock|(pyproject|Cargo)\.toml|requirements[^/]*\.txt|go\.(mod|sum)|pom\.xml|build\.gradle(\.kts)?)$/;
const RUST_TESTS = /^#\[cfg\(test\)\]\s*mod \w+ \{(?:.*\}$|[\s\S]*?^\})/gm;

/** Rust keeps tests in the file that they test. Gives the base's code with the session's tests, if those differ. */
function withRustTests({ path, before, after }: ChangedText): string | null {
  if (!path.endsWith(".rs") || before === null || after === null) return null;
  const [old, now] = [before, after].map((text) => (text.match(RUST_TESTS) ?? []).join("\n"));
  return old === now ? null : `${before.replace(RUST_TESTS, "")}\n${now}\n`;
}

/** The base with the session's tests. That is `base` itself if no test has changed. */
export async function probeCommit(
  at: Checkout,
  base: string,
  changes: TreeChange[],
  files: ChangedText[],
): Promise<string> {
  const taken: TreeChange[] = [];
  const byPath = new Map(files.map((file) => [file.path, file]));
  for (const change of changes) {
    const file = byPath.get(fromRaw(change.path));
    const spliced = file ? withRustTests(file) : null;
    if (belongsToTests(change.path)) taken.push(change);
    else if (spliced !== null) taken.push({ ...change, newId: await writeBlob(at, Buffer.from(spliced)) });
  }
  if (taken.length === 0) return base;
  const dependencies = changes.filter(({ path }) => DEPENDENCIES.test(path));
  return scratchCommit(at, await treeWith(at, base, [...taken, ...dependencies], "new"), [base]);
}

/** The passing tests that fail in the probe. Of those that cannot even be loaded there, the new, fixed and changed ones. */
export function provingTests(
  own: TestReport,
  { pairs }: Comparison,
  probe: TestReport | null,
  files: ChangedText[],
): string[] {
  const results = new Map(probe?.cases.map((test) => [test.name, test]));
  const olds = new Map(pairs.map(({ old, now }) => [now, old]));
  // With no report at all, the check has failed before its tests, as when they do not compile.
  const cannotLoad = probe === null ? (): boolean => true : loadFailures(probe, files);
  const proves = (test: TestCase): boolean => {
    const [result, old] = [results.get(test.name), olds.get(test)];
    if (result) return hasFailed(result);
    if (!cannotLoad(test)) return false;
    return (
      !old || hasFailed(old) || findTest(old.name, files, "before")?.body !== findTest(test.name, files, "after")?.body
    );
  };
  const flaky = new Set(own.flaky);
  return own.cases
    .filter((test) => test.status === "passed" && !flaky.has(test.name) && proves(test))
    .map(({ name }) => name);
}
