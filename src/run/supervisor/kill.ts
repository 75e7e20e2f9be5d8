import type { Session } from "../../base/model/session.ts";
import { requireMayChange } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { findSession } from "../../core/context/lookup.ts";
import { findRecord } from "../../core/store/records.ts";
import { stopSession } from "../../runners/stop.ts";

export async function killSession(context: Context, handle: string): Promise<Session> {
  const record = findSession(context, handle);
  requireMayChange(context, record);
  await stopSession(context, record);
  await context.services.recoverRuns(context);
  return toSession(context.layout, findRecord(context.layout, record.id)?.record ?? record);
}
