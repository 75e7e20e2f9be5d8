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
async function checkEffect(context: Context, id: string, { after }: SessionEffect): Promise<void> {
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

export function sessionReversal(context: Context, id: string, effect: SessionEffect, cause: Cause) {
  const { before } = effect;
  const check = () => checkEffect(context, id, effect);
  const reverse = async (): Promise<unknown> => {
    await check();
    if (before.place === "worktree") return restoreLocked(context, id, cause);
    const request = { reason: before.reason, keepRecord: before.listed, cause };
    return removeSession(context, readRecord(context.layout, id), request);
  };
  return { check, apply: () => withSessionLock(context, id, reverse) };
}
