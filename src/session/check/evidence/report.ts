import { stripVTControlCharacters } from "node:util";
import { hasFailed, type TestCase, type TestReport } from "../../../base/model/evidence.ts";
import { printable, printableLine } from "../../../base/model/text.ts";
import { randomId } from "../../../base/system/files.ts";
import { askingCommand, REPORT_BYTES, REPORT_FOLDER } from "./ask.ts";
import { readJestReport, readJunit } from "./read-files.ts";
import { MOST_MESSAGES, readOutput } from "./read-output.ts";

const MOST_CASES = 100_000;
/** About what a line takes in memory besides its text. */
const LINE_COST = 40;
const NAME_LENGTH = 300;
const MESSAGE_LENGTH = 2000;
const LINE_LENGTH = 2000;
/** Where Maven and Gradle write theirs. */
const BUILD_TOOL_REPORT = /\/((surefire|failsafe)-reports|test-results)\/(.*\/)?TEST-/;
const RUNNERS_OWN_FRAME =
  /^\s+(at )?\S.*(\(|\s)(node:|<anonymous>\)|index \d+\)|\S*node_modules\/)|^\s+at (org\.junit|java\.base)/;

interface Captured {
  /** The checkout, whose path differs from run to run. */
  root: string;
  lines: string[];
  files: { path: string; lines: string[] }[];
  /** The kinds of marked line so far. */
  heard: Set<string>;
  size: number;
}

/** Unique names, and text that is short, safe to print and the same in any checkout. */
function tidied(cases: TestCase[], root: string): TestCase[] {
  const plain = (text: string): string =>
    stripVTControlCharacters(text.slice(0, 20 * MESSAGE_LENGTH))
      .replaceAll(`file://${root}/`, "")
      .replaceAll(`${root}/`, "");
  const counts = new Map<string, number>();
  let messages = 0;
  return cases.map((one) => {
    const written = printableLine(plain(one.name)).slice(0, NAME_LENGTH);
    const count = (counts.get(written) ?? 0) + 1;
    counts.set(written, count);
    const name = count === 1 ? written : `${written} #${count}`;
    if (!hasFailed(one) || ++messages > MOST_MESSAGES) return { name, status: one.status };
    const lines = plain(one.message ?? "").split("\n");
    const telling = lines.map((line) => line.slice(0, 400)).filter((line) => !RUNNERS_OWN_FRAME.test(line));
    return { name, status: one.status, message: printable(telling.join("\n").trim()).slice(0, MESSAGE_LENGTH) };
  });
}

/** Null if no runner reported. Also if one report cannot be read, since the tests in it would then seem to be removed. */
function casesIn({ root, lines, files }: Captured, hasCheckReport: boolean): TestCase[] | null {
  const read = (chosen: Captured["files"]): (TestCase[] | null)[] =>
    chosen.map((file) => (/^\d+\.json$/.test(file.path) ? readJestReport : readJunit)(file.lines.join("\n")));
  const inCheckout = files
    .filter(({ path }) => path.startsWith("./"))
    .sort((one, other) => one.path.localeCompare(other.path));
  const expected = files.filter(({ path }) => !path.startsWith("./") || BUILD_TOOL_REPORT.test(path));
  const known = hasCheckReport && inCheckout.length > 0 ? [] : [...readOutput(lines), ...read(expected)];
  // Other XML is a last resort, since it may repeat a runner's output or be a test's own product.
  const lists = known.length > 0 ? known : read(inCheckout);
  if (lists.length === 0 || lists.includes(null)) return null;
  const cases = lists.flatMap((list) => list ?? []);
  return cases.length > MOST_CASES ? null : tidied(cases, root);
}

/** One run of a check. */
export interface Reporting {
  argv: string[];
  /** Takes each line that the command prints. Gives the part to show, if any. */
  read(line: string): string | null;
}

const nothingCaptured = (root: string): Captured => ({ root, lines: [], files: [], heard: new Set(), size: 0 });

/** `kind` is the word after the mark, and is empty for a line without one. */
function capture(captured: Captured, kind: string, text: string): void {
  const { lines, files, heard } = captured;
  heard.add(kind);
  captured.size += text.length + LINE_COST;
  if (captured.size > REPORT_BYTES) return;
  if (kind === "file") files.push({ path: text, lines: [] });
  // A carriage return in a report ends a line too, and what follows it has no mark.
  else if (kind === "line" || (kind === "" && heard.has("files"))) files.at(-1)?.lines.push(text);
  else if (kind === "") lines.push(stripVTControlCharacters(text.slice(0, LINE_LENGTH)));
}

function listen({ command, checkReport }: ReportRequest, asks: boolean) {
  const mark = `gz-ia-${randomId()}`;
  let captured = nothingCaptured("");
  return {
    argv: askingCommand({ command, mark, checkReport, asks }),
    read(line: string) {
      // The check's last line may lack its newline, so the mark need not come first.
      const start = line.indexOf(`${mark} `);
      const own = start < 0 ? line : line.slice(0, start);
      const isOwn = start !== 0 && !captured.heard.has("files");
      if (start !== 0) capture(captured, "", own);
      if (start >= 0) {
        const [, kind = "", text = ""] = /^(\w+) ?(.*)$/s.exec(line.slice(start + mark.length + 1)) ?? [];
        // The command may be started again, and only its last run counts.
        if (kind === "root") captured = nothingCaptured(text);
        else capture(captured, kind, text);
      }
      const isNoise = own.includes(`/${REPORT_FOLDER}.`) || /^=== (RUN|PAUSE|CONT|NAME) /.test(own);
      return isOwn && !isNoise ? own : null;
    },
    /** Whether the environment was changed to ask a test runner for a report. */
    hasAsked: () => captured.heard.has("asked"),
    cases: () =>
      captured.heard.has("end") && captured.size <= REPORT_BYTES ? casesIn(captured, checkReport !== null) : null,
  };
}

export interface ReportRequest {
  command: string;
  checkReport: string | null;
  /** False where tests are expected to fail. */
  retries: boolean;
}

/**
 * Runs a check, and reads its tests' results. `runOnce` must use a fresh checkout each time.
 * A failure is run again if a test failed, which may be flaky, or if a report was asked for. The second run asks for
 * nothing, so asking can never be why a check fails.
 */
export async function runWithReport<Run extends { status: "passed" | "failed"; ending: string }>(
  request: ReportRequest,
  runOnce: (reporting: Reporting) => Promise<Run>,
): Promise<Run & { report: TestReport | null }> {
  const first = listen(request, true);
  const run = await runOnce(first);
  const cases = first.cases();
  const result = { ...run, report: cases && { cases, flaky: [], isWhole: run.status === "passed" } };
  const mayBeFlaky = request.retries && cases?.some(({ status }) => status === "failed");
  const mayBeOurs = first.hasAsked() && (request.retries || !cases?.some(hasFailed));
  if (run.status === "passed" || run.ending !== "exited" || !(mayBeFlaky || mayBeOurs)) return result;

  const second = listen(request, false);
  const rerun = await runOnce(second);
  if (rerun.status === "failed" || rerun.ending !== "exited") return result;
  if (cases === null) return { ...rerun, report: null };
  const flaky = cases.filter(hasFailed).map(({ name }) => name);
  const again = first.hasAsked() ? null : second.cases();
  const passed = cases.map((one): TestCase => (hasFailed(one) ? { name: one.name, status: "passed" } : one));
  return { ...rerun, report: { cases: again ?? passed, flaky, isWhole: again !== null } };
}
