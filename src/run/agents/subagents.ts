import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { plural } from "../../base/model/text.ts";
import { acquireLock, isLocked } from "../../base/system/lock.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { appendEvent } from "../../core/store/events.ts";
import { claimFile, lockFile } from "../../core/store/layout.ts";
import { findRecord, readRecord, scanRecords } from "../../core/store/records.ts";
import { liveRuns } from "../../core/store/runs.ts";
import { withNewSession } from "../../session/manage/create/create.ts";
import type { SessionRequest } from "../../session/manage/create/plan.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { inspect, isAtStart, lookAt } from "../../session/worktree/inspect.ts";
import { saveWork } from "../../session/worktree/save-work.ts";

const LIMITS = { depth: 2, atOnce: 8, inAll: 32 };

/** A session and those above it, nearest first. */
export function lineageOf(context: Context, record: SessionRecord | null | undefined): SessionRecord[] {
  if (!record) return [];
  const parent = record.parentId === null ? null : findRecord(context.layout, record.parentId)?.record;
  return [record, ...lineageOf(context, parent)];
}

/** These ids, and then those of their subagents among `records`, at any depth. */
export function familyOf(records: SessionRecord[], ids: string[]): Set<string> {
  const family = new Set(ids);
  for (const member of family) for (const { id, parentId } of records) if (parentId === member) family.add(id);
  return family;
}

export function childrenOf({ layout }: Context, id: string): SessionRecord[] {
  return scanRecords(layout).records.filter(({ parentId }) => parentId === id);
}

const isBusy = ({ layout }: Context, id: string): boolean =>
  isLocked(claimFile(layout, id)) || liveRuns(layout, id).length > 0;

export function warnOfRunningChildren(context: Context, parent: SessionRecord): void {
  const running = childrenOf(context, parent.id).filter(({ id }) => isBusy(context, id));
  if (running.length === 0) return;
  warnOf(context, {
    message: `The agent has left ${plural(running.length, "subagent")} running.`,
    hints: [
      hint("Wait", ["gz-ia", "wait", ...running.map(handleOf)]),
      hint("Or stop them all", ["gz-ia", "kill", handleOf(parent)]),
    ],
  });
}

function requireRoomForChild(context: Context, parent: SessionRecord): void {
  const refuse = (limit: string, hint: string) =>
    new HarnessError("refused", `No subagent was started: ${limit}.`, [hint]);
  if (lineageOf(context, parent).length > LIMITS.depth) {
    throw refuse(`subagents nest only ${LIMITS.depth} deep`, "Do this part of the task yourself.");
  }
  const children = childrenOf(context, parent.id);
  if (children.length >= LIMITS.inAll)
    throw refuse(`a session may start ${LIMITS.inAll} in all`, "Do the rest yourself.");
  const busy = children.filter(({ id }) => isBusy(context, id));
  if (busy.length >= LIMITS.atOnce)
    throw refuse(`${LIMITS.atOnce} are already running`, "Wait for one to end: agent_wait");
}

/** Like `withNewSession`, within the limits on subagents when there is a parent. */
export async function withAgentSession<T>(
  context: Context,
  request: SessionRequest & { parent: SessionRecord | null },
  use: (record: SessionRecord) => Promise<T>,
): Promise<T> {
  const { parent } = request;
  if (parent === null) return withNewSession(context, request, use);
  // Held until the child is on record, so that calls made at the same moment count each other.
  const counting = [await acquireLock(lockFile(context.layout, "subagents"))];
  const release = () => counting.pop()?.release();
  try {
    requireRoomForChild(context, parent);
    return await withNewSession(context, request, (record) => {
      release();
      appendEvent(context.layout, parent.id, { type: "subagent", id: record.id, description: record.task ?? "" });
      return use(record);
    });
  } finally {
    release();
  }
}

/** Puts what an agent left uncommitted on its branch, where a parent can merge it. Large files wait until they land. */
export async function commitLeftovers(context: Context, id: string): Promise<void> {
  if (!readRecord(context.layout, id).isWorktree) return;
  await changeWorktree(context, id, async (record) => {
    const inspection = await lookAt(context, record);
    if (isAtStart(inspection) || inspection.unfinished !== null) return;
    // A parent receives nothing but the branch.
    const needsAll = record.parentId !== null && inspection.snapshot.standIns.length > 0;
    await saveWork(context, needsAll ? await inspect(context, record) : inspection);
  });
}
