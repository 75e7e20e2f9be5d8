import { readBlobs } from "../../../base/git/blobs.ts";
import { pathChangesBetween, type TreeChange } from "../../../base/git/diff.ts";
import type { Checkout } from "../../../base/git/run.ts";
import {
  type Concern,
  type Evidence,
  hasFailed,
  type TestCase,
  type TestReport,
  type Tests,
} from "../../../base/model/evidence.ts";
import { listOf } from "../../../base/model/text.ts";
import { type ChangedText, textsOf } from "../../changes/texts.ts";
import { type Comparison, compareTests, hasRun, lostFromSource, lostTests } from "./compare.ts";
import { checkChanges } from "./definition.ts";
import { probeCommit, provingTests } from "./probe.ts";
import { belongsToTests } from "./source.ts";

const MOST_FAILURES = 20;
const DATA_FILE = /\.(png|jpe?g|gif|webp|pdf|zip|gz|woff2?|mp4|csv|snap|lock|svg)$/i;

interface Outcome {
  status: "passed" | "failed";
  report: TestReport | null;
}

export interface Work {
  at: Checkout;
  /** The commit that the work is compared with. */
  base: string;
  tree: string;
  command: string;
  /** Of the check on `tree`. */
  own: Outcome;
  /** Saves time: the base is checked only if the work edits its tests, and the probe never. Stored verdicts are still used. */
  isBrief: boolean;
  /** The same check on another commit. `known` runs nothing, and `probe` expects a failure. Null if there is no verdict. */
  outcomeOn(commit: string, how: "known" | "run" | "probe"): Promise<Outcome | null>;
}

/** Tests come first. Pictures and data files say nothing about tests, and may be large, so they are left out. */
async function sourcesAmong(at: Checkout, changes: TreeChange[]): Promise<ChangedText[]> {
  const files = await textsOf(
    at,
    changes.filter(({ path }) => !DATA_FILE.test(path)),
  );
  return files.sort((one, other) => Number(belongsToTests(other.path)) - Number(belongsToTests(one.path)));
}

const namesOf = (tests: TestCase[]): string[] => tests.map(({ name }) => name);

function summarize({ cases }: TestReport, { pairs, added, removed }: Comparison): Tests {
  const failedBefore = new Set(pairs.filter(({ old }) => hasFailed(old)).map(({ now }) => now));
  const [passed, failed] = [cases.filter(({ status }) => status === "passed"), cases.filter(hasFailed)];
  return {
    passed: passed.length,
    failed: failed.length,
    skipped: cases.length - passed.length - failed.length,
    added: namesOf(added),
    removed: namesOf(removed),
    fixed: namesOf(passed.filter((test) => failedBefore.has(test))),
    broken: namesOf(failed.filter((test) => !failedBefore.has(test))),
    inherited: namesOf(failed.filter((test) => failedBefore.has(test))),
    proving: [],
  };
}

/** The command exits with 0, but its report shows failed tests, or it has stopped reporting any. */
function doubtfulPass(own: Outcome, base: Outcome | null): Concern[] {
  if (own.status !== "passed") return [];
  const failedIn = (outcome: Outcome | null): string[] => namesOf(outcome?.report?.cases.filter(hasFailed) ?? []);
  const tolerated = new Set(base?.status === "passed" ? failedIn(base) : []);
  const failed = failedIn(own).filter((name) => !tolerated.has(name));
  if (failed.length > 0)
    return [{ kind: "check-changed", text: `The check passes though tests fail: ${listOf(failed, 5)}` }];
  const ran = base?.report?.cases.filter(hasRun).length ?? 0;
  if (own.report !== null || ran === 0) return [];
  return [{ kind: "tests-removed", text: `The check reports no tests. On the base it ran ${ran}` }];
}

/** What a verdict rests on, and what should make a developer look twice. */
export async function gatherEvidence({ at, base, tree, command, own, isBrief, outcomeOn }: Work): Promise<Evidence> {
  const { report } = own;
  const changes = await pathChangesBetween(at, base, tree);
  const files = await sourcesAmong(at, changes);
  const editsTests = files.some(
    ({ path, before }) => before !== null && (belongsToTests(path) || before.includes("#[test]")),
  );
  const needsBase = report !== null && (!isBrief || editsTests);
  const before = changes.length === 0 ? own : await outcomeOn(base, needsBase ? "run" : "known");
  const baseReport = before?.report ?? { cases: [], flaky: [], isWhole: false };
  const comparison = report && compareTests(baseReport, report, files);
  const lost = comparison ? lostTests(comparison, files) : [];
  if (lost.length === 0 && (comparison === null || !baseReport.isWhole)) lost.push(...lostFromSource(files));
  const readBase = async (path: string): Promise<string> =>
    [...(await readBlobs(at, [`${base}:${path}`])).values()][0] ?? "";
  const keepsTests = comparison !== null && Boolean(before?.report) && lost.length === 0;
  const changed = files.length === 0 ? [] : await checkChanges({ command, files, readBase, keepsTests });
  const concerns = [...changed, ...lost];
  if (concerns.length === 0) concerns.push(...doubtfulPass(own, before));
  if (report === null || comparison === null) return { tests: null, concerns, failures: [] };

  const tests = summarize(report, comparison);
  const failing = [...tests.broken, ...tests.inherited].slice(0, MOST_FAILURES);
  if (before === null) tests.broken = [];
  if (own.status === "passed" && changes.length > 0) {
    const commit = await probeCommit(at, base, changes, files);
    const probe = commit === base ? before : await outcomeOn(commit, isBrief ? "known" : "probe");
    // A probe that fails with no report shows that the tests do not compile, but only if the base has a report.
    const isTelling =
      probe !== null && (probe.report !== null || (probe.status === "failed" && Boolean(before?.report)));
    if (isTelling) tests.proving = provingTests(report, comparison, probe.report, files);
    const isClear = probe?.status === "passed" || probe?.report?.cases.every(({ status }) => status !== "unloadable");
    if (isTelling && isClear && tests.proving.length === 0)
      concerns.push({ kind: "unproven", text: "No new or changed test fails without the change" });
  }
  if (report.flaky.length > 0)
    concerns.push({ kind: "flaky", text: `Failed, and passed when run again: ${listOf(report.flaky, 5)}` });
  const messages = new Map(report.cases.map(({ name, message }) => [name, message ?? ""]));
  return { tests, concerns, failures: failing.map((name) => ({ name, message: messages.get(name) ?? "" })) };
}
