import { queueHolds } from "../../base/model/attention.ts";
import { hint } from "../../base/model/error.ts";
import { plural } from "../../base/model/text.ts";
import type { Finding } from "../../base/model/upkeep.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { scanRecords } from "../../core/store/records.ts";
import { finding } from "./finding.ts";

/** The tasks that will not go on until the developer acts. */
export function queueFindings({ layout }: Context): Finding[] {
  const sessions = scanRecords(layout).records.map((record) => toSession(layout, record));
  const findings = queueHolds(sessions).map((hold) => finding("warning", "queue", hold));
  const { length } = sessions.filter(
    ({ state, stopReason }) => stopReason === "interrupted" && (state === "queued" || state === "paused"),
  );
  if (length === 0) return findings;
  const goOn = hint("Go on", ["gz-ia", "resume", "--all"]);
  return [
    ...findings,
    finding("warning", "queue", `it was interrupted with ${plural(length, "session")} in it`, [goOn]),
  ];
}
