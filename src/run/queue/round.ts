// There is no daemon. Every owner judges the whole queue by the same function, and acts on its own sessions alone,
// since only it has the environment that they were handed in with.

import { watch } from "node:fs";
import { now } from "../../base/model/clock.ts";
import { orNull } from "../../base/model/error.ts";
import { exists } from "../../base/system/files.ts";
import { pause } from "../../base/system/poll.ts";
import type { Context } from "../../core/context/context.ts";
import { obstacleFinder } from "../../core/context/obstacles.ts";
import { appendEvent } from "../../core/store/events.ts";
import { readHold, saveHold } from "../../core/store/holds.ts";
import type { Layout } from "../../core/store/layout.ts";
import { type QueueEntry, queueFolder, readQueue, saveAfter } from "../../core/store/lifecycle.ts";
import { linksFolder } from "../../core/store/links.ts";
import { withRecordsLock } from "../../core/store/records.ts";
import { announceEnd } from "../supervisor/notify.ts";
import { type Move, nextMoves } from "./next.ts";

/** For what changes no state: the time, the disk, and a process that was killed. */
const POLL_MS = 1000;

interface Round {
  /** The owner's sessions, as they were before the moves. */
  own: Map<string, QueueEntry>;
  moves: Move[];
}

function judge(layout: Layout, owner: string): Round {
  const queue = readQueue(layout);
  const own = new Map(queue.filter(({ state }) => state.owner === owner).map((entry) => [entry.record.id, entry]));
  const find = obstacleFinder(layout);
  const providers = [...new Set(queue.map(({ record }) => record.provider))];
  const waking = providers.filter((provider) => "until" in (readHold(layout, provider) ?? {}));
  const candidates = queue.map(({ record, state }) => ({
    id: record.id,
    state,
    isSubagent: record.parentId !== null,
    obstacle: state.kind === "running" ? null : find(record, state),
    waking: waking.includes(record.provider) ? record.provider : null,
  }));
  return { own, moves: nextMoves(candidates).filter(({ id }) => own.has(id)) };
}

function makeMove(layout: Layout, { record }: QueueEntry, move: Move): void {
  const { id, provider } = record;
  if (move.do === "give-up") {
    saveAfter(layout, record, { type: "gave-up", why: move.why });
    appendEvent(layout, id, { type: "warning", message: `It did not start, because ${move.why}.`, hints: [] });
    return;
  }
  saveAfter(layout, record, { type: "given-a-slot" });
  const hold = readHold(layout, provider);
  if (provider !== null && hold && "until" in hold) saveHold(layout, provider, { ...hold, wokeAt: now() });
}

async function playRound(context: Context, owner: string): Promise<Round> {
  const { layout } = context;
  // A job on a runner keeps its slot, and must be seen to end, even if its supervisor here has been killed.
  if (exists(linksFolder(layout))) await context.services.recoverRuns(context);
  // Most rounds find nothing to do, and need not keep others from the lock.
  const glance = judge(layout, owner);
  if (glance.moves.length === 0) return glance;
  const round = await withRecordsLock(layout, () => {
    const { own, moves } = judge(layout, owner);
    for (const move of moves) makeMove(layout, own.get(move.id) as QueueEntry, move);
    return { own, moves };
  });
  for (const { id, do: what } of round.moves) if (what === "give-up") await announceEnd(context, id);
  return round;
}

/** Gives the ids that each round has given a slot, until the owner has no session left or the caller has seen enough. */
export async function* rounds(context: Context, owner: string): AsyncGenerator<string[]> {
  let change = new AbortController();
  // The user's share of watches may be used up, and polling is only slower.
  const watcher = orNull(() => watch(queueFolder(context.layout), () => change.abort()).on("error", () => {}));
  try {
    for (;;) {
      change = new AbortController();
      const { own, moves } = await playRound(context, owner);
      yield moves.flatMap((move) => (move.do === "start" ? move.id : []));
      if (own.size === 0) return;
      await pause(POLL_MS, change.signal);
      // The folder changes a moment before the record does.
      await pause(20);
    }
  } finally {
    watcher?.close();
  }
}
