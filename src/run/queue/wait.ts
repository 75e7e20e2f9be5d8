import { HarnessError, hint } from "../../base/model/error.ts";
import type { Session } from "../../base/model/session.ts";
import type { WaitOptions } from "../../base/model/start.ts";
import { plural } from "../../base/model/text.ts";
import { ticks } from "../../base/system/poll.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { obstacleFinder } from "../../core/context/obstacles.ts";
import { underWayFinder } from "../../core/context/public-state.ts";
import { type QueueEntry, readQueue } from "../../core/store/lifecycle.ts";
import { belongsHere, scanRecords } from "../../core/store/records.ts";
import { readTrainDue } from "../../core/store/train.ts";
import { listSessions } from "../../land/review/list.ts";
import { isQueueEmpty, startDueTrain } from "../supervisor/notify.ts";

const POLL_MS = 150;

/** Blocks until nothing more will happen without the developer, and gives every session. */
export async function waitForAll(context: Context, options: Omit<WaitOptions, "any">): Promise<Session[]> {
  const { layout } = context;
  // A session would wait for itself.
  requireHuman(context, "wait --all");
  let queue: QueueEntry[] = [];
  let hasWarned = false;
  // A long queue takes longer to read, and is far from its end.
  const everyMs = (): number => POLL_MS + 2 * Math.min(queue.length, 400);
  const isAtRest = (): boolean => !scanRecords(layout).records.some(underWayFinder(layout));
  const isTrainAhead = (): boolean => readTrainDue(layout) !== null && isQueueEmpty(layout);
  for await (const _ of ticks({ everyMs, limitMs: options.timeoutMs, signal: options.signal })) {
    await context.services.recoverRuns(context);
    queue = readQueue(layout).filter(({ record }) => belongsHere(layout, record));
    // Whoever was to build the train may have been killed.
    if (isTrainAhead()) await startDueTrain(context);
    else if (!queue.map(({ record }) => record).some(underWayFinder(layout)) && isAtRest()) {
      const sessions = await listSessions(context, true);
      if (isAtRest() && !isTrainAhead()) return requireNoneHeld(sessions);
    }
    const find = obstacleFinder(layout);
    if (
      hasWarned ||
      !queue.some(({ record, state }) => state.kind !== "running" && find(record, state)?.kind === "disk")
    )
      continue;
    warnOf(context, { message: "The queue waits for space: the disk is nearly full" });
    hasWarned = true;
  }
  throw new HarnessError("timeout", "Timed out, with sessions still queued, paused or working.", [
    hint("Go on waiting", ["gz-ia", "wait", "--all"]),
  ]);
}

/** A script must not take a queue that stands still for one that is done. */
function requireNoneHeld(sessions: Session[]): Session[] {
  const left = sessions.filter(({ state }) => state === "queued" || state === "paused");
  const held = left.find(({ heldBy }) => heldBy === "login" || heldBy === "failures");
  if (!held && !left.some(({ stopReason }) => stopReason === "interrupted")) return sessions;
  const how = `The queue ${held ? "is held" : "was interrupted"}, with ${plural(left.length, "session")} still in it.`;
  throw new HarnessError("failed", held ? `${how} ${held.needs?.text}` : how, [
    hint("Go on", ["gz-ia", "resume", "--all"]),
  ]);
}
