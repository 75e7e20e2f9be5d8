import { basename, join } from "node:path";
import { deleteRefs } from "../../../base/git/refs.ts";
import { worktreeGitDir } from "../../../base/git/repository.ts";
import { clearConfigEdit } from "../../../base/git/worktree-config.ts";
import { branchRef } from "../../../base/model/session.ts";
import { listFolder, removeTree } from "../../../base/system/files.ts";
import { entriesOf } from "../../../base/system/untrusted-files.ts";
import { startChore } from "../../../core/context/chores.ts";
import { type Context, requireRepository } from "../../../core/context/context.ts";
import { withRepositoryLock } from "../../../core/context/locks.ts";
import { clearSurroundings } from "../../../core/context/surroundings.ts";
import { hasJob } from "../../../core/store/jobs.ts";
import { eventsFile, recordFile, sessionRefs, stateFolder } from "../../../core/store/layout.ts";
import { readLink } from "../../../core/store/links.ts";
import { sandboxFolder } from "../../../core/store/outside.ts";
import { discard, listGarbage } from "../../../core/store/trash.ts";
import { localProcesses } from "../../../runners/local-processes.ts";

const OF_A_QUEUED_SESSION = [
  "record.json",
  "events.jsonl",
  "job.json",
  "rules.json",
  "task.txt",
  "publication.json",
  "folder.json",
  "output.log",
];

/** Deleting this many files takes less time than starting a process to do it. */
const FEW_FILES = 500;

function eraseGarbage(context: Context): void {
  const garbage = listGarbage(context.layout);
  const paths = [...garbage];
  for (let next = 0; next < paths.length && paths.length <= FEW_FILES; next++)
    for (const { path } of entriesOf(paths[next] as string)) paths.push(path);
  try {
    if (paths.length > FEW_FILES) startChore(context, "tidy");
    else for (const folder of garbage) removeTree(folder);
  } catch {
    // The worker tries again, and `doctor` reports what is left.
    startChore(context, "tidy");
  }
}

/** Removes a session that was never handed to anyone, and so holds no work. A queued one loses only its checkout. Safe to repeat. */
export async function rollBackCreation(context: Context, { id, path }: { id: string; path: string }): Promise<void> {
  const { layout } = context;
  const repository = requireRepository(context);
  // It may have no record yet to name a runner.
  await localProcesses.stop(context, id);
  if (readLink(layout, id))
    await (await import("../../../runners/far/release.ts")).releaseFarSide(context, id, "discard");
  await withRepositoryLock(context, () => {
    if (basename(path) === id) discard(layout, path);
    discard(layout, worktreeGitDir(repository, id));
    clearSurroundings(context, path);
    clearConfigEdit(repository);
  });
  await deleteRefs(repository, [branchRef(id), `${branchRef(id)}-*`, sessionRefs(id)]);
  discard(layout, sandboxFolder(layout, id));
  const state = stateFolder(layout, id);
  if (hasJob(layout, id)) {
    for (const name of listFolder(state)) if (!OF_A_QUEUED_SESSION.includes(name)) discard(layout, join(state, name));
  } else {
    discard(layout, state);
    removeTree(eventsFile(layout, id));
    removeTree(recordFile(layout, id));
  }
  eraseGarbage(context);
}
