// Per-test results from what a test runner prints. Each reader gives null if its runner did not run.

import * as v from "valibot";
import { hasFailed, type TestCase } from "../../../base/model/evidence.ts";

type Reader = (lines: string[]) => TestCase[] | null;

const MESSAGE_LINES = 40;
/** Later failures keep only their names. */
export const MOST_MESSAGES = 100;
/** The name of a failure that keeps every test from running. */
export const WHOLE_BUILD = "(build)";

export const joinName = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(" > ");

/** The lines from `start` until one fails the test, up to a message's length. */
function linesWhile(lines: string[], start: number, belongs: (line: string) => boolean): string[] {
  const next = lines.slice(start, start + MESSAGE_LINES);
  const end = next.findIndex((line) => !belongs(line));
  return end < 0 ? next : next.slice(0, end);
}

const textWhile = (...where: Parameters<typeof linesWhile>): string => linesWhile(...where).join("\n");

/** A JavaScript runner reports a file that it could not run as a failed test named by its path. */
export const failureOf = (title: string): TestCase["status"] =>
  /^\S+\.[cm]?[jt]sx?$/.test(title) ? "unloadable" : "failed";

/** node:test up to Node 22, and whatever else speaks TAP, such as tape and bats. */
const readTap: Reader = (lines) => {
  if (!lines.some((line) => /^1\.\.\d+/.test(line))) return null;
  const cases: TestCase[] = [];
  const parents: string[] = [];
  let comments: string[] = [];
  const unescaped = (title: string): string => title.replace(/\\([\\#])/g, "$1");
  for (const [index, line] of lines.entries()) {
    const [, indent = "", subtest, result, rest = ""] =
      /^((?: {4})*)(?:# Subtest: (.*)|(ok|not ok) \d+(?: -)? ?(.*))$/.exec(line) ?? [];
    const depth = indent.length / 4;
    if (subtest !== undefined) parents[depth] = unescaped(subtest);
    else if (line.startsWith("# ") && comments.length < MESSAGE_LINES) comments.push(line.slice(2));
    if (result === undefined) continue;
    const [written = "", directive = ""] = rest.split(/(?:^| )# /);
    const title = unescaped(written);
    const details = linesWhile(
      lines,
      index + 1,
      (next) => /^\s*(---|$)|^ +[^ #]|^# (?!Subtest)/.test(next) && !/^ *(\.\.\.$|(not )?ok \d)/.test(next),
    );
    const says = (field: string): boolean => details.includes(`${indent}  ${field}`);
    const status = /^(skip|todo)/i.test(directive) ? "skipped" : result === "ok" ? "passed" : failureOf(title);
    const isGroup = says("type: 'suite'") && (status === "passed" || says("failureType: 'subtestsFailed'"));
    const told = status === "unloadable" ? comments : details.map((next) => next.slice(indent.length + 2));
    const message = told.filter((next) => !/^(---|(duration_ms|type|failureType|code):)/.test(next)).join("\n");
    if (!isGroup) cases.push({ name: joinName(...parents.slice(0, depth), title), status, message });
    comments = [];
  }
  return cases;
};

/** node:test's `spec` reporter, its default from Node 23. */
const readSpec: Reader = (lines) => {
  if (!lines.some((line) => /^ℹ tests \d+$/.test(line))) return null;
  const cases: TestCase[] = [];
  const groups: { title: string; first: number }[] = [];
  const summarized = new Set<TestCase>();
  for (const [index, line] of lines.entries()) {
    const [, indent = "", sign, rest = ""] = /^((?: {2})*)([▶✔✖﹣⚠]) (.*)$/.exec(line) ?? [];
    const [, title, directive] = /^(.*) \([\d.]+ms\)( # .*)?$/.exec(rest) ?? [];
    const depth = indent.length / 2;
    if (sign === "▶" && title === undefined) groups[depth] = { title: rest, first: cases.length };
    if (title === undefined) continue;
    const details = textWhile(lines, index + 1, (next) => /^( {2}|$)/.test(next) && !/^ *[▶✔✖﹣⚠] /.test(next));
    // Why a file could not be run is only in the output around it.
    const message = failureOf(title) === "unloadable" ? "" : details;
    // The summary at the end repeats each failure, and newer versions give the message only there.
    if (lines[index - 1]?.startsWith("test at ") || lines[index - 2] === "✖ failing tests:") {
      if (summarized.size >= MOST_MESSAGES) continue;
      const failed = cases.find((one) => hasFailed(one) && one.name.endsWith(title) && !summarized.has(one));
      if (failed) summarized.add(Object.assign(failed, { message }));
      continue;
    }
    const status = directive || sign === "﹣" ? "skipped" : sign === "✖" ? failureOf(title) : "passed";
    const group = groups[depth]?.title === title ? groups[depth] : undefined;
    groups.length = Math.min(groups.length, depth);
    if (group && (status === "passed" || cases.slice(group.first).some(hasFailed))) continue;
    cases.push({ name: joinName(...groups.map((parent) => parent.title), title), status, message });
  }
  return cases;
};

/** From Cargo's words, or Go's. */
const statusOf = (word = ""): TestCase["status"] =>
  word.startsWith("FAIL") ? "failed" : ["ok", "PASS"].includes(word) ? "passed" : "skipped";

const readCargo: Reader = (lines) => {
  if (!lines.some((line) => /^(test result: |error: could not compile `)/.test(line))) return null;
  const cases: TestCase[] = [];
  const byTitle = new Map<string, TestCase>();
  let target = "";
  let running: TestCase | undefined;
  for (const [index, line] of lines.entries()) {
    target = /^ +Running (?:unittests )?(\S+) \(/.exec(line)?.[1] ?? (/^ +Doc-tests /.test(line) ? "doc" : target);
    const [, title, rest = line] = /^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)$/.exec(line) ?? [];
    if (title !== undefined) {
      // A doc test is named by its line, which any edit above it changes.
      running = { name: joinName(target, title.replace(/ ?\(line \d+\)$/, "")), status: "failed" };
      byTitle.set(title, running);
    }
    // With --nocapture, a test's own output comes between its name and its result.
    const result = /^(ok|FAILED|ignored)(?:,|$)/.exec(rest)?.[1];
    if (running && result) {
      cases.push(Object.assign(running, { status: statusOf(result) }));
      running = undefined;
    }
    const failed = byTitle.get(/^---- (.+) stdout ----$/.exec(line)?.[1] ?? "");
    if (failed) failed.message = textWhile(lines, index + 1, (next) => !/^(---- |failures:|note: run with)/.test(next));
  }
  if (lines.some((line) => line.startsWith("error: could not compile `"))) {
    const first = lines.findIndex((line) => /^error[[:]/.test(line));
    cases.push({ name: WHOLE_BUILD, status: "unloadable", message: textWhile(lines, first, () => true) });
  }
  // Where it printed dots, its tests ran and are not named.
  return cases.length === 0 && lines.some((line) => /^running [1-9]\d* tests?$/.test(line)) ? null : cases;
};

const goEventSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ Package: v.optional(v.string(), ""), Output: v.string() }),
);

/** `go test -json` wraps each line that `go test -v` prints, and mixes the lines of packages that run at once. */
function unwrapped(lines: string[]): string[] {
  const events = lines
    .filter((line) => /^\{"(Time|Action|ImportPath)":/.test(line))
    .map((line) => v.safeParse(goEventSchema, line))
    .flatMap(({ success, output }) => (success ? output : []));
  if (events.length === 0) return lines;
  return events.sort((one, other) => one.Package.localeCompare(other.Package)).map(({ Output }) => Output.trimEnd());
}

const readGo: Reader = (printed) => {
  const lines = unwrapped(printed);
  let cases: TestCase[] | null = null;
  // A package is named only after its tests.
  const results: [string, TestCase["status"]][] = [];
  const logs = new Map<string, string[]>();
  let current = "";
  for (const line of lines) {
    const [, result, ended] = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(line) ?? [];
    const named = ended ?? /^=== (?:RUN|CONT|NAME|PAUSE) +(\S+)/.exec(line)?.[1];
    const [, outcome, folder] = /^(ok {2}|FAIL|\? {3})\t(\S+)/.exec(line) ?? [];
    if (ended) results.push([ended, statusOf(result)]);
    if (named) current = named;
    else if (folder === undefined) {
      const log = logs.get(current) ?? [];
      if (log.length < MESSAGE_LINES && !/^(PASS|FAIL)?$/.test(line))
        logs.set(current, [...log, line.replace(/^ {4}/, "")]);
    } else {
      if (outcome === "ok  " && results.length === 0 && !line.includes("[no tests to run]")) return null;
      cases ??= [];
      for (const [test, status] of results)
        cases.push({
          name: joinName(folder, ...test.split("/")),
          status,
          message: logs.get(test)?.join("\n") ?? "It logged nothing of its own.",
        });
      if (outcome === "FAIL" && !results.some(([, status]) => status === "failed"))
        cases.push({ name: folder, status: "unloadable", message: logs.get(current)?.join("\n") });
      results.length = 0;
      logs.clear();
      current = "";
    }
  }
  return cases;
};

const CTEST_RESULT = /^ *\d+\/\d+ Test +#\d+: (.+?) \.*[ *]+(Passed|Skipped|Not Run \(Disabled\)|\S.*?) +[\d.]+ sec$/;

/** With `--output-on-failure`, what a test printed follows its line. */
const readCtest: Reader = (lines) => {
  if (!lines.some((line) => /^\d+% tests passed/.test(line))) return null;
  const isOwn = (line: string): boolean => !/^ +Start +\d+: |^\d+% tests passed/.test(line) && !CTEST_RESULT.test(line);
  return lines.flatMap((line, index): TestCase[] => {
    const [, name, result = ""] = CTEST_RESULT.exec(line) ?? [];
    if (name === undefined) return [];
    const status = result === "Passed" ? "passed" : /^Skipped|Disabled/.test(result) ? "skipped" : "failed";
    return [{ name, status, message: textWhile(lines, index + 1, isOwn).trim() || result }];
  });
};

/** One list for each runner that ran. A node:test with two reporters is read once. */
export function readOutput(lines: string[]): TestCase[][] {
  return [readSpec(lines) ?? readTap(lines), readCargo(lines), readGo(lines), readCtest(lines)].filter(
    (cases) => cases !== null,
  );
}
