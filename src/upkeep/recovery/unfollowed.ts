import { toHarnessError } from "../../base/model/error.ts";
import { isLocked } from "../../base/system/lock.ts";
import { startChore } from "../../core/context/chores.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { lockFile } from "../../core/store/layout.ts";
import { type Link, listLinks, updateLink } from "../../core/store/links.ts";
import { isOwnerAlive } from "../../core/store/owners.ts";
import { findRecord } from "../../core/store/records.ts";
import { liveRuns } from "../../core/store/runs.ts";
import { startWorker } from "../../run/supervisor/background.ts";

/** Gives a new supervisor to each job on a runner that has lost the one here, as after a restart. */
export async function followAgain(context: Context): Promise<void> {
  const { layout } = context;
  const follow = async ({ address: { id }, run, leaving }: Link): Promise<void> => {
    if (run === null || leaving !== null || liveRuns(layout, id).some(({ main }) => main)) return;
    const state = findRecord(layout, id)?.record.lifecycle;
    // Its supervisor was killed just after it had written down the end.
    if (state && state.kind !== "running") await updateLink(layout, id, { run: null, pending: null });
    if (state?.kind !== "running" || isOwnerAlive(layout, state.owner)) return;
    await startWorker({ ...context, notify() {} }, { kind: "supervise", id, owner: state.owner });
  };
  await Promise.all(
    listLinks(layout).map((link) => follow(link).catch((error) => warnOf(context, toHarnessError(error)))),
  );
}

/** In the background, since the runner may still be out of reach. */
export function retryOnRunnersLater(context: Context): void {
  const { layout } = context;
  const isDue = listLinks(layout).some(({ stopWanted, leaving }) => stopWanted || leaving);
  if (isDue && !isLocked(lockFile(layout, "runners"))) startChore(context, "runners");
}
