// A session on its runner is an ordinary one. These calls make it, read it, change it and remove it.

import { join } from "node:path";
import { presentAmong, writePack } from "../../base/git/clone-on-runner.ts";
import { updateRefs } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import {
  filesInTheWay,
  isSameInGit,
  isSameState,
  objectsOf,
  readState,
  writeState,
} from "../../base/git/shared-state.ts";
import { HarnessError } from "../../base/model/error.ts";
import { hasWorktree, type SessionRecord } from "../../base/model/record.ts";
import type { SharedState } from "../../base/model/runner.ts";
import { isContained } from "../../base/system/entry-points.ts";
import { randomId, removeTree } from "../../base/system/files.ts";
import { loadConfig } from "../../core/config/load.ts";
import { startChore } from "../../core/context/chores.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import { type Layout, sessionRefs } from "../../core/store/layout.ts";
import { findRecord, readRecord, scanRecords, updateRecord } from "../../core/store/records.ts";
import { liveRuns } from "../../core/store/runs.ts";
import { readTrashEntry, scanTrash, writeTrashEntry } from "../../core/store/trash.ts";
import { familyOf } from "../../run/agents/subagents.ts";
import type { Answer, Requests } from "../../runners/far/protocol.ts";
import { createPlanned } from "../../session/manage/create/create.ts";
import { filesBeside } from "../../session/manage/remove/ignored.ts";
import { removeSession } from "../../session/manage/remove/remove.ts";
import { restoreLocked } from "../../session/manage/remove/restore.ts";
import { tidy } from "../../session/manage/remove/tidy.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { takeCheckpoint } from "../../session/worktree/checkpoints.ts";
import { inspect, isUnchanged, lookAt } from "../../session/worktree/inspect.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import { ignoredFilesOf } from "../ignored-files.ts";
import { eraseFromTrash, expire } from "../sweep.ts";
import { leaveClone } from "./clone.ts";
import { endOfLogs } from "./logs.ts";
import { runFoldersOf } from "./run-folder.ts";
import { stopRuns } from "./runs.ts";
import { findSessionAt, openIfMade, type Site } from "./site.ts";
import { transferFile } from "./transfers.ts";

async function stateOf({ checkout, snapshot }: Inspection, agreed: SharedState | null): Promise<SharedState> {
  const { head } = snapshot;
  if (head === null)
    throw new HarnessError("failed", "The worktree is on a branch with no commits.", ["Commit there."]);
  const isKnown = agreed !== null && (await presentAmong(checkout, [agreed.files])).length > 0;
  return readState(checkout, { ...snapshot, head }, isKnown ? agreed : null);
}

/** The developer's side takes it that the objects of a state which it has seen or sent stay here. */
function pin({ checkout, record }: Inspection, { files }: SharedState): Promise<void> {
  return updateRefs(checkout, [{ ref: `${sessionRefs(record.id)}/shared`, to: files }], "mirror");
}

async function write(inspection: Inspection, from: SharedState, to: SharedState): Promise<void> {
  await writeState(inspection.checkout, { ref: "HEAD", head: inspection.head }, from, to);
  await pin(inspection, to);
}

/** Safe to repeat. It has no setup run, which comes as a process of its own. */
export async function make(site: Site, { record: theirs, state }: Requests["make"]): Promise<Answer<"make">> {
  const context = await site.open();
  const { layout } = context;
  const { id, baseCommit, conversationId } = theirs;
  const found = await withSessionLock(context, id, async () =>
    readTrashEntry(layout, id) ? restoreLocked(context, id) : findRecord(layout, id)?.record,
  );
  if (!found) {
    const { values } = await loadConfig(layout, context.env);
    const place = { path: join(values.worktrees, id), basePath: layout.base, baseGitDir: layout.baseGitDir };
    const record: SessionRecord = { ...theirs, ...place, baseCommit: state.head, start: null };
    await createPlanned(context, { record, config: { ...values, setup: null } }, {});
  }
  const { port } = await changeWorktree(context, id, async (record) => {
    if (found || state.files !== state.head || state.staged !== state.head || state.merge.heads.length > 0) {
      const inspection = await inspect(context, record);
      if (found) await takeCheckpoint(context, inspection, "before it was made anew");
      await write(inspection, await stateOf(inspection, null), state);
    }
    return updateRecord(layout, id, { baseCommit, conversationId });
  });
  return { port, copied: endOfLogs(layout, id) };
}

export async function look(site: Site, { id, agreed, known }: Requests["look"]): Promise<Answer<"look">> {
  const found = await findSessionAt(site, id);
  if (found === null) return null;
  const { context, record } = found;
  // A large file that is still being written would be stored and sent at each look.
  const inspection = await (liveRuns(context.layout, id).length > 0 ? lookAt : inspect)(context, record);
  const state = await stateOf(inspection, agreed);
  const pack = isSameState(state, known) ? null : randomId();
  if (pack !== null) {
    const shared = [known?.files ?? [], agreed.files, agreed.head].flat();
    await writePack(inspection.checkout, transferFile(site, pack), objectsOf(state), shared);
    await pin(inspection, state);
  }
  const { otherWork, unfinished } = inspection;
  return { state, pack, otherWork: otherWork.slice(0, 100), unfinished: unfinished?.name ?? null };
}

/** Changes nothing if the branch or index has moved since `from`, or if it gives files that are in the way. */
export async function apply(site: Site, { id, from, to }: Requests["apply"]): Promise<Answer<"apply">> {
  const context = await site.open();
  return changeWorktree(context, id, async (record) => {
    const inspection = await lookAt(context, record);
    const { unfinished, checkout } = inspection;
    if (unfinished && unfinished.name !== "merge" && to.head !== from.head)
      throw new HarnessError("conflict", `A ${unfinished.name} is under way.`, [`Give it up: ${unfinished.abort}`]);
    if (!isSameInGit(from, to) && !isSameInGit(from, await stateOf(inspection, null))) return "moved";
    const files = await filesInTheWay(checkout, from, to);
    if (files.length === 0) await write(inspection, from, to);
    return files.slice(0, 100).map(fromRaw);
  });
}

/** These ids, and those of the sessions that descend from them, removed or not. */
const withDescendants = (layout: Layout, ids: string[]): Set<string> =>
  familyOf([...scanRecords(layout).records, ...scanTrash(layout).map(({ record }) => record)], ids);

export async function ignoredFiles(site: Site, { ids }: Requests["ignoredFiles"]): Promise<string[]> {
  const context = await openIfMade(site);
  if (!context) return [];
  const { layout } = context;
  const family = withDescendants(layout, ids);
  const present = scanRecords(layout).records.filter((record) => family.has(record.id) && hasWorktree(record));
  const removed = scanTrash(layout).filter(({ record }) => family.has(record.id));
  return (await ignoredFilesOf(context, present, removed)).slice(0, 1000);
}

/** What has no copy on the developer's side, such as a stash or an ignored file, stays in the trash here. */
async function remove(context: Context, id: string, isMirrored: boolean): Promise<void> {
  const { layout } = context;
  await withSessionLock(context, id, async () => {
    const record = readRecord(layout, id);
    const inspection = await lookAt(context, record).catch(() => undefined);
    const isCopied = inspection && (isMirrored ? inspection.otherWork.length === 0 : isUnchanged(inspection));
    const isSpare = isCopied && (await filesBeside(inspection.checkout, inspection.snapshot.tree, record)).length === 0;
    await removeSession(context, record, { reason: "archived", inspection, skipTidy: true });
    const entry = isSpare && readTrashEntry(layout, id);
    if (entry) await eraseFromTrash(context, entry);
  });
}

/** What is archived here never expires, so it counts as deleted once the developer's side has let go of it. */
async function letGo(context: Context, kept: string[]): Promise<void> {
  const { layout } = context;
  const family = withDescendants(layout, kept);
  for (const { record, removal } of scanTrash(layout)) {
    if (removal.reason !== "archived" || family.has(record.id)) continue;
    await withSessionLock(context, record.id, async () => {
      const entry = readTrashEntry(layout, record.id);
      if (entry) writeTrashEntry(layout, { ...entry, removal: { ...entry.removal, reason: "deleted" } });
    });
  }
}

export async function release(site: Site, { id, kept }: Requests["release"]): Promise<boolean> {
  const context = await openIfMade(site);
  if (!context) return false;
  const { layout } = context;
  // Taking the lock rolls back a `make` that was killed, whose session would not be found.
  await withSessionLock(context, id, async () => {});
  if ((await findSessionAt(site, id)) === null) return leaveClone(site, id).then(() => scanTrash(layout).length > 0);
  await stopRuns(site, { id });
  for (const member of [...withDescendants(layout, [id])].reverse())
    if (findRecord(layout, member)) await remove(context, member, member === id);
  for (const folder of runFoldersOf(layout, id)) removeTree(folder);
  await letGo(context, kept);
  await expire(context, requireRepository(context), false);
  await leaveClone(site, id);
  // A container is about to be removed, and its background work with it.
  if (isContained()) await tidy(context);
  else startChore(context, "tidy");
  return scanTrash(layout).length > 0;
}
