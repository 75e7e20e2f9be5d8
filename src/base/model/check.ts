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
  /** Default: the session's check and the config's. It becomes the session's check only if there is neither. */
  command?: string;
}

/** What came of `check` for one session: a result, or the reason that there is none. */
export interface CheckOutcome {
  id: string;
  name: string | null;
  check: CheckResult | null;
  error?: ErrorReport;
}
