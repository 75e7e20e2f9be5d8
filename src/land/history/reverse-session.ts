import { HarnessError, hint } from "../../base/model/error.ts";
import { isInQueue } from "../../base/model/lifecycle.ts";
import { isUnbuilt } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import type { Context } from "../../core/context/context.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import { readRecord } from "../../core/store/records.ts";
import { liveRuns } from "../../core/store/runs.ts";
import type { Cause, SessionEffect } from "../../core/store/step.ts";
import { readTrashEntry } from "../../core/store/trash.ts";
import { removeSession } from "../../session/manage/remove/remove.ts";
import { restoreLocked } from "../../session/manage/remove/restore.ts";
import { lookAt } from "../../session/worktree/inspect.ts";

/** Refuses unless the session is still as the effect left it. */
export async function checkSessionEffect(context: Context, id: string, { after }: SessionEffect): Promise<void> {
  const { layout } = context;
  if (after.place === "trash") {
    if (readTrashEntry(layout, id)) return;
    throw new HarnessError("refused", `Session ${id} is no longer in the trash: it was restored, or has expired.`, [
      hint("See what can be restored", ["gz-ia", "list", "--deleted"]),
    ]);
  }
  const record = readRecord(layout, id);
  if (isUnbuilt(record) && !isInQueue(record.lifecycle)) return;
  if (
    !isUnbuilt(record) &&
    liveRuns(layout, id).length === 0 &&
    (await lookAt(context, record)).snapshot.tree === after.files
  )
    return;
  throw new HarnessError("refused", `Session ${handleOf(record)} has been worked in since it was restored.`, [
    hint("Delete it all the same", ["gz-ia", "delete", handleOf(record)]),
  ]);
}

export function reverseSessionEffect(context: Context, id: string, effect: SessionEffect, cause: Cause): Promise<void> {
  const { before } = effect;
  return withSessionLock(context, id, async () => {
    await checkSessionEffect(context, id, effect);
    if (before.place === "worktree") await restoreLocked(context, id, cause);
    else {
      const request = { reason: before.reason, keepRecord: before.listed, cause };
      await removeSession(context, readRecord(context.layout, id), request);
    }
  });
}
