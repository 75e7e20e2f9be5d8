// Gathers what `obstacleOf` needs to know. Nothing of it is stored, so what a session is said to wait for is never stale.

import { statfsSync } from "node:fs";
import { now } from "../../base/model/clock.ts";
import { type InQueue, isInQueue, type Lifecycle } from "../../base/model/lifecycle.ts";
import { isNearlyFull, type Obstacle, obstacleOf, type Standing } from "../../base/model/queue.ts";
import { isUnbuilt, type SessionRecord } from "../../base/model/record.ts";
import { handleOf, hasFailedCheck, hasPassedSince, type SessionCheck, STOP_WORDS } from "../../base/model/session.ts";
import { nearestExisting } from "../../base/system/files.ts";
import { readCheck } from "../store/checks.ts";
import { readHold } from "../store/holds.ts";
import type { Layout } from "../store/layout.ts";
import { stateOf } from "../store/lifecycle.ts";
import { recordInAnyCheckout } from "../store/records.ts";
import { liveRuns } from "../store/runs.ts";
import { readTrashEntry } from "../store/trash.ts";

const GOOD: Standing = { kind: "good" };

function standingAtRest(record: SessionRecord, state: Lifecycle, check: SessionCheck | null): Standing {
  const { id, provider, permission } = record;
  const stands = (kind: "asked" | "unchanged" | "bad", how: string): Standing => ({
    kind,
    id,
    why: `session ${handleOf(record)} ${how}`,
  });
  if (isInQueue(state)) return stands("bad", "did not finish (interrupted)");
  if (state.kind === "waiting") return stands("asked", "has asked a question");
  if (state.kind === "new" || state.isLanded) return GOOD;
  if (state.stopReason) return stands("bad", `did not finish (${STOP_WORDS[state.stopReason]})`);
  if (isUnbuilt(record)) return stands("bad", "did not start");
  if (hasFailedCheck(check)) return stands("bad", "failed its check");
  if (state.outcome !== "done" && !hasPassedSince(state.exitCode, check)) return stands("bad", "failed");
  // A command or a reviewer may be meant to change nothing. An agent that does so has most likely given up.
  const hasGivenUp = state.changedNothing && provider !== null && permission !== "readonly";
  return hasGivenUp ? stands("unchanged", "changed nothing") : GOOD;
}

/** How a session stands, for those that come `--after` it. */
export function standingOf(layout: Layout, id: string): Standing {
  const record = recordInAnyCheckout(layout, id);
  if (record) {
    const state = stateOf(layout, record);
    if ((isInQueue(state) && state.owner !== null) || liveRuns(layout, id).length > 0)
      return { kind: "pending", id, why: `session ${handleOf(record)}` };
    return standingAtRest(record, state, readCheck(layout, id));
  }
  const trashed = readTrashEntry(layout, id);
  if (trashed) {
    const { lifecycle } = trashed.record;
    const { reason } = trashed.removal;
    if (reason === "integrated" || (lifecycle.kind === "ended" && lifecycle.isLanded)) return GOOD;
    if (reason === "unchanged") return standingAtRest(trashed.record, lifecycle, null);
  }
  return { kind: "bad", id, why: `session ${trashed ? handleOf(trashed.record) : id} was deleted` };
}

function isDiskLow(path: string): boolean {
  const { bavail, blocks, bsize } = statfsSync(nearestExisting(path));
  return isNearlyFull(bavail * bsize, blocks * bsize);
}

function askedOnce<Key, Value>(ask: (key: Key) => Value): (key: Key) => Value {
  const answers = new Map<Key, Value>();
  return (key) => (answers.has(key) ? answers : answers.set(key, ask(key))).get(key) as Value;
}

export type ObstacleFinder = (record: SessionRecord, state: InQueue) => Obstacle | null;

/** For one look at any number of sessions. */
export function obstacleFinder(layout: Layout): ObstacleFinder {
  const holdOf = askedOnce((provider: string | null) => readHold(layout, provider));
  const standing = askedOnce((id: string) => standingOf(layout, id));
  const isLow = askedOnce(isDiskLow);
  return ({ provider, path }, state) =>
    obstacleOf(state, {
      now: now(),
      hold: holdOf(provider),
      isDiskLow: isLow(layout.home) || isLow(nearestExisting(path)),
      standingOf: standing,
    });
}

/** Why a session in the queue cannot start until the developer acts, on it or on one that it follows. Else null. */
export function standstillFinder(layout: Layout): (id: string) => Obstacle | null {
  const find = obstacleFinder(layout);
  const standstillOf: (id: string) => Obstacle | null = askedOnce((id: string) => {
    const record = recordInAnyCheckout(layout, id);
    const state = record && stateOf(layout, record);
    if (!record || (state?.kind !== "queued" && state?.kind !== "paused")) return null;
    const obstacle = find(record, state);
    if (obstacle?.kind === "pending") return state.task.after.map(standstillOf).find(Boolean) ?? null;
    return obstacle && ["asked", "unchanged", "login", "failures"].includes(obstacle.kind) ? obstacle : null;
  });
  return standstillOf;
}
