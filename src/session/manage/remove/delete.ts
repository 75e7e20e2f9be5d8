import type { SessionRecord } from "../../../base/model/record.ts";
import type { DeletedSession } from "../../../base/model/session.ts";
import { randomId } from "../../../base/system/files.ts";
import { loadConfig, requireTrust } from "../../../core/config/load.ts";
import { requireMayChange } from "../../../core/context/caller.ts";
import type { Context } from "../../../core/context/context.ts";
import { toDeletedSession } from "../../../core/context/describe.ts";
import { withSessionLock } from "../../../core/context/locks.ts";
import { findSessions } from "../../../core/context/lookup.ts";
import { readRecord } from "../../../core/store/records.ts";
import { readTicket } from "../../../core/store/tickets.ts";
import { withdraw } from "../../../core/store/withdraw.ts";
import { stopSession } from "../../../runners/stop.ts";
import { removeSession } from "./remove.ts";

export async function deleteSessions(context: Context, handles: string | string[]): Promise<DeletedSession[]> {
  const records = findSessions(context, handles);
  for (const record of records) requireMayChange(context, record);
  requireTrust(await loadConfig(context.layout, context.env), "teardown");
  // Those that wait go first, or each slot that is freed would start the next.
  for (const { id } of records)
    if (readTicket(context.layout, id)?.phase === "waiting") await withdraw(context.layout, id);
  const operation = randomId();
  const deleted: DeletedSession[] = [];
  for (const record of records) deleted.push(await deleteSession(context, record, operation));
  return deleted;
}

export async function deleteSession(
  context: Context,
  record: SessionRecord,
  operation: string,
): Promise<DeletedSession> {
  // Before taking the lock, which a supervisor needs in order to finish.
  await stopSession(context, record);
  const entry = await withSessionLock(context, record.id, () =>
    removeSession(context, readRecord(context.layout, record.id), {
      reason: "deleted",
      cause: { operation, kind: "delete" },
    }),
  );
  return toDeletedSession(context.layout, entry);
}
