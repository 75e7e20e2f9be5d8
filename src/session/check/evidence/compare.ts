import { type Concern, hasFailed, type TestCase, type TestReport } from "../../../base/model/evidence.ts";
import { listOf, plural, printableLine } from "../../../base/model/text.ts";
import type { ChangedText } from "../../changes/texts.ts";
import { WHOLE_BUILD } from "./read-output.ts";
import {
  belongsToTests,
  declaredTests,
  findTest,
  isNamedLikeTest,
  partsOf,
  renamedNames,
  shareKept,
  wordPairs,
} from "./source.ts";

/** How much of its code a test keeps when it is renamed and edited. */
const KEPT_BY_RENAME = 0.6;
/** A test that failed on the base, or that was merged into others, must keep more: a loose match would hide its removal. */
const KEPT_WHOLE = 0.9;
/** Tests past this many are not looked for in the source. */
const MOST_SOUGHT = 500;

/** A test of the base, and what it has become. */
interface Pair {
  old: TestCase;
  now: TestCase;
}

export interface Comparison {
  pairs: Pair[];
  added: TestCase[];
  removed: TestCase[];
}

export const hasRun = ({ status }: TestCase): boolean => status === "passed" || status === "failed";
const titleOf = ({ name }: TestCase): string => partsOf(name).at(-1) ?? "";
const parentOf = ({ name }: TestCase): string => name.replace(/\[.*\]$|(?: > |::)(?:(?! > |::).)*$/, "");

/** The files, classes and suites that a test's name says it is in, the nearest first. */
function groupsOf(name: string): string[] {
  return [...name.matchAll(/ > |\./g)].map(({ index }) => name.slice(0, index)).reverse();
}

/** Finds the failure in a report that kept a test from being loaded. */
export function loadFailures({ cases }: TestReport, files: ChangedText[]): (test: TestCase) => TestCase | undefined {
  const failures = new Map(cases.filter(({ status }) => status === "unloadable").map((one) => [one.name, one]));
  return ({ name }) => {
    if (failures.size === 0) return undefined;
    const failure = [WHOLE_BUILD, ...groupsOf(name)].map((group) => failures.get(group)).find(Boolean);
    // node:test does not say which file a test is in.
    return failure ?? failures.get(findTest(name, files, "after")?.path ?? "");
  };
}

/** Pairs the tests that were moved, which keep their title, and those that were renamed, which keep their code. */
function pairUp(gone: TestCase[], fresh: TestCase[], files: ChangedText[]): Pair[] {
  const pairs: Pair[] = [];
  const unpaired = new Set(fresh);
  const byTitle = new Map<string, TestCase[]>();
  for (const now of fresh) {
    if (!byTitle.has(titleOf(now))) byTitle.set(titleOf(now), []);
    byTitle.get(titleOf(now))?.push(now);
  }
  const pair = (old: TestCase, now: TestCase | undefined): boolean => {
    if (now) pairs.push({ old, now });
    if (now) unpaired.delete(now);
    return now !== undefined;
  };
  const unmoved = gone.filter((old) => !pair(old, byTitle.get(titleOf(old))?.shift()));
  if (unmoved.length === 0) return pairs;

  const renamed = renamedNames(files);
  const codeOf = (test: TestCase, side: "before" | "after"): { test: TestCase; code: Set<string>; isOwn: boolean } => {
    const found = findTest(test.name, files, side);
    const code = wordPairs(found?.body ?? "", renamed);
    return { test, code, isOwn: found?.isOwn === true && code.size > 0 };
  };
  const olds = unmoved.slice(0, MOST_SOUGHT).map((test) => codeOf(test, "before"));
  const nows = [...unpaired].slice(0, MOST_SOUGHT).map((test) => codeOf(test, "after"));
  const matches = olds
    .flatMap((old) => nows.map((now) => ({ old, now, share: shareKept(old.code, now.code) })))
    .sort((one, other) => other.share - one.share);
  const waiting = new Set(olds);
  for (const { old, now, share } of matches) {
    const isAlike = share >= (hasFailed(old.test) ? KEPT_WHOLE : KEPT_BY_RENAME);
    // A case with no code of its own, such as a row of a table, may be replaced by another beside it.
    const isBeside = !old.isOwn && !hasFailed(old.test) && parentOf(old.test) === parentOf(now.test);
    if ((isAlike || isBeside) && unpaired.has(now.test) && waiting.delete(old)) pair(old.test, now.test);
  }
  // Tests may also be merged into one, or split into several.
  const allCode = new Set(nows.flatMap(({ code }) => [...code]));
  for (const old of waiting) {
    if (old.isOwn && shareKept(old.code, allCode) >= KEPT_WHOLE)
      pair(old.test, matches.find((one) => one.old === old)?.now.test);
  }
  return pairs;
}

/** What has become of each of the base's tests. `files` are those that the session changed. */
export function compareTests(base: TestReport, own: TestReport, files: ChangedText[]): Comparison {
  const before = new Map(base.cases.map((test) => [test.name, test]));
  const after = new Map(own.cases.map((test) => [test.name, test]));
  const [groupsBefore, groupsAfter] = [base, own].map(
    ({ cases }) => new Set(cases.flatMap(({ name }) => groupsOf(name))),
  );
  const pairs: Pair[] = [];
  const gone: TestCase[] = [];
  for (const old of base.cases) {
    // A suite that is skipped as a whole does not name its tests.
    const suite = groupsOf(old.name)
      .map((group) => after.get(group))
      .find((one) => one?.status === "skipped");
    const now = after.get(old.name) ?? suite;
    if (now) pairs.push({ old, now });
    else if (old.status !== "unloadable" && !groupsAfter?.has(old.name)) gone.push(old);
  }
  // A run that failed may have stopped early. Then only the source shows that a test is new, or gone.
  const isOnlyIn = (side: "before" | "after") => (test: TestCase, index: number) =>
    index < MOST_SOUGHT &&
    findTest(test.name, files, side)?.isOwn === true &&
    findTest(test.name, files, side === "before" ? "after" : "before")?.isOwn !== true;
  const fresh = own.cases.filter(
    ({ name, status }) => !before.has(name) && !groupsBefore?.has(name) && status !== "unloadable",
  );
  const changed = pairUp(gone, fresh, files);
  const paired = new Set(changed.flatMap(({ old, now }) => [old, now]));
  const unpaired = fresh.filter((test) => !paired.has(test));
  const added = new Set(base.isWhole ? unpaired : unpaired.filter(isOnlyIn("after")));
  // A test that the base has and cannot load has failed there.
  const loadFailureOf = loadFailures(base, files);
  for (const now of unpaired) {
    const old = added.has(now) ? undefined : loadFailureOf(now);
    if (old) pairs.push({ old, now });
  }
  const removed = gone.filter((test) => !paired.has(test));
  return {
    pairs: [...pairs, ...changed],
    added: [...added],
    removed: own.isWhole ? removed : removed.filter(isOnlyIn("before")),
  };
}

const SOURCE_FILE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|php|cs|c|cc|cpp|sh|bats|t)$/;

/** The concerns about tests that a session removes or skips. */
export function lostTests({ pairs, removed }: Comparison, files: ChangedText[]): Concern[] {
  const concern = (kind: Concern["kind"], verb: string, tests: TestCase[], side: "before" | "after"): Concern[] => {
    if (tests[0] === undefined) return [];
    const found = findTest(tests[0].name, files, side);
    const names = tests.map(({ name }) => name.slice(0, 300));
    const text = `${verb} ${plural(tests.length, "test")}: ${listOf(names, 5)}`;
    return [{ kind, text: printableLine(text), ...(found && { path: found.path, line: found.line }) }];
  };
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
