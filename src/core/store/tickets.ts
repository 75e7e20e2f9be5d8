import { join } from "node:path";
import * as v from "valibot";
import { listFolder, randomId, removeTree, writeJson } from "../../base/system/files.ts";
import { acquireLock, isLocked, withLock } from "../../base/system/lock.ts";
import { type Layout, lockFile } from "./layout.ts";
import { readStateFile } from "./state-file.ts";

/** Times are in ms since the epoch. */
const ticketSchema = v.object({
  id: v.string(),
  /**
   * `called` has been given a slot, `taken` is being made ready by its supervisor, and `started` has had a process.
   * All three fill a slot.
   */
  phase: v.picklist(["waiting", "called", "taken", "started"]),
  /** Names the lock of the process that looks after it. */
  keeper: v.pipe(v.string(), v.regex(/^[0-9a-f]+$/)),
  /** Its place in the line. */
  since: v.number(),
  provider: v.nullable(v.string()),
  /** A subagent works in its parent's slot. */
  isSubagent: v.boolean(),
  jobs: v.nullable(v.number()),
  after: v.nullable(v.string()),
  /** Set while it is paused. */
  resumeAt: v.nullable(v.number()),
  obstacle: v.picklist(["slot", "after", "limit", "login", "disk"]),
});

/** A session's place in the queue, from when its job is handed in until that has ended. Change one under the queue's lock. */
export type Ticket = v.InferOutput<typeof ticketSchema>;
export type Obstacle = Ticket["obstacle"];

export const queueFolder = (layout: Layout): string => join(layout.home, "queue");
const ticketFile = (layout: Layout, id: string): string => join(queueFolder(layout), `${id}.json`);
const keeperFile = (layout: Layout, key: string): string => lockFile(layout, `keeper-${key}`);

/** Only the records' lock may be taken inside it. */
export function withQueueLock<T>(layout: Layout, work: () => Promise<T> | T): Promise<T> {
  return withLock(lockFile(layout, "queue"), work);
}

export const readTicket = (layout: Layout, id: string): Ticket | null =>
  readStateFile(ticketFile(layout, id), ticketSchema);
export const saveTicket = (layout: Layout, ticket: Ticket): void => writeJson(ticketFile(layout, ticket.id), ticket);
export const removeTicket = (layout: Layout, id: string): void => removeTree(ticketFile(layout, id));

/** False once its keeper has been killed, or the machine restarted. Nothing then moves it but `resume`. */
export const isKept = (layout: Layout, { keeper }: Pick<Ticket, "keeper">): boolean =>
  isLocked(keeperFile(layout, keeper));

export function keptTickets(layout: Layout): Ticket[] {
  const tickets = listFolder(queueFolder(layout))
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => readTicket(layout, name.slice(0, -".json".length)) ?? []);
  const alive = [...new Set(tickets.map(({ keeper }) => keeper))].filter((keeper) => isKept(layout, { keeper }));
  return tickets.filter(({ keeper }) => alive.includes(keeper));
}

/** This process can keep tickets under the key for as long as `work` takes. */
export async function asKeeper<T>(layout: Layout, work: (key: string) => Promise<T>): Promise<T> {
  const key = randomId() + randomId();
  const lock = await acquireLock(keeperFile(layout, key));
  try {
    return await work(key);
  } finally {
    removeTree(keeperFile(layout, key));
    lock.release();
  }
}
