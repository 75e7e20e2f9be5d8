import { HarnessError } from "./error.ts";
import { hint } from "./hint.ts";

/** The far side could not be asked, or its answer was lost. What was asked may or may not have been done. */
export class OutOfReach extends HarnessError {
  constructor(
    runner: string,
    why: string,
    /** It did not refuse, but kept silent. */
    readonly hasHung = false,
  ) {
    super("failed", `Runner ${runner} is out of reach: ${why}`, [hint("Check it", ["gz-ia", "doctor"])]);
  }
}
