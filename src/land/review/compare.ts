import { pathChangesBetween } from "../../base/git/diff.ts";
import { fromRaw } from "../../base/git/run.ts";
import { now } from "../../base/model/clock.ts";
import type { Attempt, Comparison } from "../../base/model/comparison.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionEvent } from "../../base/model/event.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { Context } from "../../core/context/context.ts";
import { findSessions } from "../../core/context/lookup.ts";
import { readEvents } from "../../core/store/events.ts";
import { offerOf } from "../../session/changes/offer.ts";
import { requireTarget } from "../../session/changes/target.ts";
import { lookAt } from "../../session/worktree/inspect.ts";
import { describeSession, hasWorktree, totalUsage } from "./list.ts";

/** From each start to its exit. */
function timeWorked(events: SessionEvent[], isWorking: boolean): number {
  let total = 0;
  let since: number | null = null;
  for (const { type, time } of events) {
    const moment = Date.parse(time);
    if (since !== null && type !== "started") total += moment - since;
    if (type === "started" || since !== null) since = type === "exited" ? null : moment;
  }
  return isWorking && since !== null ? total + now() - since : total;
}

async function attemptOf(context: Context, record: SessionRecord): Promise<Attempt> {
  const session = await describeSession(context, record);
  const { events } = readEvents(context.layout, record.id);
  return { ...session, usage: totalUsage(events), durationMs: timeWorked(events, session.state === "working") };
}

/** What each file that the session changed has become. Work that has been integrated counts too. */
async function versionsIn(context: Context, record: SessionRecord): Promise<[path: string, version: string][]> {
  if (!hasWorktree(record)) return [];
  const inspection = await lookAt(context, record);
  const { base, from } = await offerOf(context, inspection, await requireTarget(context), { again: true });
  const changes = await pathChangesBetween(base, from, inspection.snapshot.tree);
  return changes.map(({ path, newMode, newId }) => [fromRaw(path), `${newMode} ${newId}`]);
}

export async function compareSessions(context: Context, handles: string[]): Promise<Comparison> {
  const records = findSessions(context, handles);
  if (records.length === 0)
    throw new HarnessError("usage", "Name the sessions to compare.", [hint("See them", ["gz-ia", "list"])]);
  const sessions: Attempt[] = [];
  const byPath = new Map<string, Map<string, string[]>>();
  for (const record of records) {
    sessions.push(await attemptOf(context, record));
    for (const [path, version] of await versionsIn(context, record)) {
      const versions = byPath.get(path) ?? new Map<string, string[]>();
      byPath.set(path, versions.set(version, [...(versions.get(version) ?? []), record.id]));
    }
  }
  const all = [...byPath.keys()].sort().map((path) => ({ path, versions: [...(byPath.get(path)?.values() ?? [])] }));
  const isSame = ({ versions }: (typeof all)[number]): boolean => versions[0]?.length === records.length;
  return { sessions, files: all.filter((file) => !isSame(file)), same: all.filter(isSame).map(({ path }) => path) };
}
