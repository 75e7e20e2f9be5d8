// A delete looks at no file. It holds on to what git has of the session, and the snapshot is taken in the trash.

import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  commitTree,
  holdingCommit,
  holdingTree,
  independentCommits,
  parentsOfCommit,
  treeOf,
} from "../../../base/git/commits.ts";
import { GITLINK_MODE } from "../../../base/git/diff.ts";
import { indexOf } from "../../../base/git/index-file.ts";
import { readHead, readReflog, resolveRevision, updateRefs } from "../../../base/git/refs.ts";
import { sessionCheckout } from "../../../base/git/repository.ts";
import type { Checkout } from "../../../base/git/run.ts";
import { stagedTree, takeSnapshot } from "../../../base/git/snapshot.ts";
import { stagedEntries } from "../../../base/git/status.ts";
import { toHarnessError } from "../../../base/model/error.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { exists, listFolder, makeFolder, removeTree } from "../../../base/system/files.ts";
import { type Context, requireRepository } from "../../../core/context/context.ts";
import { beginJournal } from "../../../core/context/locks.ts";
import { closeJournal } from "../../../core/store/journal.ts";
import { heldRef, trashFolder } from "../../../core/store/layout.ts";
import { isDiskFull } from "../../../core/store/reserve.ts";
import { type TrashEntry, writeTrashEntry } from "../../../core/store/trash.ts";
import { runnerOf } from "../../../runners/runner-of.ts";
import { isWorktreePresent, listSessionBranches, provisionedFilter } from "../../worktree/inspect.ts";
import { trashedCheckout } from "./ignored.ts";
import { commitsBesideHead, type Saved, savedAs, setTrashRef } from "./save.ts";

/** With one of these in its git directory, git cannot read a worktree once that has moved. */
const BOUND_TO_PLACE = ["modules", "reftable"];

/** Keeps the session's commits and staged files from `git gc`. Null if the snapshot cannot be put off. */
export async function holdForLater(context: Context, record: SessionRecord): Promise<Saved | null> {
  const repository = requireRepository(context);
  const checkout = sessionCheckout(repository, record);
  if (!isWorktreePresent(checkout) || BOUND_TO_PLACE.some((name) => exists(join(checkout.gitDir, name)))) return null;
  try {
    await runnerOf(record).bringBack(context, record);
    const [staged, head, reflog, branches, others] = await Promise.all([
      stagedEntries(checkout, "HEAD"),
      readHead(checkout),
      readReflog(checkout, "HEAD"),
      listSessionBranches(repository, record.id),
      commitsBesideHead(repository, record),
    ]);
    if (head === null) return null;
    const blobs = staged.filter(({ mode }) => mode !== GITLINK_MODE).map(({ id }) => id);
    const commits = [head.commit, ...reflog.map(({ commit }) => commit), ...others, ...branches.values()];
    const [tree, parents] = await Promise.all([
      blobs.length === 0 ? head.tree : holdingTree(repository, blobs),
      independentCommits(repository, commits),
    ]);
    const held = await holdingCommit(repository, tree, parents, `gz-ia: what session ${record.id} had in git`);
    await updateRefs(repository, [{ ref: heldRef(record.id), to: held }], "remove session");
    return { ...savedAs(context, record, null, branches), snapshotDueAt: head.commit };
  } catch (error) {
    if (toHarnessError(error).code === "interrupted") throw error;
    // The usual way knows what to do with a damaged session, or says what is wrong.
    return null;
  }
}

/** The session's branch has gone, so git is shown a twin of its git directory, with HEAD detached. */
function detachedView(trashed: Checkout, gitDir: string, commonDir: string, head: string): Checkout {
  removeTree(gitDir);
  makeFolder(gitDir);
  for (const name of listFolder(trashed.gitDir).filter((entry) => !["HEAD", "commondir", "gitdir"].includes(entry)))
    symlinkSync(join(trashed.gitDir, name), join(gitDir, name));
  writeFileSync(join(gitDir, "HEAD"), `${head}\n`);
  writeFileSync(join(gitDir, "commondir"), `${commonDir}\n`);
  return { ...trashed, gitDir, env: { ...trashed.env, GIT_INDEX_FILE: indexOf(trashed), LANGUAGE: "en" } };
}

/** The tree of its files, and a commit of its index if that differs from HEAD. */
async function readTrashed(
  context: Context,
  entry: TrashEntry,
  head: string,
): Promise<{ tree: string; index: string[] }> {
  const repository = requireRepository(context);
  const trashed = trashedCheckout(repository, context.layout, entry);
  const viewFolder = join(trashFolder(context.layout, entry.record.id), "view");
  try {
    const view = detachedView(trashed, viewFolder, repository.commonDir, head);
    const isProvisioned = provisionedFilter(context, { ...entry.record, path: trashed.workTree });
    const { tree, status } = await takeSnapshot(view, isProvisioned, "stand-in");
    if (status.isIndexAtHead) return { tree, index: [] };
    return { tree, index: [await commitTree(view, await stagedTree(view, status.unmerged, status), [head], "index")] };
  } finally {
    removeTree(viewFolder);
  }
}

/** Call under the session's lock. If it throws, as on a full disk, the snapshot is still due and nothing is lost. */
export async function takeDueSnapshot(unmarked: Context, entry: TrashEntry): Promise<TrashEntry> {
  const { record } = entry;
  const { snapshotDueAt: head, ...removal } = entry.removal;
  if (head === undefined) return entry;
  const context = beginJournal(unmarked, record.id, { kind: "snapshot", id: record.id });
  const repository = requireRepository(context);
  try {
    const held = await resolveRevision(repository, heldRef(record.id));
    const read = await readTrashed(context, entry, head).catch((error) => {
      if (isDiskFull(error) || toHarnessError(error).code === "interrupted") throw error;
      // Files that cannot be read all stay in the trash as they are.
      return null;
    });
    const kept = held === null ? [] : read === null ? [held] : await parentsOfCommit(repository, held);
    const commits = [head, ...(read?.index ?? []), ...kept, ...Object.values(removal.branches)];
    await setTrashRef(repository, record.id, read?.tree ?? (await treeOf(repository, head)), commits);
    const saved = { record, removal: { ...removal, snapshot: read?.tree ?? null, compacted: false } };
    writeTrashEntry(context.layout, saved);
    await updateRefs(repository, [{ ref: heldRef(record.id), to: null }], "remove session");
    return saved;
  } finally {
    closeJournal(context.layout, record.id);
  }
}
