import type { SessionRecord } from "../base/model/record.ts";
import { type Pace, poll, ticks } from "../base/system/poll.ts";
import { isAlive, processInfo } from "../base/system/process-table.ts";
import { signal } from "../base/system/stop.ts";
import type { Context } from "../core/context/context.ts";
import { changeState, readState } from "../core/store/lifecycle.ts";
import { scanRecords } from "../core/store/records.ts";
import { isSupervised, listRuns } from "../core/store/runs.ts";
import { runnerOf } from "./runner-of.ts";

/** A supervisor that is stuck must not hold up the command for good. */
const SUPERVISOR_PATIENCE_MS = 20_000;

/** Stops its processes and its subagents, and waits until each supervisor has written down how its run ended. */
export async function stopSession(context: Context, record: SessionRecord): Promise<void> {
  const { layout } = context;
  await changeState(layout, record.id, { type: "stop-requested" });
  // After Ctrl-Z the supervisor is paused along with its command, and could not write down the end.
  const supervisors = listRuns(layout, record.id).flatMap((run) =>
    run.child && isAlive(run.child) && isSupervised(layout, run) ? (processInfo(run.child.pid)?.parent ?? []) : [],
  );
  await runnerOf(record).stop(context, record.id);
  for (const pid of supervisors) signal(pid, "SIGCONT");
  const children = scanRecords(layout).records.filter(({ parentId }) => parentId === record.id);
  await Promise.all(children.map((child) => stopSession(context, child)));
  const deadline = Date.now() + SUPERVISOR_PATIENCE_MS;
  const untilDeadline = (): Pace => ({ everyMs: 25, limitMs: deadline - Date.now() });
  await poll(() => !listRuns(layout, record.id).some((run) => isSupervised(layout, run)), untilDeadline());
  // An owner that is making the checkout may yet start a process, such as `setup`.
  for await (const _ of ticks(untilDeadline())) {
    const state = readState(layout, record.id);
    if (state?.kind !== "running" || !state.isStopping) break;
    await runnerOf(record).stop(context, record.id);
  }
}
