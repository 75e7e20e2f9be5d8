import type { ErrorReport } from "./error.ts";

/** What came of running the project's check on one tree. */
export interface CheckResult {
  command: string;
  status: "passed" | "failed";
  /** The tree that it ran on. */
  tree: string;
  /** The end of what it printed. */
  output: string;
  /** How it failed, in a sentence. */
  failure: string | null;
}

export interface CheckOptions {
  /** Default: the one that the session was run with, or last checked with, or else the configured one. */
  command?: string;
}

/** What came of `check` for one session: a result, or the reason that there is none. */
export interface CheckOutcome {
  id: string;
  name: string | null;
  check: CheckResult | null;
  error?: ErrorReport;
}
