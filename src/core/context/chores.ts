// Chores are done at low priority, one after another, by a repository's single background worker. The worker holds the
// `chores` lock. Whoever finds that lock taken leaves a request, which the worker reads before it ends.

import { constants, setPriority } from "node:os";
import { join } from "node:path";
import { orNull, tolerating } from "../../base/model/error.ts";
import { entryPoint } from "../../base/system/entry-points.ts";
import { listFolder, readText, removeTree, writeAtomically } from "../../base/system/files.ts";
import { isLocked, type Lock, lockOn, tryLock } from "../../base/system/lock.ts";
import { startDetached } from "../../base/system/spawn.ts";
import { type Layout, lockFile } from "../store/layout.ts";
import type { Context } from "./context.ts";

/** Most urgent first. */
const CHORES = ["warm", "tidy", "sweep", "runners"] as const;
export type Chore = (typeof CHORES)[number];

/** The worker is born holding its lock, as this descriptor, so that no second one starts while Node is loading. */
const LOCK_DESCRIPTOR = 3;

const workerLock = (layout: Layout): string => lockFile(layout, "chores");
const requestsFolder = ({ home }: Layout): string => join(home, "chores");

export const isDoingChores = (layout: Layout): boolean => isLocked(workerLock(layout));

/** The worker's lock, or null if a worker is at it and has been left the request. */
function lockOrRequest(layout: Layout, chore: Chore): Lock | null {
  const lock = tryLock(workerLock(layout));
  if (lock) return lock;
  writeAtomically(
    join(requestsFolder(layout), `${chore} ${encodeURIComponent(layout.baseGitDir)}.request`),
    layout.base,
  );
  // The worker may have ended without seeing the request.
  return tryLock(workerLock(layout));
}

/** Has a chore done in a process that outlives this one. The variable lets `uninstall` find that process. */
export function startChore({ layout, env }: Context, chore: Chore): void {
  // On a full disk, `doctor` reports what is left undone.
  const lock = tolerating(["ENOSPC", "EDQUOT"], () => lockOrRequest(layout, chore));
  if (lock === null) return;
  const launch = {
    argv: [...entryPoint("worker"), chore, layout.base],
    cwd: "/",
    env: { ...env, GZ_IA_WORKER: layout.home },
  };
  const pid = startDetached(launch, ["ignore", "ignore", "ignore", lock.descriptor]);
  lock.release();
  // Set from here, since Node's own start would compete with the command that is ending. Its scheduling group is
  // left alone: starved on a busy machine, a chore would hold up whoever waits for a session's lock.
  if (pid !== undefined) orNull(() => setPriority(pid, constants.priority.PRIORITY_LOW));
}

function requests(layout: Layout): { chore: Chore; file: string }[] {
  const names = listFolder(requestsFolder(layout)).filter((name) => name.endsWith(".request"));
  return CHORES.flatMap((chore) =>
    names
      .filter((name) => name.startsWith(`${chore} `))
      .map((name) => ({ chore, file: join(requestsFolder(layout), name) })),
  );
}

/** The worker's loop: does what has been requested, from any checkout of the repository, until nothing is left. */
export async function serveRequests(
  layout: Layout,
  perform: (chore: Chore, base: string) => Promise<void>,
): Promise<void> {
  let lock: Lock | null = lockOn(LOCK_DESCRIPTOR);
  while (lock !== null) {
    // In rounds, so that a chore which is requested again and again does not keep the others waiting.
    for (const { chore, file } of requests(layout)) {
      const base = readText(file);
      removeTree(file);
      if (base !== null) await perform(chore, base);
    }
    lock.release();
    lock = requests(layout).length > 0 ? tryLock(workerLock(layout)) : null;
  }
}
