import { toHarnessError } from "../../base/model/error.ts";
import { isLocked } from "../../base/system/lock.ts";
import { startChore } from "../../core/context/chores.ts";
import type { Context } from "../../core/context/context.ts";
import { warnOf } from "../../core/context/warn.ts";
import { lockFile } from "../../core/store/layout.ts";
import { listLinks } from "../../core/store/links.ts";
import { findRecord } from "../../core/store/records.ts";
import { liveRuns } from "../../core/store/runs.ts";
import { isKept, readTicket } from "../../core/store/tickets.ts";
import { type FollowJob, startWorker } from "../../run/supervisor/background.ts";

/** Gives a new supervisor to each job on a runner that has lost the one here, as after a restart. */
export async function followAgain(context: Context): Promise<void> {
  const { layout } = context;
  const unfollowed = listLinks(layout).filter(({ address: { id }, run, leaving }) => {
    if (run === null || leaving !== null || findRecord(layout, id) === null) return false;
    const ticket = readTicket(layout, id);
    return !(ticket && isKept(layout, ticket)) && !liveRuns(layout, id).some(({ main }) => main);
  });
  const follow = (id: string): Promise<void> =>
    startWorker<FollowJob>({ ...context, notify() {} }, { kind: "follow", id }).catch((error) =>
      warnOf(context, toHarnessError(error)),
    );
  await Promise.all(unfollowed.map(({ address }) => follow(address.id)));
}

/** In the background, since the runner may still be out of reach. */
export function settleDebtsLater(context: Context): void {
  const { layout } = context;
  const isOwed = listLinks(layout).some(({ stopWanted, leaving }) => stopWanted || leaving);
  if (isOwed && !isLocked(lockFile(layout, "debts"))) startChore(context, "debts");
}
