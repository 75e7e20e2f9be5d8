import { basename, join } from "node:path";
import { sessionCheckout } from "../../base/git/repository.ts";
import { isLinked } from "../../base/git/worktrees.ts";
import { queueHolds } from "../../base/model/attention.ts";
import { hint } from "../../base/model/error.ts";
import { hasWorktree, type SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { plural } from "../../base/model/text.ts";
import type { Finding } from "../../base/model/upkeep.ts";
import { exists, listFolder, readText } from "../../base/system/files.ts";
import { isLocked } from "../../base/system/lock.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { ensureGuard } from "../../core/context/guard.ts";
import { excludeHarnessFolder, isExcluded } from "../../core/context/installation.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import { isFence } from "../../core/guard/git/fences.ts";
import { isGuardIntact } from "../../core/guard/git/install.ts";
import { SIBLINGS_FILE, siblingLinks } from "../../core/guard/siblings.ts";
import { damagedFiles, setAsideDamaged } from "../../core/store/damage.ts";
import { readEvents } from "../../core/store/events.ts";
import { journalledLocks } from "../../core/store/journal.ts";
import { guardFolder, lockFile, recordFile } from "../../core/store/layout.ts";
import { migrate } from "../../core/store/migrate.ts";
import { findRecord, scanRecords, updateRecord } from "../../core/store/records.ts";
import { listGarbage, scanTrash } from "../../core/store/trash.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { isBeingTidied, isUntidy, tidy } from "../../session/manage/remove/tidy.ts";
import { registerAgain } from "../../session/worktree/repair.ts";
import { type Fault, finding, findingsOf } from "./finding.ts";

function sessionFaults(context: Context, record: SessionRecord): Fault[] {
  const { layout } = context;
  const { id } = record;
  const name = `session ${handleOf(record)}`;
  const faults: Fault[] = [];
  const rewrite = (): unknown => updateRecord(layout, id, { updatedAt: record.updatedAt });
  if (findRecord(layout, id)?.damage) faults.push({ message: `the record of ${name} is corrupt`, repair: rewrite });
  else if (!readText(recordFile(layout, id))?.includes(JSON.stringify(record.path)))
    faults.push({ message: `the record of ${name} is missing or has an old path`, repair: rewrite });
  for (const file of damagedFiles(layout, id))
    faults.push({
      message: `${name} has a damaged file, ${file}, and has to do without what that held`,
      repair: () => setAsideDamaged(layout, id, file),
    });
  const { damaged } = readEvents(layout, id);
  if (damaged > 0)
    faults.push({ message: `the events of ${name} have ${plural(damaged, "damaged line")}, which logs passes over` });
  if (!hasWorktree(record)) return faults;
  const checkout = sessionCheckout(requireRepository(context), record);
  const repair = (): unknown =>
    withSessionLock(context, id, () => registerAgain(context, record).then(() => ensureGuard(context, record)));
  const hints = [hint("Bring it back", ["gz-ia", "restore", handleOf(record)])];
  if (!exists(record.path)) faults.push({ message: `${name} has lost its worktree`, hints });
  else if (!isLinked(checkout)) faults.push({ message: `git has lost track of the worktree of ${name}`, repair });
  else if (!isGuardIntact(guardFolder(layout, id), checkout.gitDir))
    faults.push({ message: `the guard of ${name} has been overwritten`, repair });
  return faults;
}

function leftovers(context: Context, records: SessionRecord[]): Fault[] {
  const { layout } = context;
  const repository = requireRepository(context);
  const faults: Fault[] = [];
  if (exists(layout.records) && !isExcluded(repository))
    faults.push({
      message: ".harness is not excluded from git",
      repair: () => excludeHarnessFolder(context, repository),
    });
  for (const lock of journalledLocks(layout).filter((name) => !isLocked(lockFile(layout, name)))) {
    faults.push({
      message: `an interrupted command is unfinished (${lock})`,
      hints: ["Run any gz-ia command in the checkout that it was run from."],
    });
  }
  const folder = join(layout.harness, "worktrees");
  const links = siblingLinks(folder).map(({ link }) => basename(link));
  const isOurs = (name: string): boolean => [".trash", SIBLINGS_FILE, ...links].includes(name) || isFence(name);
  for (const name of listFolder(folder)) {
    if (isOurs(name) || records.some(({ id }) => id === name)) continue;
    faults.push({
      message: `.harness/worktrees/${name} belongs to no session, and is left alone`,
      hints: [hint("See whose it is", ["git", "worktree", "list"])],
    });
  }
  const trash = scanTrash(layout, ({ message, hints }) => faults.push({ message, hints }));
  if ((listGarbage(layout).length > 0 || trash.some(isUntidy)) && !isBeingTidied(layout))
    faults.push({ message: "removed files are still taking up space", repair: () => tidy(context) });
  return faults;
}

export async function stateFindings(context: Context, fix: boolean): Promise<Finding[]> {
  // An older release may have been used here since the migration.
  if (fix) await migrate(context.layout);
  const { records, problems } = scanRecords(context.layout);
  const unreadable = [...problems].filter(([id]) => !records.some((record) => record.id === id));
  const findings = unreadable.map(([, { message, hints }]) => finding("error", "sessions", message, hints));
  const own = records.flatMap((record) => sessionFaults(context, record));
  const onRunners = await Promise.all(records.filter(hasWorktree).map((one) => runnerOf(one).findFault(context, one)));
  const faults = [...own, ...onRunners.filter((fault) => fault !== null), ...leftovers(context, records)];
  findings.push(...(await findingsOf("sessions", faults, fix, "warning")));
  return findings.length > 0
    ? findings
    : [finding("ok", "sessions", `${plural(records.length, "session")}, and nothing left over`)];
}

/** The tasks that will not go on until the developer acts. */
export function queueFindings({ layout }: Context): Finding[] {
  const sessions = scanRecords(layout).records.map((record) => toSession(layout, record));
  const findings = queueHolds(sessions).map((hold) => finding("warning", "queue", hold));
  const { length } = sessions.filter(
    ({ state, stopReason }) => stopReason === "interrupted" && (state === "queued" || state === "paused"),
  );
  if (length === 0) return findings;
  const goOn = hint("Go on", ["gz-ia", "resume", "--all"]);
  return [
    ...findings,
    finding("warning", "queue", `it was interrupted with ${plural(length, "session")} in it`, [goOn]),
  ];
}
