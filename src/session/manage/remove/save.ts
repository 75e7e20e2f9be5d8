import { commitTree, holdingCommit, independentCommits } from "../../../base/git/commits.ts";
import { autostashOf, mergeHeads } from "../../../base/git/merge.ts";
import { listRefs, readReflog, updateRefs } from "../../../base/git/refs.ts";
import type { Repository } from "../../../base/git/repository.ts";
import { toHarnessError } from "../../../base/model/error.ts";
import { isWithin } from "../../../base/model/path.ts";
import { isUnbuilt, type SessionRecord } from "../../../base/model/record.ts";
import { handleOf } from "../../../base/model/session.ts";
import { statOf } from "../../../base/system/files.ts";
import { type Context, requireRepository, warnOf } from "../../../core/context/context.ts";
import { trashRef } from "../../../core/store/layout.ts";
import { type Removal, trashBeside } from "../../../core/store/trash.ts";
import { runnerOf } from "../../../runners/runner-of.ts";
import { stagedTreeOf } from "../../worktree/checkpoints.ts";
import { listSessionBranches, lookAt } from "../../worktree/inspect.ts";
import type { Inspection } from "../../worktree/inspection.ts";
import { lastKnownState, registerAgain, withoutFiles } from "../../worktree/repair.ts";

export type Saved = Omit<Removal, "reason" | "time">;

/** Puts a commit of the session's files under `refs/gz-ia/trash/`, with all else that it needs as its ancestors. */
export async function saveForTrash(
  context: Context,
  record: SessionRecord,
  known: Inspection | undefined,
): Promise<Saved> {
  const repository = requireRepository(context);
  if (isUnbuilt(record)) {
    // It never had its turn, and needs only the commit that it is to start from.
    await updateRefs(repository, [{ ref: trashRef(record.id), to: record.baseCommit }], "remove session");
    return { snapshot: null, branches: {}, filesElsewhere: null, compacted: true };
  }
  const files = statOf(record.path);
  await registerAgain(context, record);
  const present = files && (await presentState(context, record, known));
  const { tree, commits, branches } = present ?? (await lostState(repository, record));
  const others = await commitsBesideHead(repository, record);
  await setTrashRef(repository, record.id, tree, [...commits, ...others, ...branches.values()]);
  const isUnread = files !== null && present === null;
  return savedAs(context, record, isUnread ? null : tree, branches);
}

export function savedAs(
  { layout }: Context,
  record: SessionRecord,
  snapshot: string | null,
  branches: Map<string, string>,
): Saved {
  const files = statOf(record.path);
  const mustStay = runnerOf(record).confines && !isWithin(layout.base, record.path);
  const filesElsewhere =
    mustStay || (files !== null && files.dev !== statOf(layout.home)?.dev) ? trashBeside(record) : null;
  return { snapshot, branches: Object.fromEntries(branches), filesElsewhere, compacted: false };
}

/** What the session needs that neither HEAD, its reflog nor a branch may reach. */
export async function commitsBesideHead(repository: Repository, record: SessionRecord): Promise<string[]> {
  const checkout = withoutFiles(repository, record);
  const [own, autostash] = await Promise.all([
    listRefs(checkout, ["refs/worktree", "refs/bisect", "refs/rewritten"]),
    autostashOf(checkout),
  ]);
  return [...mergeHeads(checkout), ...own.values(), autostash, record.baseCommit].filter((commit) => commit !== null);
}

export async function setTrashRef(repository: Repository, id: string, tree: string, commits: string[]): Promise<void> {
  const parents = await independentCommits(repository, commits);
  const commit = await holdingCommit(repository, tree, parents, `gz-ia: session ${id} as it was removed`);
  await updateRefs(repository, [{ ref: trashRef(id), to: commit }], "remove session");
}

interface State {
  tree: string;
  commits: string[];
  branches: Map<string, string>;
}

/** Null if the files cannot be read. The folder is renamed whole, so that is no reason to keep the session. */
async function presentState(context: Context, record: SessionRecord, known?: Inspection): Promise<State | null> {
  try {
    const inspection = known ?? (await lookAt(context, record));
    const { checkout, snapshot, head, branches } = inspection;
    const visited = (await readReflog(checkout, "HEAD")).map(({ commit }) => commit);
    const staged = await stagedTreeOf(inspection);
    const index = staged === null ? [] : [await commitTree(checkout, staged, [head], "index")];
    return { tree: snapshot.tree, commits: [head, ...index, ...visited], branches };
  } catch (error) {
    const { code, message } = toHarnessError(error);
    if (code === "interrupted") throw error;
    warnOf(context, {
      message: `Session ${handleOf(record)} cannot be read, so the trash keeps all its files as they are. ${message}`,
    });
    return null;
  }
}

async function lostState(repository: Repository, record: SessionRecord): Promise<State> {
  const { tree, commits } = await lastKnownState(repository, record);
  return { tree, commits, branches: await listSessionBranches(repository, record.id) };
}
