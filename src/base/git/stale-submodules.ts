// A pin is the commit that a tree or an index names for a submodule. The submodule's checkout may be at another.

import { join } from "node:path";
import { exists } from "../system/files.ts";
import { readPlainFile } from "../system/untrusted-files.ts";
import { independentCommits } from "./commits.ts";
import { GITLINK_MODE, pathChangesBetween, type TreeChange } from "./diff.ts";
import { putEntries } from "./index-file.ts";
import { type ReflogEntry, readReflog } from "./refs.ts";
import { type Checkout, fromRaw, git, gitLines } from "./run.ts";
import type { Status } from "./status.ts";
import { gitDirOf, listGitlinks } from "./submodule-changes.ts";

/** A raw diff for each line of `commits`: between its two commits, or from the parent of its one. */
function pinChanges(at: Checkout, commits: string[], paths: string[]): Promise<string> {
  const compare = ["diff-tree", "--stdin", "-r", "--raw", "--ignore-submodules=none", "--", ...paths];
  return git(at, ["--literal-pathspecs", ...compare], { input: commits.map((line) => `${line}\n`).join("") });
}

/** Text that holds every id which these paths had, at HEAD or at an ancestor that this checkout has stood on. */
async function earlierPins(at: Checkout, head: string, reflog: ReflogEntry[], paths: string[]): Promise<string> {
  const visited = [...new Set(reflog.map(({ commit }) => commit))];
  const abandoned = new Set(
    await gitLines(at, ["rev-list", "--stdin"], { input: [...visited, `^${head}`, ""].join("\n") }),
  );
  const pairs = visited.filter((commit) => !abandoned.has(commit)).map((commit) => `${head} ${commit}`);
  return (
    (await git(at, ["--literal-pathspecs", "ls-tree", head, "--", ...paths])) + (await pinChanges(at, pairs, paths))
  );
}

/**
 * A merge or rebase moves a submodule's entry and leaves its checkout behind, and staging that would take the move
 * back. In a scratch index where all is staged, this restores such entries. Gives the commit that each checkout is at.
 */
export async function unstageStaleSubmodules(scratch: Checkout, status: Status): Promise<Map<string, string>> {
  const { head, movedSubmodules: moved } = status;
  if (head === null || moved.length === 0) return new Map();
  const paths = moved.map(({ path }) => fromRaw(path));
  const reflog = await readReflog(scratch, "HEAD");
  const madeHere = reflog
    .filter(({ message }) => /^(commit|gz-ia: safety commit)/.test(message))
    .map(({ commit }) => commit);
  const [staged, earlier, ownMoves] = await Promise.all([
    listGitlinks(scratch),
    earlierPins(scratch, head, reflog, paths),
    pinChanges(scratch, madeHere, paths),
  ]);
  // A pin that was committed here is one that the checkout was at, so it has been moved away on purpose.
  const outrun = moved.filter(({ inIndex }) => !ownMoves.includes(`${inIndex} M`)).map(({ path }) => fromRaw(path));
  const stale = new Map(
    staged
      .filter(({ path, commit }) => outrun.includes(path) && earlier.includes(commit))
      .map(({ path, commit }) => [path, commit]),
  );
  const entries = moved
    .filter(({ path }) => stale.has(fromRaw(path)))
    .map(({ path, inIndex }) => ({ mode: GITLINK_MODE, id: inIndex, path }));
  await putEntries(scratch, entries);
  return stale;
}

/** Read from its files, since git is never run with a submodule's own config. */
function hasOnlyBeenAt(folder: string, commit: string): boolean {
  const gitDir = gitDirOf(folder);
  if (gitDir === null || readPlainFile(join(gitDir, "HEAD"))?.trim() !== commit) return false;
  const moves = readPlainFile(join(gitDir, "logs/HEAD"))?.split("\n").filter(Boolean) ?? [];
  // The clone's own first line names wherever the base's copy was.
  return moves.every((line) => line.split(" ")[1] === commit || line.includes("\tclone: "));
}

/**
 * Where the checkout was left behind, `git add -A` commits the old pin again.
 * Gives each pin that `tree` takes back to where it was at `start`, though the checkout has never been moved.
 */
export async function pinsSweptBack(at: Checkout, start: string, head: string, tree: string): Promise<TreeChange[]> {
  if (head === start || !exists(join(at.workTree, ".gitmodules"))) return [];
  const own = [head, "--not", "--exclude=harness/*", "--branches", "--remotes"];
  const boundary = (await gitLines(at, ["rev-list", "--boundary", ...own, "--"])).filter((line) =>
    line.startsWith("-"),
  );
  const [developers = head, another] = await independentCommits(
    at,
    boundary.map((line) => line.slice(1)),
  );
  if (another !== undefined) return [];
  const bumps = (await pathChangesBetween(at, start, developers)).filter(
    ({ oldMode, newMode }) => oldMode === GITLINK_MODE && newMode === GITLINK_MODE,
  );
  const swept: TreeChange[] = [];
  for (const change of bumps.length > 0 ? await pathChangesBetween(at, developers, tree) : []) {
    const path = fromRaw(change.path);
    const isTakenBack = bumps.some((bump) => bump.path === change.path && bump.oldId === change.newId);
    if (!isTakenBack || !hasOnlyBeenAt(join(at.workTree, path), change.newId)) continue;
    const subjects = await git(at, ["--literal-pathspecs", "rev-list", "--format=%s", ...own, "--", path]);
    if (!/^Revert /m.test(subjects)) swept.push(change);
  }
  return swept;
}
