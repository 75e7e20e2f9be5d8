// These are the library's types too, so none may come from a schema: its users do not have valibot.

import { plural } from "./text.ts";

export interface TestCase {
  /** From the file or suite down to the test's own title, joined by ` > `. */
  name: string;
  /** `unloadable` is a file or package whose tests could not be run, as when it does not compile. */
  status: "passed" | "failed" | "skipped" | "unloadable";
  message?: string;
}

/** The result of each test in one run of a check. All of it is the session's text. */
export interface TestReport {
  cases: TestCase[];
  /** The tests that failed, and passed when the check ran again. */
  flaky: string[];
  /** False after a failure, at which a runner may have stopped. */
  isWhole: boolean;
}

export interface Tests {
  passed: number;
  failed: number;
  skipped: number;
  /** A test that was moved or renamed is neither added nor removed. */
  added: string[];
  removed: string[];
  fixed: string[];
  /** They fail, and did not on the base. */
  broken: string[];
  /** They fail on the base too. */
  inherited: string[];
  /** They fail without the change and pass with it. */
  proving: string[];
}

const HOLDING_KINDS = ["check-changed", "tests-removed", "tests-skipped"] as const;
export const CONCERN_KINDS = [...HOLDING_KINDS, "unproven", "flaky"] as const;

export interface Concern {
  kind: (typeof CONCERN_KINDS)[number];
  text: string;
  /** The file that raised it. */
  path?: string;
  /** In the session's version of that file. For `tests-removed`, in the base's. */
  line?: number;
}

/** What a check's status rests on. */
export interface Evidence {
  /** Null where there is no report, so that only the exit status is known. */
  tests: Tests | null;
  concerns: Concern[];
  /** The first failing tests, the session's own before the inherited. */
  failures: { name: string; message: string }[];
}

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
