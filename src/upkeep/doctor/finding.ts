import { type Hint, hint, hintLines, toHarnessError } from "../../base/model/error.ts";
import type { Finding } from "../../base/model/upkeep.ts";

export function finding(status: Finding["status"], topic: string, message: string, hints: Hint[] = []): Finding {
  return { topic, status, message, hints: hintLines(hints) };
}

export interface Fault {
  message: string;
  hints?: Hint[];
  repair?(): unknown;
}

/** With `fix`, repairs those that can be. One repair that fails does not stop the next. */
export async function findingsOf(
  topic: string,
  faults: Fault[],
  fix: boolean,
  status: Finding["status"],
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { message, hints, repair } of faults) {
    if (!fix || !repair) {
      findings.push(
        finding(status, topic, message, repair ? [hint("Repair it", ["gz-ia", "doctor", "--fix"])] : hints),
      );
      continue;
    }
    try {
      await repair();
      findings.push(finding("fixed", topic, message));
    } catch (error) {
      const failure = toHarnessError(error);
      findings.push(finding("error", topic, `${message}, and the repair failed: ${failure.message}`, failure.advice));
    }
  }
  return findings;
}
