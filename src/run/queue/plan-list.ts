// Which tasks of a list are to run tonight, given what has become of those that were handed in before.

import { realpathSync } from "node:fs";
import { dirname, relative } from "node:path";
import { resolveRevision, shortBranch } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import { HarnessError } from "../../base/model/error.ts";
import { isInQueue, taskOf } from "../../base/model/lifecycle.ts";
import { isUnbuilt, type SessionRecord } from "../../base/model/record.ts";
import { handleOf, isActive } from "../../base/model/session.ts";
import type { ListOptions, PassedOver, TaskPlan } from "../../base/model/task-list.ts";
import { headline } from "../../base/model/text.ts";
import { randomId } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { lookUpSession } from "../../core/context/lookup.ts";
import { standingOf } from "../../core/context/obstacles.ts";
import { readLog } from "../../core/store/history.ts";
import type { Layout } from "../../core/store/layout.ts";
import { stateOf } from "../../core/store/lifecycle.ts";
import { type HandedIn, readHandedIn } from "../../core/store/lists.ts";
import { scanRecords } from "../../core/store/records.ts";
import type { BaseEffect } from "../../core/store/step.ts";
import type { Item } from "../../core/tasks/item.ts";
import { claimName } from "../../core/tasks/order.ts";
import { readList } from "../../core/tasks/read.ts";
import { marksOf, recognise } from "../../core/tasks/recognise.ts";
import { deliveryOf } from "../../session/changes/delivered.ts";
import { findLanding } from "../../session/changes/landing.ts";

export interface DueTask {
  item: Item;
  /** The sessions that it follows, beside the other due tasks in `item.follows`. */
  after: SessionRecord[];
  handedIn: Omit<HandedIn, "session">;
  /** The sessions of this task that never started. The new one takes their place. */
  replaces: string[];
}

/** Why a task is not run again. */
interface Done {
  why: string;
  /** The session that has its work, unless the developer's branch does. */
  record?: SessionRecord;
}

const LANDED = "it has landed";

/** Whether a get is gone from its branch and from HEAD, as after `git reset`. A rebase or a squash keeps it. */
async function wasResetAway(base: Checkout, session: string, { ref, before, after }: BaseEffect): Promise<boolean> {
  if (!after.integration || after.commit === before.commit) return false;
  for (const name of [ref ?? "HEAD", "HEAD"]) {
    const tip = await resolveRevision(base, name);
    if (tip === null) return false;
    const landing = await findLanding(base, session, after.integration, tip);
    if (landing.kind === "landed" || (await deliveryOf(base, session, after.integration, tip, landing)).stands)
      return false;
  }
  return true;
}

async function sessionsResetAway({ layout, repository }: Context, sessions: Set<string>): Promise<Set<string>> {
  const lastGets = new Map<string, BaseEffect>();
  for (const { session, effect } of readLog(layout).steps)
    if (effect.type === "base" && sessions.has(session)) lastGets.set(session, effect);
  const lost = new Set<string>();
  // Git may have collected the commits of an old get. Nothing then speaks against the history.
  for (const [session, get] of lastGets)
    if (repository && (await wasResetAway(repository, session, get).catch(() => false))) lost.add(session);
  return lost;
}

/** What became of each session whose work was delivered, and not taken back. The history outlasts the trash. */
function deliveredSessions(layout: Layout, lost: Set<string>): Map<string, string> {
  const [landed, published] = [new Map<string, string>(), new Map<string, string>()];
  for (const { session, effect } of readLog(layout).steps) {
    if (effect.type === "base" && effect.before.integration) landed.delete(session);
    const isGet = effect.type === "base" && effect.after.integration !== undefined;
    const wasFoundMerged =
      effect.type === "session" && "reason" in effect.after && effect.after.reason === "integrated";
    if (effect.type === "push") published.set(session, "it has been published");
    else if (isGet && effect.notCheckedOut)
      landed.set(session, landed.get(session) ?? `${LANDED} on ${shortBranch(effect.ref)}`);
    else if (isGet || wasFoundMerged) landed.set(session, LANDED);
  }
  for (const session of lost) landed.delete(session);
  return new Map([...published, ...landed]);
}

function stillStands(layout: Layout, record: SessionRecord, wasReset: boolean): string | null {
  const session = toSession(layout, record);
  const handle = `session ${handleOf(record)}`;
  if (session.stopReason === "interrupted")
    return isUnbuilt(record) ? null : `${handle} was interrupted. Go on: gz-ia resume --all`;
  if (session.state === "waiting") return `${handle} waits for your answer`;
  if (isActive(session)) return `${handle} is ${session.state}`;
  if (wasReset && session.state === "integrated") return null;
  const isGood = standingOf(layout, record.id).kind === "good" && !record.worktreeRemoved;
  return isGood ? `${handle} has done it, and waits for your review` : null;
}

async function findDone(
  context: Context,
  earlier: Map<Item, HandedIn[]>,
  records: Map<string, SessionRecord>,
): Promise<Map<Item, Done>> {
  const { layout } = context;
  const ofOpenItems = [...earlier].flatMap(([item, entries]) => (item.closed ? [] : entries));
  const lost = await sessionsResetAway(context, new Set(ofOpenItems.map(({ session }) => session)));
  const delivered = deliveredSessions(layout, lost);
  const done = new Map<Item, Done>();
  for (const [item, entries] of earlier) {
    for (const { session } of item.closed ? [] : entries) {
      const record = records.get(session);
      const why = delivered.get(session) ?? (record && stillStands(layout, record, lost.has(session)));
      if (why) done.set(item, { why, record: why === LANDED ? undefined : record });
    }
  }
  // A task that is queued behind one which now runs again would wait for the old session for ever.
  for (let count = -1; count !== done.size; ) {
    count = done.size;
    for (const [item, { record }] of done) {
      if (!record || !isUnbuilt(record) || stateOf(layout, record).kind !== "queued") continue;
      const waitsFor = taskOf(record.lifecycle)?.after ?? [];
      const isLeftBehind = (other: Item): boolean =>
        !done.has(other) && (earlier.get(other) ?? []).some(({ session }) => waitsFor.includes(session));
      if (item.follows.some(isLeftBehind)) done.delete(item);
    }
  }
  return done;
}

function sessionsAfter(context: Context, item: Item, done: Map<Item, Done>, warnings: string[]): SessionRecord[] {
  const named = item.after.flatMap(({ name, origin, isLoose }) => {
    const record = lookUpSession(context, name);
    const message = `${origin}: there is no task or session "${headline(name, 100)}"`;
    if (!record && !isLoose)
      throw new HarnessError("usage", `${message}.`, [
        "Name another task of the list, or a session that gz-ia list shows. If it is not meant as an order, reword it.",
      ]);
    if (!record) warnings.push(`${message}, so the task does not wait for that.`);
    return record ?? [];
  });
  for (const other of item.follows) {
    const { why = LANDED, record } = done.get(other) ?? {};
    if (why !== LANDED && !record)
      warnings.push(`${item.origin}: it starts from your branch, which may lack the work of ${other.name} (${why}).`);
  }
  return [...named, ...item.follows.flatMap((other) => done.get(other)?.record ?? [])];
}

export async function planList(
  context: Context,
  path: string,
  options: ListOptions,
): Promise<{ due: DueTask[]; plan: TaskPlan }> {
  const { layout } = context;
  const { items, passedOver, context: notes, warnings } = readList(path, options.text);
  const fileOf = ({ file }: Item): string | null =>
    options.text === undefined ? relative(layout.base, realpathSync(file)) : null;
  const first = items[0] as Item;
  const list = first.file === path ? (fileOf(first) ?? path) : relative(layout.base, realpathSync(dirname(first.file)));
  const entries = readHandedIn(layout).filter((entry) => entry.list === list);
  const earlier = recognise(items, entries);
  const records = new Map(scanRecords(layout).records.map((record) => [record.id, record]));
  const done = options.again ? new Map<Item, Done>() : await findDone(context, earlier, records);

  // A phase that is done must not hide a task which has since been added to the one before it.
  for (const item of items.filter((one) => !done.has(one))) {
    const all = new Set(item.follows);
    for (const other of all) if (done.has(other)) for (const before of other.follows) all.add(before);
    item.follows = [...all];
  }

  const hasNeverStarted = (record: SessionRecord | undefined): boolean =>
    record !== undefined && isUnbuilt(record) && !(options.again && isInQueue(record.lifecycle));
  const due = items
    .filter((item) => item.closed === null && !done.has(item))
    .map((item): DueTask => {
      const own = earlier.get(item) ?? [];
      return {
        item,
        after: sessionsAfter(context, item, done, warnings),
        handedIn: { task: own[0]?.task ?? randomId(), list, file: fileOf(item), ...marksOf(item) },
        replaces: own.map(({ session }) => session).filter((id) => hasNeverStarted(records.get(id))),
      };
    });
  const replaced = new Set(due.flatMap(({ replaces }) => replaces));
  const staying = [...records.values()].filter(({ id, worktreeRemoved }) => !worktreeRemoved && !replaced.has(id));
  const taken = new Set(staying.flatMap(({ name }) => name ?? []));
  for (const { item } of due) {
    item.name = claimName(item.name, taken);
    item.follows = item.follows.filter((other) => !done.has(other));
  }

  const tasks = due.map(({ item: { origin, line, lastLine, title, name, prompt, follows }, after }) => {
    const names = [...after.map((record) => record.name ?? record.id), ...follows.map((other) => other.name)];
    return { name, title, origin, line, lastLine, follows: names, prompt };
  });
  const skipped = items.flatMap((item): PassedOver[] => {
    const { origin, line, lastLine, title } = item;
    const why = (item.closed ?? done.get(item))?.why;
    return why ? [{ title, origin, line, lastLine, why, isItem: true }] : [];
  });
  const given = notes.flatMap(({ part, tasks: readers }) => {
    const { length } = readers.filter((item) => item.closed === null && !done.has(item));
    if (length === 0) passedOver.push({ ...part, why: "no task that starts stands under it", isItem: false });
    return length > 0 ? { ...part, tasks: length } : [];
  });
  const inOrder = [...skipped, ...passedOver].sort((one, other) => one.line - other.line);
  return { due, plan: { tasks, passedOver: inOrder, context: given, warnings } };
}
