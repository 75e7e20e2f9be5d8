import type { SessionRecord } from "../../../base/model/record.ts";
import type { DeletedSession } from "../../../base/model/session.ts";
import { randomId } from "../../../base/system/files.ts";
import { loadConfig, requireTrust } from "../../../core/config/load.ts";
import { requireMayChange } from "../../../core/context/caller.ts";
import type { Context } from "../../../core/context/context.ts";
import { toDeletedSession } from "../../../core/context/describe.ts";
import { withSessionLock } from "../../../core/context/locks.ts";
import { findSessions } from "../../../core/context/lookup.ts";
import { requestStopOf } from "../../../core/store/lifecycle.ts";
import { readRecord } from "../../../core/store/records.ts";
import { stopSession } from "../../../runners/stop.ts";
import { removeSession } from "./remove.ts";

/** As a `prune`, it is not what a plain `undo` takes back. */
export async function deleteSessions(
  context: Context,
  handles: string | string[],
  kind: "delete" | "prune" = "delete",
): Promise<DeletedSession[]> {
  const records = findSessions(context, handles);
  for (const record of records) requireMayChange(context, record);
  requireTrust(await loadConfig(context.layout, context.env), "teardown");
  await requestStopOf(
    context.layout,
    records.map(({ id }) => id),
  );
  const operation = randomId();
  const deleted: DeletedSession[] = [];
  for (const record of records) deleted.push(await deleteSession(context, record, operation, kind));
  return deleted;
}

export async function deleteSession(
  context: Context,
  record: SessionRecord,
  operation: string,
  kind: "delete" | "prune" = "delete",
): Promise<DeletedSession> {
  // Before taking the lock, which a supervisor needs in order to finish.
  await stopSession(context, record);
  const entry = await withSessionLock(context, record.id, () =>
    removeSession(context, readRecord(context.layout, record.id), {
      reason: "deleted",
      cause: { operation, kind },
    }),
  );
  return toDeletedSession(context.layout, entry);
}
