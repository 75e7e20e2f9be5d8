import { dirname, join, resolve } from "node:path";
import { listFolder, readText, removeTree, statOf, writeAtomically } from "../system/files.ts";
import { readPlainFile } from "../system/untrusted-files.ts";
import { hasFilterKeys, unlockLike } from "./filter-keys.ts";
import type { Repository } from "./repository.ts";
import { type Checkout, git } from "./run.ts";
import { gitDirOf } from "./submodule-changes.ts";

/** Makes a worktree that holds nothing but its `.git` file. Given a commit, it makes the branch too, with no upstream. */
export async function registerWorktree(base: Checkout, path: string, branch: string, commit?: string): Promise<void> {
  const flags = commit === undefined ? ["--force"] : ["--no-track", "-b", branch];
  await git(base, ["worktree", "add", "--quiet", "--no-checkout", ...flags, "--", path, commit ?? branch]);
  const gitDir = hasFilterKeys(base.gitDir) && gitDirOf(path);
  if (gitDir) await unlockLike(base, gitDir);
}

export function setRegisteredPath(gitDir: string, workTree: string): void {
  writeAtomically(join(gitDir, "gitdir"), `${join(workTree, ".git")}\n`);
}

/** Where git believes the worktree of this git directory is. */
export function registeredPath(gitDir: string): string | null {
  const pointer = readText(join(gitDir, "gitdir"))?.replace(/\n$/, "");
  return pointer ? dirname(resolve(gitDir, pointer)) : null;
}

/** A `.git` folder is a repository that someone made, with history of its own, and is not ours to replace. */
function pointsAtGitDir({ gitDir, workTree }: Checkout): boolean {
  return statOf(join(workTree, ".git"))?.isDirectory() || gitDirOf(workTree) === gitDir;
}

export function isLinked(checkout: Checkout): boolean {
  return pointsAtGitDir(checkout) && registeredPath(checkout.gitDir) === checkout.workTree;
}

/** Makes a worktree and its git directory point at each other. */
export function linkWorktree(checkout: Checkout): void {
  const { gitDir, workTree } = checkout;
  if (!pointsAtGitDir(checkout)) writeAtomically(join(workTree, ".git"), `gitdir: ${gitDir}\n`);
  if (registeredPath(gitDir) !== workTree) setRegisteredPath(gitDir, workTree);
}

/** The `locked` file is git's documented way to lock a worktree, and holds the reason. */
export function lockReason(gitDir: string): string | null {
  return readText(join(gitDir, "locked"))?.trim() ?? null;
}

export function setLockReason(gitDir: string, reason: string | null): void {
  if (reason === null) removeTree(join(gitDir, "locked"));
  else writeAtomically(join(gitDir, "locked"), reason);
}

/** The git directory of every checkout, the main one first. */
export function checkoutGitDirs({ commonDir }: Repository): string[] {
  return [commonDir, ...listFolder(join(commonDir, "worktrees")).map((name) => join(commonDir, "worktrees", name))];
}

/** The paths of the worktrees that have each branch checked out. */
export async function checkedOutBranches(at: Checkout): Promise<Map<string, string[]>> {
  const places = new Map<string, string[]>();
  let path = "";
  for (const line of (await git(at, ["worktree", "list", "--porcelain", "-z"])).split("\0")) {
    if (line.startsWith("worktree ")) path = line.slice("worktree ".length);
    if (!line.startsWith("branch ")) continue;
    const ref = line.slice("branch ".length);
    places.set(ref, [...(places.get(ref) ?? []), path]);
  }
  return places;
}

/** Whether some checkout is rebasing this branch. Its HEAD is detached meanwhile, so no list of worktrees shows that. */
export function isBeingRebased(repository: Repository, ref: string): boolean {
  return checkoutGitDirs(repository).some((gitDir) =>
    ["rebase-merge", "rebase-apply"].some((folder) => readPlainFile(join(gitDir, folder, "head-name"))?.trim() === ref),
  );
}
