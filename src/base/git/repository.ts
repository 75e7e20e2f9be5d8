import { basename, dirname, join, resolve } from "node:path";
import { errnoOf, HarnessError, hint } from "../model/error.ts";
import type { Env } from "../model/session.ts";
import { exists } from "../system/files.ts";
import { type Captured, capture } from "../system/spawn.ts";
import { Answers } from "./answers.ts";
import type { Checkout } from "./run.ts";

/** A checkout, with the git directory that all the checkouts of its repository share. */
export interface Repository extends Checkout {
  commonDir: string;
}

/** Null only when git is not installed or no repository holds the folder. Any other trouble is an error. */
export async function findRepository(dir: string, env: Env): Promise<Repository | null> {
  const argv = ["git", "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir"];
  let result: Captured;
  try {
    result = await capture({ argv, cwd: dir, env });
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return null;
    throw error;
  }
  if (result.status === 0) {
    const [workTree = "", gitDir = "", commonDir = "", ...rest] = result.stdout.toString().split("\n");
    const places = { workTree, gitDir, commonDir: resolve(dir, commonDir) };
    if (rest.length === 1) return { ...places, env: searchingFrom(workTree, env), answers: new Answers() };
    throw new HarnessError("failed", "The repository's path has a line break in it.", ["Rename that folder."]);
  }
  const root = enclosingRepository(dir, env);
  if (root === null) return null;
  throw new HarnessError("git-failed", `git cannot work in ${dir}: ${result.stderr.trim()}`, [
    "Run gz-ia in a checkout, not in a bare repository or a git directory.",
    hint("If another user owns it and you trust them", ["git", "config", "--global", "--add", "safe.directory", root]),
  ]);
}

/**
 * We start git in sessions' worktrees, where `./bin` on the PATH would find an agent's program and run it outside
 * its sandbox. So a relative entry, or an empty one, means what it does in the developer's checkout.
 */
function searchingFrom(workTree: string, env: Env): Env {
  const absolute = (entry: string): string => (/^[/$]/.test(entry) ? entry : resolve(workTree, entry));
  const given = ["PATH", "LD_LIBRARY_PATH"].filter((name) => env[name]);
  return { ...env, ...Object.fromEntries(given.map((name) => [name, env[name]?.split(":").map(absolute).join(":")])) };
}

/** Tells "no repository" from "a repository that git refuses" without reading git's translated message. */
function enclosingRepository(dir: string, env: Env): string | null {
  const ceilings = env.GIT_CEILING_DIRECTORIES?.split(":") ?? [];
  for (let folder = dir; ; folder = dirname(folder)) {
    const isGitDir =
      basename(folder) === ".git" || ["HEAD", "objects", "refs"].every((name) => exists(join(folder, name)));
    if (isGitDir || exists(join(folder, ".git"))) return folder;
    if (folder === dirname(folder) || ceilings.includes(dirname(folder))) return null;
  }
}

/** Git's own folder for a session's worktree: its HEAD, index and `config.worktree`. */
export function worktreeGitDir(repository: Repository, id: string): string {
  return join(repository.commonDir, "worktrees", id);
}

/** Like the session's checkpoints, it stays where it is until the session can no longer be restored. */
export function largeFilesFolder(repository: Repository, id: string): string {
  return join(repository.commonDir, "gz-ia", "large", id);
}

export function sessionCheckout(repository: Repository, session: { id: string; path: string }): Checkout {
  return {
    gitDir: worktreeGitDir(repository, session.id),
    workTree: session.path,
    env: repository.env,
    answers: repository.answers,
    untrusted: true,
    largeFiles: largeFilesFolder(repository, session.id),
  };
}
