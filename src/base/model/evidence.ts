import * as v from "valibot";
import { plural } from "./text.ts";

const testCaseSchema = v.object({
  /** From the file or suite down to the test's own title, joined by ` > `. */
  name: v.string(),
  /** `unloadable` is a file or package whose tests could not be run, as when it does not compile. */
  status: v.picklist(["passed", "failed", "skipped", "unloadable"]),
  message: v.optional(v.string()),
});

/** The result of each test in one run of a check. All of it is the session's text. */
export const testReportSchema = v.object({
  cases: v.array(testCaseSchema),
  /** The tests that failed, and passed when the check ran again. */
  flaky: v.array(v.string()),
  /** False after a failure, at which a runner may have stopped. */
  isWhole: v.boolean(),
});

const names = v.array(v.string());

const testsSchema = v.object({
  passed: v.number(),
  failed: v.number(),
  skipped: v.number(),
  /** A test that was moved or renamed is neither added nor removed. */
  added: names,
  removed: names,
  fixed: names,
  /** They fail, and did not on the base. */
  broken: names,
  /** They fail on the base too. */
  inherited: names,
  /** They fail without the change and pass with it. */
  proving: names,
});

const HOLDING_KINDS = ["check-changed", "tests-removed", "tests-skipped"] as const;

const concernSchema = v.object({
  kind: v.picklist([...HOLDING_KINDS, "unproven", "flaky"]),
  text: v.string(),
  /** The file that raised it. */
  path: v.optional(v.string()),
  /** In the session's version of that file. For `tests-removed`, in the base's. */
  line: v.optional(v.number()),
});

/** What a check's status rests on. */
export const evidenceSchema = v.object({
  /** Null where there is no report, so that only the exit status is known. */
  tests: v.optional(v.nullable(testsSchema), null),
  concerns: v.optional(v.array(concernSchema), []),
  /** The first failing tests, the session's own before the inherited. */
  failures: v.optional(v.array(v.object({ name: v.string(), message: v.string() })), []),
});

export type TestCase = v.InferOutput<typeof testCaseSchema>;
export type TestReport = v.InferOutput<typeof testReportSchema>;
export type Tests = v.InferOutput<typeof testsSchema>;
export type Concern = v.InferOutput<typeof concernSchema>;
export type Evidence = v.InferOutput<typeof evidenceSchema>;

export const NO_EVIDENCE: Evidence = { tests: null, concerns: [], failures: [] };

export const hasFailed = ({ status }: TestCase): boolean => status === "failed" || status === "unloadable";

/** The concerns that keep a session out of `get --passing` and the train. */
export function holdingConcerns(check: Pick<Evidence, "concerns"> | null | undefined): Concern[] {
  return check?.concerns.filter(({ kind }) => HOLDING_KINDS.some((holding) => holding === kind)) ?? [];
}

/** Such as "passed: 212 tests, 3 new, 2 fail without the change". */
export function evidenceLine({ status, tests, concerns }: Omit<Evidence, "failures"> & { status: string }): string {
  if (status !== "passed" && status !== "failed") return status;
  const outcome = status === "passed" && holdingConcerns({ concerns }).length > 0 ? "passed, held" : status;
  if (tests === null) return `${outcome}: only the exit status is known`;
  const { passed, failed, skipped, added, removed, inherited, proving } = tests;
  const fail = (count: number): string => `${count} ${count === 1 ? "fails" : "fail"}`;
  const ran = plural(passed + failed, "test");
  const parts = [
    failed > 0 ? `${failed} of ${ran} failing` : status === "failed" ? `none of ${ran} failing` : ran,
    inherited.length > 0 && `${fail(inherited.length)} on the base too`,
    skipped > 0 && `${skipped} skipped`,
    added.length > 0 && `${added.length} new`,
    removed.length > 0 && `${removed.length} removed`,
    proving.length > 0 && `${fail(proving.length)} without the change`,
    concerns.some(({ kind }) => kind === "unproven") && "none fails without the change",
    concerns.some(({ kind }) => kind === "flaky") && "flaky",
  ];
  return `${outcome}: ${parts.filter(Boolean).join(", ")}`;
}
