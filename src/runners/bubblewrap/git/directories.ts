import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { Gate } from "../../../base/git/gate.ts";
import type { RefListing } from "../../../base/git/mirror.ts";
import { refsStamp, sharedRefs, submoduleDirectories } from "../../../base/git/private-directory.ts";
import { type Repository, sessionCheckout } from "../../../base/git/repository.ts";
import type { Checkout } from "../../../base/git/run.ts";
import { Unsound } from "../../../base/git/side.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { branchRef } from "../../../base/model/session.ts";
import { headline } from "../../../base/model/text.ts";
import { exists, isAccessible, listFolder, readJson, writeJson } from "../../../base/system/files.ts";
import { type Captured, findProgram } from "../../../base/system/spawn.ts";
import { entriesOf, readPlainFile, stampOf } from "../../../base/system/untrusted-files.ts";
import { stopIfHeld } from "../../../base/system/waiting.ts";
import { type Layout, lockFile } from "../../../core/store/layout.ts";
import { sandboxFolder } from "../../../core/store/outside.ts";
import { INSIDE, inPlainBubblewrap } from "../bubblewrap.ts";
import { MountTable } from "../mounts.ts";

/** Where the sandbox shows the repository's git directory, and the session's outer one that the private one covers. */
export const COMMON_INSIDE = `${INSIDE}/repository`;
export const OUTER_INSIDE = `${INSIDE}/outer`;
const PLAIN_INSIDE = `${INSIDE}/plain`;

export const sandboxLock = (layout: Layout, id: string): string => lockFile(layout, `sandbox-${id}`);

/** A sandboxed session with a worktree. */
export interface PrivateGit {
  repository: Repository;
  record: SessionRecord;
  /** All that the sandbox keeps for it. The agent can write to `git` and `cache` in here, and to nothing else. */
  folder: string;
  /** The private git directory, by its path outside. */
  path: string;
}

export function privateGitOf(repository: Repository, layout: Layout, record: SessionRecord): PrivateGit {
  const folder = sandboxFolder(layout, record.id);
  return { repository, record, folder, path: join(folder, "git") };
}

/** Begins the name of a private git directory that was damaged and set aside. */
export const WRECK = "git-damaged-";

export const wrecksOf = ({ folder }: PrivateGit): string[] =>
  listFolder(folder).flatMap((name) => (name.startsWith(WRECK) ? join(folder, name) : []));

/** A git directory and its private copy: the session's own, or a submodule's. */
export interface GitDirs {
  outer: Checkout;
  commonDir: string;
  /** The private directory's path outside. */
  innerPath: string;
  /** The one branch that comes back. A submodule has none. */
  branch: string | null;
  /** Holds what both had after the last exchange. */
  notes: string;
}

/** `module` is a submodule's git directory relative to the session's, or empty for the session's own. */
export function gitDirsOf({ repository, record, folder, path }: PrivateGit, module = ""): GitDirs {
  const session = sessionCheckout(repository, record);
  const gitDir = join(session.gitDir, module);
  return {
    outer: { ...session, gitDir },
    commonDir: module === "" ? repository.commonDir : gitDir,
    innerPath: join(path, module),
    branch: module === "" ? branchRef(record.id) : null,
    notes: join(folder, "agreed", encodeURIComponent(module) || "session"),
  };
}

export function mountPrivateGit(mounts: MountTable, { repository, record, path }: PrivateGit): void {
  const { gitDir } = sessionCheckout(repository, record);
  mounts.add({ kind: "link", path: COMMON_INSIDE, target: realpathSync(repository.commonDir) });
  // Not the whole directory of a submodule, whose config may hold a password.
  for (const module of submoduleDirectories(gitDir)) {
    for (const part of ["objects", "lfs"].map((name) => join(module, name)))
      if (exists(join(gitDir, part)))
        mounts.add({ kind: "read-only", path: join(OUTER_INSIDE, part), source: join(gitDir, part) });
  }
  mounts.add({ kind: "writable", path: realpathSync(gitDir), source: path });
}

/**
 * Git on the private directory runs in a sandbox of its own, where nothing else can be written. It takes its config
 * from a stand-in common directory, so no setting or hook of the agent's is ever read.
 */
export function innerSide(session: PrivateGit, { outer, notes, innerPath }: GitDirs): Checkout {
  const mounts = new MountTable();
  const program = realpathSync(findProgram("git", outer.env) ?? "git");
  mounts.add({ kind: "temporary", path: "/run" });
  for (const path of [session.repository.commonDir, outer.workTree, program]) mounts.reveal(path);
  mountPrivateGit(mounts, session);
  mounts.add({ kind: "read-only", path: `${PLAIN_INSIDE}/config`, source: join(notes, "config") });
  for (const name of ["objects", "refs", "packed-refs", "logs", "shallow"]) {
    mounts.add({ kind: "link", path: `${PLAIN_INSIDE}/${name}`, target: join(outer.gitDir, name) });
  }
  const own = { GIT_COMMON_DIR: PLAIN_INSIDE, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const outsideOf = new Map([
    [PLAIN_INSIDE, innerPath],
    [realpathSync(gitDirsOf(session).outer.gitDir), session.path],
    [COMMON_INSIDE, session.repository.commonDir],
    [OUTER_INSIDE, gitDirsOf(session).outer.gitDir],
  ]);
  const blame = (failure: Error, { stderr, signal }: Captured): Error => {
    if (/^bwrap: |No space left|quota exceeded/.test(stderr)) return failure;
    if (signal === "SIGUSR1") return new Unsound("Git is kept waiting by a pipe or a device in its directory.");
    const message = [...outsideOf].reduce((text, [from, to]) => text.replaceAll(from, () => to), failure.message);
    return new Unsound(headline(message, 1000));
  };
  return {
    ...outer,
    env: { PATH: outer.env.PATH, ...own },
    confined: {
      wrap: (launch) => inPlainBubblewrap({ ...launch, argv: [program, ...launch.argv.slice(1)] }, mounts),
      watch: (git) => stopIfHeld(git, "SIGUSR1"),
      blame,
      neutralFolder: notes,
    },
  };
}

export function gateOf({ outer, commonDir, notes, branch }: GitDirs, known: string[]): Gate {
  return { into: outer, commonDir, quarantine: join(notes, "quarantine"), known, toleratesOldFlaws: branch === null };
}

/** Tell, without running git, whether either side has moved. */
export interface Stamps {
  refs: string;
  index: string;
}

export function outerStamps({ outer, commonDir, branch }: GitDirs): Stamps {
  return {
    refs: refsStamp(outer.gitDir, commonDir, branch, ["refs/heads", "refs/tags", "refs/remotes"]),
    index: stampOf(join(outer.gitDir, "index")),
  };
}

/** Commits inside that no ref names: a scratch worktree's detached HEAD, and the edits that a merge has set aside. */
export function unnamedTips({ innerPath }: GitDirs): string[] {
  const worktrees = entriesOf(join(innerPath, "worktrees")).filter(({ kind }) => kind === "folder");
  const files = [join(innerPath, "MERGE_AUTOSTASH"), ...worktrees.map(({ path }) => join(path, "HEAD"))];
  return files.flatMap((file) => readPlainFile(file)?.match(/^[0-9a-f]{40}(?:[0-9a-f]{24})?(?=\n?$)/)?.[0] ?? []);
}

export function stampsOf(dirs: GitDirs, outside = outerStamps(dirs)): Stamps {
  const inside = refsStamp(dirs.innerPath, dirs.innerPath, dirs.branch, ["refs"]);
  return {
    refs: [outside.refs, inside, ...unnamedTips(dirs)].join("|"),
    index: `${outside.index}|${stampOf(join(dirs.innerPath, "index"))}`,
  };
}

/** What both sides had after the last exchange. Whichever differs from it now is the one that moved. */
export interface LastExchange {
  /** The branch's full name while HEAD is on it, and otherwise HEAD's commit. */
  head: string | null;
  tip: string | null;
  mergeHead: string | null;
  /** Null while an exchange is under way, and after one has failed. */
  stamps: Stamps | null;
  holdsOtherWork: boolean;
  /** The paths whose staged entries the gate kept out. */
  refused?: string[];
  /** The tips of the agent's own refs, for which all that they borrow has been given a ref outside. */
  keptFor?: string[];
}

/** An agent may give a submodule a name too long for a file of notes, and then there is none. */
export const readLastExchange = ({ notes }: GitDirs): LastExchange | null =>
  isAccessible(notes, "read") ? readJson(join(notes, "state.json")) : null;
export const writeLastExchange = ({ notes }: GitDirs, last: LastExchange): void =>
  writeJson(join(notes, "state.json"), last);

/** The outer refs as they were last copied in. */
export const readKnownRefs = ({ notes }: GitDirs): Map<string, string> =>
  new Map(readJson(join(notes, "refs.json")) ?? []);
export const writeKnownRefs = (dirs: GitDirs, outside: RefListing): void =>
  writeJson(join(dirs.notes, "refs.json"), [...sharedRefs(outside)]);
