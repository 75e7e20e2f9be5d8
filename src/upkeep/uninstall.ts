import { basename, dirname, join } from "node:path";
import { deleteRefs, removeEmptyRefFolders } from "../base/git/refs.ts";
import { HarnessError, type Hint, hint } from "../base/model/error.ts";
import { hasWorktree, type SessionRecord } from "../base/model/record.ts";
import { handleOf, isActive } from "../base/model/session.ts";
import { listOf } from "../base/model/text.ts";
import { removeIfEmpty, removeTree } from "../base/system/files.ts";
import { stopFamily } from "../base/system/stop.ts";
import { requireHuman } from "../core/context/caller.ts";
import type { Context } from "../core/context/context.ts";
import { toSession } from "../core/context/describe.ts";
import { revertInstallation } from "../core/context/installation.ts";
import { withBaseLock, withRepositoryLock, withSessionLock } from "../core/context/locks.ts";
import { BUILT_IN } from "../core/providers/providers.ts";
import { requestStopOf } from "../core/store/lifecycle.ts";
import { existingOutsideFolder } from "../core/store/outside.ts";
import { readRecord, recordIds, scanRecords } from "../core/store/records.ts";
import { archivedInAnyCheckout, scanTrash, trashParts } from "../core/store/trash.ts";
import { stopSession } from "../runners/stop.ts";
import { summarizeInspection } from "../session/changes/summary.ts";
import { requireTarget } from "../session/changes/target.ts";
import { removeSession } from "../session/manage/remove/remove.ts";
import { lookAt } from "../session/worktree/inspect.ts";
import { eraseClones, ignoredFilesOnRunners, refuseToStrandWork } from "./far-sides.ts";
import { ignoredFilesOf } from "./ignored-files.ts";

async function holdsWork(context: Context, record: SessionRecord): Promise<boolean> {
  if (isActive(toSession(context.layout, record))) return true;
  if (!hasWorktree(record)) return false;
  const inspection = await lookAt(context, record);
  const { merge, files, unconfirmed } = await summarizeInspection(context, inspection, await requireTarget(context));
  // An unchanged session may hold the last copy of what --with-changes put in it.
  return merge === "unchanged" ? files > 0 : merge !== "integrated" || unconfirmed !== undefined;
}

const eraseAnyway = (purpose: string): Hint => hint(purpose, ["gz-ia", "uninstall", "--force"]);

async function refuseToLoseWork(context: Context, records: SessionRecord[]): Promise<void> {
  const unintegrated = archivedInAnyCheckout(context.layout).map((record) => `${handleOf(record)} (archived)`);
  for (const record of records)
    if (await holdsWork(context, record).catch(() => true)) unintegrated.push(handleOf(record));
  if (unintegrated.length > 0) {
    // For some of them, ignored files are all the work that they hold.
    const files = await irreplaceableFiles(context, records).catch(() => []);
    const andFiles = files.length > 0 ? ". These ignored files exist nowhere else:" : "";
    const message = `These sessions are running or queued, or hold work that is not integrated: ${listOf(unintegrated)}`;
    const advice = "Integrate each with gz-ia get, or give it up with gz-ia delete. Restore an archived one first.";
    throw new HarnessError("refused", message + andFiles, [advice, eraseAnyway("Or erase them for good")], files);
  }
  await refuseToStrandWork(context);
  const files = context.repository ? await irreplaceableFiles(context, records) : [];
  const hints = ["Move those that you want out of the way.", eraseAnyway("Then erase the rest for good")];
  if (files.length > 0)
    throw new HarnessError("refused", "Sessions hold ignored files that exist nowhere else.", hints, files);
}

/** A session that the developer deleted has been given up. One that gz-ia removed by itself has not. */
async function irreplaceableFiles(context: Context, records: SessionRecord[]): Promise<string[]> {
  const present = records.filter(hasWorktree);
  const removed = scanTrash(context.layout).filter(({ removal }) => removal.reason !== "deleted");
  return [
    ...(await ignoredFilesOf(context, present, removed)),
    ...(await ignoredFilesOnRunners(context, [...present, ...removed.map(({ record }) => record)])),
  ];
}

export async function uninstall(context: Context, force: boolean): Promise<void> {
  requireHuman(context, "uninstall");
  const { layout, repository } = context;
  await withBaseLock(context, async () => {
    const { records } = scanRecords(layout);
    const ids = records.map(({ id }) => id);
    const others = recordIds(layout).filter((id) => !ids.includes(id));
    if (others.length > 0) {
      throw new HarnessError(
        "refused",
        `Sessions ${listOf(others)} belong to another checkout of this repository, or cannot be read.`,
        [hint("Delete them from the checkout that made them, or see what is wrong", ["gz-ia", "doctor"])],
      );
    }
    if (!force) await refuseToLoseWork(context, records);
    await requestStopOf(layout, ids);
    for (const record of records) {
      await stopSession(context, record);
      await withSessionLock(context, record.id, () =>
        removeSession(context, readRecord(layout, record.id), { reason: "deleted", skipTidy: true }),
      );
    }
    await stopFamily({ variable: "GZ_IA_WORKER", value: layout.home, roots: [] });
    await eraseClones(context);
    for (const files of scanTrash(layout).map((entry) => trashParts(layout, entry).files)) {
      removeTree(files);
      if (basename(dirname(files)) === ".trash" && removeIfEmpty(dirname(files)))
        removeIfEmpty(dirname(dirname(files)));
    }
    if (repository) {
      await deleteRefs(repository, ["refs/gz-ia"]);
      removeEmptyRefFolders(repository.commonDir, ["refs/gz-ia", "refs/heads/harness"]);
      for (const { integration } of BUILT_IN) integration?.remove(repository);
      await withRepositoryLock(context, () => revertInstallation(context, repository));
    } else removeTree(join(layout.harness, ".gitignore"));
  });
  const outside = existingOutsideFolder(layout);
  if (outside !== null) {
    removeTree(outside);
    removeIfEmpty(dirname(outside));
  }
  removeTree(layout.home);
  // The project may keep files of its own in a folder of this name.
  removeTree(layout.records);
  removeIfEmpty(join(layout.harness, "worktrees"));
  removeIfEmpty(layout.harness);
}
