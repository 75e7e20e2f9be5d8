import { mergeFrom } from "../../base/git/apply-change.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { now } from "../../base/model/clock.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionEvent } from "../../base/model/event.ts";
import { hasWorktree, type SessionRecord } from "../../base/model/record.ts";
import type { Attempt, Comparison } from "../../base/model/review.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { findSessions } from "../../core/context/lookup.ts";
import { readEvents } from "../../core/store/events.ts";
import { offerOf } from "../../session/changes/offer.ts";
import { requireTarget } from "../../session/changes/target.ts";
import { lookAt } from "../../session/worktree/inspect.ts";
import { describeSession, totalUsage } from "./list.ts";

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

async function attemptOf(context: Context, record: SessionRecord): Promise<Omit<Attempt, "tree">> {
  const session = await describeSession(context, record);
  const { events } = readEvents(context.layout, record.id);
  return { ...session, usage: totalUsage(events), durationMs: timeWorked(events, session.state === "working") };
}

/** A session's whole work, as two trees or commits. Work that has been integrated counts too. */
interface Work {
  from: string;
  tree: string;
}

async function workOf(context: Context, record: SessionRecord): Promise<Work | null> {
  if (!hasWorktree(record)) return null;
  const inspection = await lookAt(context, record);
  const { from } = await offerOf(context, inspection, await requireTarget(context), { again: true });
  return { from, tree: inspection.snapshot.tree };
}

/** Moves all the work onto the start of one, so that the developer's commits between the starts are nobody's change. */
async function onOneStart(base: Checkout, works: (Work | null)[]): Promise<(Work | null)[] | null> {
  for (const start of new Set(works.flatMap((work) => work?.from ?? []))) {
    const move = async ({ from, tree }: Work): Promise<Work | null> => {
      const merged = from === start ? { tree, clean: true } : await mergeFrom(base, from, start, tree);
      return merged.clean ? { from: start, tree: merged.tree } : null;
    };
    const moved = await Promise.all(works.map((work) => work && move(work)));
    if (moved.every((work, index) => work !== null || works[index] === null)) return moved;
  }
  return null;
}

/** What each file that the work changes has become. */
async function versionsIn(base: Checkout, { from, tree }: Work): Promise<[path: string, version: string][]> {
  const changes = await pathChangesBetween(base, from, tree);
  return changes.map(({ path, newMode, newId }) => [fromRaw(path), `${newMode} ${newId}`]);
}

export async function compareSessions(context: Context, handles: string[]): Promise<Comparison> {
  const records = findSessions(context, handles);
  if (records.length === 0)
    throw new HarnessError("usage", "Name the sessions to compare.", [hint("See them", ["gz-ia", "list"])]);
  const sessions: Attempt[] = [];
  const byPath = new Map<string, Map<string, string[]>>();
  const works: (Work | null)[] = [];
  for (const record of records) works.push(await workOf(context, record));
  const moved = context.repository && (await onOneStart(context.repository, works));
  for (const [index, record] of records.entries()) {
    const work = (moved ?? works)[index];
    sessions.push({ ...(await attemptOf(context, record)), tree: moved?.[index]?.tree ?? null });
    for (const [path, version] of work ? await versionsIn(requireRepository(context), work) : []) {
      const versions = byPath.get(path) ?? new Map<string, string[]>();
      byPath.set(path, versions.set(version, [...(versions.get(version) ?? []), record.id]));
    }
  }
  const all = [...byPath.keys()].sort().map((path) => ({ path, versions: [...(byPath.get(path)?.values() ?? [])] }));
  const isSame = ({ versions }: (typeof all)[number]): boolean => versions[0]?.length === records.length;
  return { sessions, files: all.filter((file) => !isSame(file)), same: all.filter(isSame).map(({ path }) => path) };
}
