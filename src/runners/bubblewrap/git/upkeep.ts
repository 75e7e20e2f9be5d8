import { renameSync } from "node:fs";
import { join } from "node:path";
import { readSettings, type Setting } from "../../../base/git/config.ts";
import { isWholeGitDir } from "../../../base/git/private-directory.ts";
import { hint } from "../../../base/model/error.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { handleOf } from "../../../base/model/session.ts";
import { exists, randomId } from "../../../base/system/files.ts";
import { withLock } from "../../../base/system/lock.ts";
import { type Context, warnInSession } from "../../../core/context/context.ts";
import type { RunnerFault } from "../../runner.ts";
import { gitDirsOf, type PrivateGit, sandboxLock, WRECK } from "./directories.ts";
import { endBackOff, exchange, keepInStep, privateGitIfUsable, tryExchange } from "./exchange.ts";
import { clearDeadLocks, isIdle, registerLaunch } from "./launches.ts";
import { createPrivateGit } from "./set-up.ts";
import { writeTrouble } from "./trouble.ts";

/** Call under the sandbox's lock. The wreck may hold a stash or commits that never came out, so it is kept. */
function rebuild(context: Context, session: PrivateGit, settings: Promise<Setting[]>): Promise<boolean> {
  if (exists(session.path)) {
    const wreck = join(session.folder, WRECK + randomId());
    renameSync(session.path, wreck);
    warnInSession(context, session.record.id, {
      message: `The sandbox of ${handleOf(session.record)} has a new git directory, made from the last good commit.`,
      hints: [`The old one is kept, with any stash and commits that never came out, in ${wreck}`],
    });
  }
  writeTrouble(session, null);
  return createPrivateGit(session, context.layout, settings);
}

/**
 * Readies the private git directory for one launch, making it if there is none that git could open, and keeps it in
 * step from then on. Gives what to call when the sandbox has ended.
 */
export async function openPrivateGit(
  context: Context,
  session: PrivateGit,
  settings: Promise<Setting[]>,
): Promise<() => Promise<void>> {
  const lock = sandboxLock(context.layout, session.record.id);
  const isInStep = await withLock(lock, () => !isWholeGitDir(session.path) && rebuild(context, session, settings));
  if (!isInStep) await exchange(context, session.record);
  const endLaunch = await withLock(lock, () => {
    clearDeadLocks(session);
    return registerLaunch(session);
  });
  const stopWatching = keepInStep(context, session);
  return async () => {
    await stopWatching();
    endLaunch();
    endBackOff(session);
    await exchange(context, session.record);
  };
}

export async function findFault(context: Context, record: SessionRecord): Promise<RunnerFault | null> {
  const session = privateGitIfUsable(context, record);
  if (session === null) return null;
  endBackOff(session);
  const trouble = await tryExchange(context, session);
  if (trouble === null || trouble.kind === "entries") return null;
  const message = `the commits of session ${handleOf(record)} cannot leave its sandbox: ${trouble.message}`;
  if (trouble.kind === "passing") return { message };
  if (!isIdle(session))
    return { message, hints: [hint("Stop it, then repair it", ["gz-ia", "kill", handleOf(record)])] };
  const repair = (): Promise<unknown> =>
    withLock(sandboxLock(context.layout, record.id), async () => {
      if (isIdle(session)) await rebuild(context, session, readSettings(gitDirsOf(session).outer));
    });
  return { message, repair };
}
