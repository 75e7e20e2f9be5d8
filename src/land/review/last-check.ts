import type { CheckResult } from "../../base/model/check.ts";
import type { Context } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { readSavedCheck } from "../../core/store/checks.ts";

export function lastCheck(context: Context, handle: string): Pick<CheckResult, "output" | "failure"> | null {
  const saved = readSavedCheck(context.layout, findSession(context, handle).id);
  return saved && { output: saved.output, failure: saved.failure };
}
