import { isActive, type Session } from "../../base/model/session.ts";
import { requireHuman, requireMayChange } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { findSessions } from "../../core/context/lookup.ts";
import { requestStopOf } from "../../core/store/lifecycle.ts";
import { readStopped, saveStopped } from "../../core/store/lists.ts";
import { findRecord, scanRecords } from "../../core/store/records.ts";
import { clearTrainDue, readTrainDue } from "../../core/store/train.ts";
import { stopSession } from "../../runners/stop.ts";

/** Stops these sessions or, with none named, all that run or wait for their turn. */
export async function killSessions(context: Context, handles?: string[]): Promise<Session[]> {
  const { layout } = context;
  if (handles === undefined) requireHuman(context, "kill --all");
  const records = handles
    ? findSessions(context, handles)
    : scanRecords(layout).records.filter((record) => isActive(toSession(layout, record)));
  for (const record of records) requireMayChange(context, record);
  const ids = records.map(({ id }) => id);
  // One that is stopped by name has been called off for good.
  saveStopped(layout, [...readStopped(layout).filter((id) => !ids.includes(id)), ...(handles ? [] : ids)]);
  // The train would start checks and agents as soon as the last task had stopped.
  const due = handles || ids.length === 0 ? null : readTrainDue(layout);
  if (due !== null) clearTrainDue(layout, due);
  await requestStopOf(layout, ids);
  await Promise.all(records.map((record) => stopSession(context, record)));
  await context.services.recoverRuns(context);
  return records.map((record) => toSession(layout, findRecord(layout, record.id)?.record ?? record));
}
