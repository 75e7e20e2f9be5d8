import { availableParallelism } from "node:os";
import pMap from "p-map";
import { treeOf } from "../../base/git/commits.ts";
import { type Head, readHead } from "../../base/git/refs.ts";
import { toHarnessError } from "../../base/model/error.ts";
import type { SessionEvent } from "../../base/model/event.ts";
import { withNeeds } from "../../base/model/needs.ts";
import { hasWorktree, isUnbuilt, type SessionRecord } from "../../base/model/record.ts";
import {
  type ChangeSummary,
  type DeletedSession,
  handleOf,
  isActive,
  type Session,
  type Usage,
} from "../../base/model/session.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { toDeletedSession, toSession } from "../../core/context/describe.ts";
import { findSession } from "../../core/context/lookup.ts";
import { noteSnapshot, readCheck } from "../../core/store/checks.ts";
import { damagedFiles } from "../../core/store/damage.ts";
import { readEvents } from "../../core/store/events.ts";
import { lastPush } from "../../core/store/publication.ts";
import { findRecord, scanRecords } from "../../core/store/records.ts";
import { scanTrash } from "../../core/store/trash.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { summarize } from "../../session/changes/summary.ts";

async function caughtUp(context: Context, record: SessionRecord): Promise<SessionRecord> {
  await runnerOf(record).catchUp(context, record);
  return findRecord(context.layout, record.id)?.record ?? record;
}

/** The sessions that it follows, at any depth, whose work has yet to land. Oldest first. */
function unlandedBefore(context: Context, record: SessionRecord, found = new Map<string, string>()): string[] {
  for (const id of record.follows.filter((one) => !found.has(one))) {
    const before = findRecord(context.layout, id)?.record;
    if (!before || (before.lifecycle.kind === "ended" && before.lifecycle.isLanded)) continue;
    unlandedBefore(context, before, found);
    if (hasWorktree(before)) found.set(id, handleOf(before));
  }
  return [...found.values()];
}

/** `get` refuses a follower until the sessions before it have landed, which is no fault of its work. */
function inLine(
  context: Context,
  record: SessionRecord,
  change: ChangeSummary,
): Pick<Session, "landsAfter"> & { change: ChangeSummary } {
  const landsAfter = change.lacksAncestors ? unlandedBefore(context, record) : [];
  if (landsAfter.length === 0) return { change };
  return {
    landsAfter,
    change: { ...change, refusal: undefined, merge: change.conflicts.length > 0 ? "conflicts" : "clean" },
  };
}

async function withChange(context: Context, known: SessionRecord, target: Head | null): Promise<Session> {
  const record = runnerOf(known).hasMirror && hasWorktree(known) && target ? await caughtUp(context, known) : known;
  const session = toSession(context.layout, record);
  const [damaged] = damagedFiles(context.layout, record.id);
  if (damaged) return withNeeds({ ...session, problem: `Its file ${damaged} is damaged. Mend it: gz-ia doctor --fix` });
  if (!hasWorktree(record) || target === null) return session;
  try {
    const { change, snapshot } = await summarize(context, record, target);
    const work = inLine(context, record, change);
    const push = lastPush(context.layout, record.id);
    if (session.check || push) {
      noteSnapshot(context.layout, record.id, snapshot);
      session.check = readCheck(context.layout, record.id);
      const tree = push && (await treeOf(requireRepository(context), push.source).catch(() => null));
      if (push) session.pushed = { remote: push.remote, branch: push.branch, isCurrent: tree === snapshot };
    }
    if (isActive(session) || session.state === "waiting") return { ...session, ...work };
    const unintegrated = session.state === "integrated" ? "done" : session.state;
    return withNeeds({ ...session, ...work, state: work.change.merge === "integrated" ? "integrated" : unintegrated });
  } catch (error) {
    const { code, message, hints } = toHarnessError(error);
    const lost = code === "not-a-worktree" && { isWorktreeLost: true as const };
    return withNeeds({ ...session, ...lost, problem: [message, ...hints].join(" ") });
  }
}

export async function describeSession(context: Context, record: SessionRecord): Promise<Session> {
  return withChange(context, record, context.repository && (await readHead(context.repository)));
}

export async function listSessions(context: Context, changes: boolean): Promise<Session[]> {
  const { records, problems } = scanRecords(context.layout);
  for (const problem of problems.values()) warnOf(context, problem);
  const listed = records.filter((record) => !isUnbuilt(record) || record.lifecycle.kind !== "new");
  const target = changes && listed.length > 0 && context.repository ? await readHead(context.repository) : null;
  return pMap(listed, (record) => withChange(context, record, target), { concurrency: availableParallelism() + 1 });
}

export async function showSession(context: Context, handle: string): Promise<Session> {
  const record = findSession(context, handle);
  return {
    ...(await describeSession(context, record)),
    usage: totalUsage(readEvents(context.layout, record.id).events),
  };
}

export function listDeleted(context: Context): DeletedSession[] {
  return scanTrash(context.layout, (problem) => warnOf(context, problem)).map((entry) =>
    toDeletedSession(context.layout, entry),
  );
}

export function totalUsage(events: SessionEvent[]): Usage {
  const usage: Usage = { toolCalls: 0, refusals: 0, inputTokens: 0, outputTokens: 0, costUsd: 0 };
  for (const event of events) {
    if (event.type === "tool") usage.toolCalls++;
    if (event.type === "refused") usage.refusals++;
    if (event.type !== "usage") continue;
    for (const total of ["inputTokens", "outputTokens", "costUsd"] as const) usage[total] += event[total];
  }
  return usage;
}
