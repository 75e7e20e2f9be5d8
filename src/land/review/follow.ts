import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionEvent } from "../../base/model/event.ts";
import { ownerOf } from "../../base/model/lifecycle.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf, type Session } from "../../base/model/session.ts";
import type { WaitOptions } from "../../base/model/start.ts";
import { plural } from "../../base/model/text.ts";
import { poll, ticks } from "../../base/system/poll.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { findSession, findSessions } from "../../core/context/lookup.ts";
import { underWayFinder } from "../../core/context/public-state.ts";
import { readEvents } from "../../core/store/events.ts";
import { readState } from "../../core/store/lifecycle.ts";
import { readOutput } from "../../core/store/output.ts";
import { findRecord } from "../../core/store/records.ts";
import { liveRuns } from "../../core/store/runs.ts";
import { describeSession } from "./list.ts";

const POLL_MS = 150;

function isBusy({ layout }: Context, id: string): boolean {
  const state = readState(layout, id);
  return (state !== null && ownerOf(state) !== null) || liveRuns(layout, id).length > 0;
}

export async function* sessionEvents(context: Context, handle: string, follow: boolean): AsyncGenerator<SessionEvent> {
  const { id } = findSession(context, handle);
  let offset = 0;
  for await (const _ of ticks({ everyMs: POLL_MS })) {
    // Asked before reading, so that the last events of a run that is just ending are not missed.
    const moreToCome = follow && isBusy(context, id);
    const page = readEvents(context.layout, id, offset);
    offset = page.offset;
    yield* page.events;
    if (page.damaged > 0) {
      warnOf(context, {
        message: `Passed over ${plural(page.damaged, "damaged line")} in the events of ${id}.`,
      });
    }
    if (!moreToCome) return;
  }
}

export function sessionOutput(context: Context, handle: string, follow: boolean): AsyncGenerator<Uint8Array> {
  const { id } = findSession(context, handle);
  return readOutput(context.layout, id, () => follow && isBusy(context, id));
}

export async function waitForSessions(context: Context, handles: string[], options: WaitOptions): Promise<Session[]> {
  const { layout } = context;
  let records = findSessions(context, handles);
  let busy: SessionRecord[] = [];
  const haveEnded = async (): Promise<boolean> => {
    // A job on a runner may have lost its supervisor here meanwhile.
    if (records.some(({ runner }) => runner)) await context.services.recoverRuns(context);
    const isUnderWay = underWayFinder(layout);
    busy = records.filter(({ id }) => {
      const record = findRecord(layout, id)?.record;
      return record !== undefined && isUnderWay(record);
    });
    records = records.map((record) => findRecord(layout, record.id)?.record ?? record);
    return busy.length === 0 || (options.any === true && busy.length < records.length);
  };
  if (!(await poll(haveEnded, { everyMs: POLL_MS, limitMs: options.timeoutMs, signal: options.signal }))) {
    const names = busy.map(handleOf);
    throw new HarnessError("timeout", `Timed out, with ${names.join(" ")} still working.`, [
      hint("Go on waiting", ["gz-ia", "wait", ...names]),
    ]);
  }
  const ended = records.filter(({ id }) => !busy.some((other) => other.id === id));
  for (const record of ended) repeatWarnings(context, record);
  return Promise.all(ended.map((record) => describeSession(context, record)));
}

/** Nobody saw those of a background run. */
function repeatWarnings(context: Context, record: SessionRecord): void {
  const { events } = readEvents(context.layout, record.id);
  for (const event of events.slice(events.findLastIndex(({ type }) => type === "started") + 1)) {
    if (event.type === "warning") warnOf(context, { ...event, message: `${handleOf(record)}: ${event.message}` });
  }
}
