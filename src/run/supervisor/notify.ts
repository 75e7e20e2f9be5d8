import { join } from "node:path";
import { HarnessError, toHarnessError } from "../../base/model/error.ts";
import { exists, randomId, removeTree, writeAtomically } from "../../base/system/files.ts";
import { isLocked } from "../../base/system/lock.ts";
import { processInfo } from "../../base/system/process-table.ts";
import { ended, start } from "../../base/system/spawn.ts";
import { stopFamily } from "../../base/system/stop.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import { type Context, warnInSession } from "../../core/context/context.ts";
import { standstillFinder } from "../../core/context/obstacles.ts";
import type { Layout } from "../../core/store/layout.ts";
import { queueFolder, readQueue, readState } from "../../core/store/lifecycle.ts";
import { findRecord, withRecordsLock } from "../../core/store/records.ts";
import { readTrainDue, repairLock } from "../../core/store/train.ts";
import { startWorker } from "./background.ts";

const TIME_LIMIT_MS = 30_000;

/** There from when a job is handed in until `queue-empty` has been sent, so that it is sent once. */
const busyMark = (layout: Layout): string => join(queueFolder(layout), "busy");

export function markBusy(layout: Layout): void {
  if (!exists(busyMark(layout))) writeAtomically(busyMark(layout), "");
}

async function runCommand({ layout, env }: Context, command: string, event: object): Promise<void> {
  const value = randomId();
  const launch = { argv: ["/bin/sh", "-c", command], cwd: layout.base, env: { ...env, GZ_IA_OPERATION: value } };
  const child = start(launch, ["pipe", "ignore", "ignore"]);
  // On macOS the shell's variables are hidden, so it is named too.
  const shell = child.pid === undefined ? undefined : processInfo(child.pid);
  const family = { variable: "GZ_IA_OPERATION", value, roots: shell ? [shell] : [] };
  child.stdin?.on("error", () => {}).end(`${JSON.stringify(event)}\n`);
  const timer = setTimeout(() => stopFamily(family).catch(() => child.kill("SIGKILL")), TIME_LIMIT_MS);
  const { status } = await ended(child).finally(() => clearTimeout(timer));
  if (status !== 0) throw new HarnessError("failed", `it ended with status ${status}.`);
}

/** Runs the config's `notify`. Its failure is a warning and no more. A subagent's news is for its parent. */
export async function notifyDeveloper(
  context: Context,
  type: "needs-input" | "paused" | "ended" | "queue-empty",
  id: string,
): Promise<void> {
  const { layout } = context;
  try {
    const config = await loadConfig(layout, context.env);
    if (config.values.notify === null) return;
    const record = findRecord(layout, id)?.record;
    if (type !== "queue-empty" && (!record || record.parentId !== null)) return;
    requireTrust(config, "notify");
    const { describeSession } = await import("../../land/review/list.ts");
    await runCommand(context, config.values.notify, {
      type,
      session: record ? await describeSession(context, record) : null,
    });
  } catch (error) {
    const { message, advice } = toHarnessError(error);
    warnInSession(context, id, { message: `The notify command was not told "${type}": ${message}`, hints: advice });
  }
}

/** What only waits for the developer to deal with another session does not count. */
export function isQueueEmpty(layout: Layout): boolean {
  const standstillOf = standstillFinder(layout);
  return readQueue(layout).every(({ record, state }) =>
    state.kind === "running"
      ? state.activity === "needs-input"
      : ["asked", "unchanged"].includes(standstillOf(record.id)?.kind ?? ""),
  );
}

/** Call once the session has left the queue. */
export async function announceEnd(context: Context, id: string): Promise<void> {
  const { layout } = context;
  await notifyDeveloper(context, readState(layout, id)?.kind === "waiting" ? "needs-input" : "ended", id);
  if (readTrainDue(layout) === null) await announceQueueEmpty(context, id);
  else if (isQueueEmpty(layout)) await startDueTrain(context);
}

export async function startDueTrain(context: Context): Promise<void> {
  if (!isLocked(repairLock(context.layout))) await startWorker(context, { kind: "train" });
}

export async function announceQueueEmpty(context: Context, id: string): Promise<void> {
  const { layout } = context;
  if (!exists(busyMark(layout)) || !isQueueEmpty(layout)) return;
  const isLast = await withRecordsLock(layout, () => {
    if (!exists(busyMark(layout)) || !isQueueEmpty(layout)) return false;
    removeTree(busyMark(layout));
    return true;
  });
  if (isLast) await notifyDeveloper(context, "queue-empty", id);
}
