// Reads and writes the state of a session. `transition` decides, and nothing else changes a record's `lifecycle`.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { timestamp } from "../../base/model/clock.ts";
import {
  type InQueue,
  isInQueue,
  type Lifecycle,
  type LifecycleEvent,
  ownerOf,
  transition,
} from "../../base/model/lifecycle.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { SESSION_ID } from "../../base/model/session.ts";
import { listFolder, makeFolder, removeTree } from "../../base/system/files.ts";
import type { Layout } from "./layout.ts";
import { listedLink } from "./links.ts";
import { isOwnerAlive } from "./owners.ts";
import { findRecord, recordInAnyCheckout, withRecordsLock, writeRecord } from "./records.ts";
import { liveRuns } from "./runs.ts";

/** Has an empty file for each session in the queue, so that the queue is read and watched without every record. */
export const queueFolder = (layout: Layout): string => join(layout.home, "queue");

/** An agent goes on when its supervisor is killed, and so does a job on a runner. */
function outlivesOwner(layout: Layout, { id, runner }: SessionRecord): boolean {
  const link = runner && listedLink(layout, id);
  return Boolean(link?.run && !link.leaving) || liveRuns(layout, id).some(({ main }) => main);
}

/** The stored state. If its owner has been killed, the state after `owner-lost`, which that process could not write. */
export function stateOf(layout: Layout, record: SessionRecord): Lifecycle {
  const { lifecycle } = record;
  const owner = ownerOf(lifecycle);
  if (owner === null || isOwnerAlive(layout, owner)) return lifecycle;
  if (lifecycle.kind === "running" && outlivesOwner(layout, record)) return lifecycle;
  // The owner may have ended in good order since the record was read.
  const latest = recordInAnyCheckout(layout, record.id) ?? record;
  if (ownerOf(latest.lifecycle) !== owner) return stateOf(layout, latest);
  return transition(latest.lifecycle, { type: "owner-lost", owner });
}

/** Null for a session that has been deleted. */
export function readState(layout: Layout, id: string): Lifecycle | null {
  const record = findRecord(layout, id)?.record;
  return record ? stateOf(layout, record) : null;
}

/** Writes the record with its state after the event. Call under the records' lock, unless the record is a new one. */
export function saveAfter(layout: Layout, record: SessionRecord, event: LifecycleEvent): Lifecycle {
  const lifecycle = transition(stateOf(layout, record), event);
  if (JSON.stringify(lifecycle) === JSON.stringify(record.lifecycle)) return lifecycle;
  const entry = join(queueFolder(layout), record.id);
  const isOwned = ownerOf(lifecycle) !== null;
  if (isOwned) {
    makeFolder(queueFolder(layout));
    writeFileSync(entry, "");
  }
  writeRecord(layout, { ...record, lifecycle, updatedAt: timestamp() });
  if (!isOwned) removeTree(entry);
  return lifecycle;
}

/** Gives the new state, or null for a session that has been deleted. */
export function changeState(layout: Layout, id: string, event: LifecycleEvent): Promise<Lifecycle | null> {
  return withRecordsLock(layout, () => {
    const record = findRecord(layout, id)?.record;
    return record ? saveAfter(layout, record, event) : null;
  });
}

export interface QueueEntry {
  record: SessionRecord;
  state: InQueue;
}

/** The sessions that are running or will be started, in every checkout of the repository. */
export function readQueue(layout: Layout): QueueEntry[] {
  return listFolder(queueFolder(layout)).flatMap((id) => {
    const record = SESSION_ID.test(id) ? recordInAnyCheckout(layout, id) : null;
    const state = record && stateOf(layout, record);
    return record && state && isInQueue(state) && state.owner !== null ? { record, state } : [];
  });
}

/** Takes those that wait out of the queue in one step. One at a time, each slot that is freed would start the next. */
export function requestStopOf(layout: Layout, ids: string[]): Promise<void> {
  return withRecordsLock(layout, () => {
    for (const id of ids) {
      const record = findRecord(layout, id)?.record;
      if (record) saveAfter(layout, record, { type: "stop-requested" });
    }
  });
}
