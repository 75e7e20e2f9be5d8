import { toHarnessError } from "../../base/model/error.ts";
import { exists } from "../../base/system/files.ts";
import { tryLock } from "../../base/system/lock.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { draftOwners } from "../../core/store/drafts.ts";
import { journalledLocks, readJournal } from "../../core/store/journal.ts";
import { lockFile, recordBackup } from "../../core/store/layout.ts";
import { linksFolder } from "../../core/store/links.ts";
import { isOwnerAlive } from "../../core/store/owners.ts";
import { belongsHere, findRecord } from "../../core/store/records.ts";
import { listRuns, liveRuns } from "../../core/store/runs.ts";

/** Does the work only if the lock is free, and tells of a failure without failing the command that came by. */
async function ifUnheld(context: Context, name: string, work: () => Promise<unknown>): Promise<void> {
  try {
    const lock = tryLock(lockFile(context.layout, name));
    if (lock) await work().finally(lock.release);
  } catch (error) {
    const { message, hints } = toHarnessError(error);
    warnOf(context, { message: `Could not finish an interrupted command: ${message}`, hints });
  }
}

/** Finishes or rolls back what killed gz-ia processes left. With nothing to do, it looks at four folders. */
export async function recoverAbandoned(context: Context): Promise<void> {
  const { layout } = context;
  for (const name of journalledLocks(layout)) {
    await ifUnheld(context, name, async () => {
      const entry = readJournal(layout, name);
      if (entry && belongsHere(layout, entry)) await context.services.recoverEntry(context, name);
    });
  }
  for (const owner of draftOwners(layout).filter((name) => !isOwnerAlive(layout, name)))
    await ifUnheld(context, "drafts", async () =>
      (await import("../../run/queue/enqueue.ts")).discardDraft(context, owner),
    );
  await recoverRuns(context);
  if (usesRunners(context)) (await import("./unfollowed.ts")).retryOnRunnersLater(context);
}

/** A session's process has no business with the developer's runners. */
const usesRunners = ({ layout, callerEnv }: Context): boolean =>
  !callerEnv.GZ_IA_SESSION && exists(linksFolder(layout));

/** Concludes the runs whose supervisor and process have both gone. */
export async function recoverRuns(context: Context): Promise<void> {
  const { layout } = context;
  const isAbandoned = (id: string, key: string): boolean =>
    !liveRuns(layout, id).some((run) => run.key === key) && listRuns(layout, id).some((run) => run.key === key);
  for (const run of listRuns(layout).filter(({ id, key }) => isAbandoned(id, key))) {
    await ifUnheld(context, run.id, async () => {
      if (!isAbandoned(run.id, run.key) || readJournal(layout, run.id) || isAnotherCheckouts(context, run.id)) return;
      await (await import("../../run/supervisor/finish.ts")).finishAbandonedRun(context, run);
    });
  }
  if (usesRunners(context)) await (await import("./unfollowed.ts")).followAgain(context);
}

function isAnotherCheckouts({ layout }: Context, id: string): boolean {
  return findRecord(layout, id) === null && exists(recordBackup(layout, id));
}
