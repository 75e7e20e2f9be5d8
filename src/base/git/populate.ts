import { closeSync, linkSync, openSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { makeFolder, readText, removeTree, unlessMissing, writeAtomically } from "../system/files.ts";
import { ended, start, startDetached } from "../system/spawn.ts";
import { lastValue, type Setting } from "./config.ts";
import { copyFilterKeys } from "./filter-keys.ts";
import { FULL_STAT, indexOf } from "./index-file.ts";
import type { Repository } from "./repository.ts";
import { type Checkout, git, gitFields, gitLaunch, type OnProgress, type RawPath, runGit, withIndex } from "./run.ts";

/** An index that stands alone, so that it can be moved, and that hides no edit. */
const PLAIN_INDEX = ["-c", "core.splitIndex=false", "-c", "core.ignoreStat=false"];
const SHAPING_KEYS =
  /^(core\.(autocrlf|eol|symlinks|filemode|ignorecase|precomposeunicode|sparsecheckout\w*|sharedrepository)$|(filter|index|feature|attr|sparse)\.|lfs\.(fetch|skip))/;

function readTree(at: Checkout, settings: Setting[], args: string[], onProgress?: OnProgress): Promise<string> {
  const workers = lastValue(settings, "checkout.workers") ?? "0";
  const config = [...PLAIN_INDEX, "-c", `checkout.workers=${workers}`];
  const flags = ["-u", "--no-recurse-submodules", ...(onProgress ? ["-v"] : [])];
  return git(at, [...config, "read-tree", ...flags, ...args], { onProgress });
}

/** Writes each file that is missing or out of date, with a worker for each core unless the user has chosen a number. */
export async function checkOut(
  at: Checkout,
  settings: Setting[],
  commit: string,
  onProgress?: OnProgress,
): Promise<void> {
  await readTree(at, settings, ["--reset", commit], onProgress);
}

/** Touches only the files that differ between the two commits. */
export async function moveCheckout(at: Checkout, settings: Setting[], from: string, to: string): Promise<void> {
  await readTree(at, settings, ["-m", from, to]);
}

/** Everything besides the commit that decides what a checkout writes. Equal answers mean equal checkouts. */
export function checkoutRecipe(at: Checkout, commonDir: string, settings: Setting[]): string {
  const home = at.env.HOME ?? "";
  const ownAttributes =
    lastValue(settings, "core.attributesfile")?.replace(/^~(?=\/)/, () => home) ??
    join(at.env.XDG_CONFIG_HOME || join(home, ".config"), "git/attributes");
  const files = [resolve(at.workTree, ownAttributes), join(commonDir, "info/attributes"), sparsePatternsFile(at)];
  return JSON.stringify([
    [...new Map(settings.filter(({ key }) => SHAPING_KEYS.test(key)).map(({ key, value }) => [key, value]))],
    files.map(readText),
    [at.env.GIT_LFS_SKIP_SMUDGE, at.env.GIT_ATTR_SOURCE],
  ]);
}

/** A change to one of these can alter files that are the same in both commits. */
export const isShapingFile = (path: string): boolean => /(^|\/)\.(gitattributes|lfsconfig)$/.test(path);

const sparsePatternsFile = (at: Checkout): string => join(at.gitDir, "info/sparse-checkout");

/**
 * An empty checkout that shares the base's objects, config and sparse patterns, as a new worktree would, but that
 * git lists nowhere.
 */
export function makeUnregisteredCheckout(base: Repository, at: Checkout, commit: string): void {
  makeFolder(at.workTree);
  writeAtomically(join(at.gitDir, "HEAD"), `${commit}\n`);
  writeAtomically(join(at.gitDir, "commondir"), `${base.commonDir}\n`);
  copyFilterKeys(base.gitDir, at.gitDir);
  for (const name of ["config.worktree", "info/sparse-checkout"]) {
    const content = unlessMissing(() => readFileSync(join(base.gitDir, name)));
    if (content) writeAtomically(join(at.gitDir, name), content);
  }
}

/** Whether every file still has the size, times and inode that the index noted. */
export async function isUntouched(at: Checkout): Promise<boolean> {
  const args = [...FULL_STAT, "diff-files", "--quiet", "--ignore-submodules=all"];
  return (await runGit(at, args, { expect: [1] })).status === 0;
}

/** Every folder of a commit, submodules included. */
export function foldersOf(at: Checkout, commit: string): Promise<RawPath[]> {
  return gitFields(at, ["ls-tree", "-r", "-d", "-z", "--name-only", "--full-tree", commit], { about: [commit] });
}

/**
 * Git rereads, on every status, each file written in the same second as the index. This checks those files once
 * that second is over and then dates the index later. It works on a second name for the file, so it needs no lock
 * and cannot date an index that git has since replaced.
 */
export function settleIndexLater(at: Checkout): void {
  const alias = `${indexOf(at)}.settling`;
  removeTree(alias);
  linkSync(indexOf(at), alias);
  const check = gitLaunch(withIndex(at, alias), ["diff-files", "--quiet", "--ignore-submodules=all"]);
  const script = `i=$GIT_INDEX_FILE; sleep 1.1; touch "$i.time" && nice "$@" && touch -c -m -r "$i.time" "$i"; rm -f "$i" "$i.time"`;
  startDetached({ ...check, argv: ["sh", "-c", script, "sh", ...check.argv] });
}

export function postCheckoutCommand(commit: string): string[] {
  return ["git", "hook", "run", "--ignore-missing", "post-checkout", "--", "0".repeat(commit.length), commit, "1"];
}

/**
 * Runs the hook with the arguments that `git worktree add` gives it. Its output goes to a file, because a job that
 * it leaves in the background would hold a pipe open.
 */
export async function runPostCheckout(at: Checkout, commit: string, log: string): Promise<number> {
  const launch = { argv: postCheckoutCommand(commit), cwd: at.workTree, env: at.env };
  const output = openSync(log, "w");
  try {
    return (await ended(start(launch, ["ignore", output, output]))).status;
  } finally {
    closeSync(output);
  }
}
