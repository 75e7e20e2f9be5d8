import { setTimeout as sleep } from "node:timers/promises";
import { unfinishedCommandAt } from "../../../base/git/merge.ts";
import { submoduleDirectories } from "../../../base/git/private-directory.ts";
import { Unsound } from "../../../base/git/side.ts";
import { hint, toHarnessError } from "../../../base/model/error.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { handleOf } from "../../../base/model/session.ts";
import { headline, listOf, printableLine } from "../../../base/model/text.ts";
import { exists, isAccessible } from "../../../base/system/files.ts";
import { withLock } from "../../../base/system/lock.ts";
import { type Context, warnInSession } from "../../../core/context/context.ts";
import {
  type GitDirs,
  gitDirsOf,
  type PrivateGit,
  privateGitOf,
  readLastExchange,
  sandboxLock,
  stampsOf,
} from "./directories.ts";
import { clearDeadLocks, isIdle } from "./launches.ts";
import { adoptSubmodule } from "./set-up.ts";
import { readTrouble, type Trouble, writeTrouble } from "./trouble.ts";

const ATTEMPTS = 3;
const RETRY_MS = 100;
const WATCH_MS = 1000;
/** An exchange that failed on an unsound directory is not tried again for this many times as long as it took. */
const BACK_OFF = 100;

/** Null until the session's first launch, and for a caller that is itself in a sandbox and can change nothing. */
export function privateGitIfUsable({ repository, layout }: Context, record: SessionRecord): PrivateGit | null {
  if (!record.isWorktree || repository === null) return null;
  const session = privateGitOf(repository, layout, record);
  return isAccessible(session.folder, "write") && exists(session.path) ? session : null;
}

function allGitDirsOf(session: PrivateGit): GitDirs[] {
  return ["", ...submoduleDirectories(session.path)].map((module) => gitDirsOf(session, module));
}

function hasMoved(dirs: GitDirs): boolean {
  const [before, now] = [readLastExchange(dirs)?.stamps, stampsOf(dirs)];
  return before?.refs !== now.refs || before.index !== now.index;
}

const allStamps = (session: PrivateGit): string => JSON.stringify(allGitDirsOf(session).map((dirs) => stampsOf(dirs)));

type Failure = Pick<Trouble, "message" | "kind">;

/** Either side's git may hold a lock for a moment, hence the retries. */
async function exchangePatiently(session: PrivateGit, dirs: GitDirs): Promise<Failure | null> {
  const { exchangeDirectory } = await import("./exchange-directory.ts");
  // The session may have been deleted while this waited.
  for (let attempt = 1; exists(session.path) && exists(session.record.path) && hasMoved(dirs); attempt++) {
    try {
      clearDeadLocks(session);
      await exchangeDirectory(session, dirs, readLastExchange(dirs) ?? adoptSubmodule(session, dirs));
      break;
    } catch (error) {
      const kind = error instanceof Unsound ? "unsound" : "passing";
      if (attempt === ATTEMPTS || (kind === "unsound" && isIdle(session)))
        return { kind, message: printableLine(headline(toHarnessError(error).message, 1000)) };
      await sleep(RETRY_MS);
    }
  }
  return null;
}

function refusedEntriesOf(session: PrivateGit): Failure | null {
  const paths = allGitDirsOf(session).flatMap((dirs) => readLastExchange(dirs)?.refused ?? []);
  const names = paths.map((path) => headline(printableLine(path), 200));
  return paths.length === 0 ? null : { kind: "entries", message: listOf(names, 3) };
}

/** Gives what stands in the way, if anything does. */
export async function tryExchange(context: Context, session: PrivateGit): Promise<Trouble | null> {
  const known = readTrouble(session);
  if (known === null && !allGitDirsOf(session).some(hasMoved)) return null;
  if (known !== null && Date.now() < known.retryAt && known.stamps === allStamps(session)) return known;
  return withLock(sandboxLock(context.layout, session.record.id), async () => {
    const [began, stamps, wasIdle] = [Date.now(), allStamps(session), isIdle(session)];
    let failure: Failure | null = null;
    for (const dirs of allGitDirsOf(session)) {
      const own = await exchangePatiently(session, dirs);
      failure ??= own;
    }
    if (!exists(session.path)) return null;
    failure ??= refusedEntriesOf(session);
    const earlier = readTrouble(session);
    const trouble = failure && {
      ...failure,
      stamps,
      retryAt: failure.kind === "unsound" && wasIdle ? Date.now() + (Date.now() - began) * BACK_OFF : 0,
      isReported: earlier?.message === failure.message && earlier.isReported,
    };
    writeTrouble(session, trouble);
    return trouble;
  });
}

/** Makes the next exchange a real attempt, after a change that the stamps may not show. */
export function endBackOff(session: PrivateGit): void {
  const trouble = readTrouble(session);
  if (trouble !== null) writeTrouble(session, { ...trouble, retryAt: 0 });
}

function report(context: Context, record: SessionRecord, { kind, message }: Trouble): void {
  const handle = handleOf(record);
  const inside = ["gz-ia", "exec", handle, "--", "git"];
  if (kind === "entries") {
    warnInSession(context, record.id, {
      message: `What ${handle} has staged for ${message} stays in the sandbox, since \`git fsck\` would refuse it.`,
      hints: [hint("Unstage it", [...inside, "reset"])],
    });
    return;
  }
  warnInSession(context, record.id, {
    message: `The sandbox's commits in ${handle} could not be brought up to date: ${message}`,
    hints: [
      hint("Its files are not affected. Look at its git", [...inside, "status"]),
      ...(kind === "unsound" ? [hint("Or rebuild that from the last good commit", ["gz-ia", "doctor", "--fix"])] : []),
    ],
  });
}

/**
 * Brings the session's branch, HEAD and index out of its private git directory, and takes in what changed outside.
 * An agent can wreck that directory, which must not keep its files from being read or deleted: so this only warns,
 * and only once.
 */
export async function exchange(context: Context, record: SessionRecord): Promise<void> {
  const session = privateGitIfUsable(context, record);
  const trouble = session && (await tryExchange(context, session));
  if (!trouble || trouble.isReported) return;
  writeTrouble(session, { ...trouble, isReported: true });
  report(context, record, trouble);
}

/** Tells of commits or stash entries in the private git directory that the session's branch lacks, or may lack. */
export async function otherWork(context: Context, record: SessionRecord): Promise<string[]> {
  const session = privateGitIfUsable(context, record);
  if (session === null) return [];
  const trouble = await tryExchange(context, session);
  const isStuck = trouble !== null && trouble.kind !== "entries";
  if (!isStuck && !allGitDirsOf(session).some((dirs) => readLastExchange(dirs)?.holdsOtherWork)) return [];
  return [`The sandbox holds commits or stash entries that ${record.branch} lacks, so they are not in the diff.`];
}

/** A rebase, cherry-pick or bisect keeps its state in the private git directory, where git outside does not see it. */
export function unfinishedCommand(context: Context, record: SessionRecord): string | null {
  const session = privateGitIfUsable(context, record);
  return session && isAccessible(`${session.path}/.`, "read") ? unfinishedCommandAt({ gitDir: session.path }) : null;
}

/** Exchanges whenever a ref moves on either side, for those who look with plain git. Gives what stops it. */
export function keepInStep(context: Context, session: PrivateGit): () => Promise<void> {
  let running: Promise<unknown> | null = null;
  let tried = readLastExchange(gitDirsOf(session))?.stamps?.refs;
  const timer = setInterval(() => {
    const { refs } = stampsOf(gitDirsOf(session));
    if (running !== null || refs === tried) return;
    tried = refs;
    // Trouble is reported by the exchange at the end of the run, not into the agent's screen.
    running = tryExchange(context, session)
      .catch(() => null)
      .finally(() => {
        running = null;
      });
  }, WATCH_MS).unref();
  return async () => {
    clearInterval(timer);
    await running;
  };
}
