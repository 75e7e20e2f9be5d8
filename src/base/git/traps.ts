import { readdirSync, readlinkSync, type Stats, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { HarnessError, hint, orNull } from "../model/error.ts";
import { listOf } from "../model/text.ts";
import { whileRunning } from "../system/poll.ts";
import type { ChildProcess } from "../system/spawn.ts";
import { readPlainFile } from "../system/untrusted-files.ts";
import { waitOf } from "../system/waiting.ts";

// Git opens some files of a work tree without asking what they are. A trap is one that it would never finish reading:
// a pipe, a device, or a huge file. No time limit can tell a trap from a large tree, so git is stopped only on evidence.

const RULE_FILES = new Set([".gitignore", ".gitattributes", ".gitmodules"]);
/** What git reads of a nested repository, to tell whether it is one and which commit it is at. */
const REPOSITORY_FILES = ["HEAD", "commondir", "config", "config.worktree", "index", "packed-refs"];
const LARGEST_BYTES = 1024 ** 3;
const GLANCE_MS = 40;
/** Where the kernel does not say what a process waits for, the tree is searched after this long, then half as often. */
const FIRST_SEARCH_MS = 3000;

/** Paths here have one character a byte, since names need not be UTF-8. */
const bytes = (path: string): Buffer => Buffer.from(path, "latin1");

/** What cannot be opened cannot trap git either. */
const targetOf = (path: string): Stats | null => orNull(() => statSync(bytes(path)));

function isTrap(path: string): boolean {
  const stats = targetOf(path);
  if (stats === null || stats.isDirectory()) return false;
  if (stats.isFile()) return stats.size > LARGEST_BYTES;
  return orNull(() => readlinkSync(bytes(path), "utf8")) !== "/dev/null";
}

/** The path that a one-line file such as `.git` or `HEAD` gives. */
function pathIn(file: string, prefix: string): string | null {
  const line = readPlainFile(bytes(file))?.trimEnd();
  return line?.startsWith(prefix)
    ? resolve(dirname(file), Buffer.from(line.slice(prefix.length)).toString("latin1"))
    : null;
}

function repositoryFiles(dotGit: string): string[] {
  const gitDir = pathIn(dotGit, "gitdir: ") ?? dotGit;
  const branch = pathIn(join(gitDir, "HEAD"), "ref: ");
  const folders = new Set([gitDir, pathIn(join(gitDir, "commondir"), "") ?? gitDir]);
  return [...[...folders].flatMap((folder) => REPOSITORY_FILES.map((name) => join(folder, name))), branch ?? dotGit];
}

function findTraps(workTree: string): string[] {
  const traps: string[] = [];
  const folders = [Buffer.from(workTree).toString("latin1")];
  for (const folder of folders) {
    for (const entry of orNull(() => readdirSync(bytes(folder), { withFileTypes: true, encoding: "latin1" })) ?? []) {
      const path = `${folder}/${entry.name}`;
      if (entry.name === ".git") traps.push(...repositoryFiles(path).filter(isTrap));
      else if (entry.isDirectory()) folders.push(path);
      else if (RULE_FILES.has(entry.name) && isTrap(path)) traps.push(path);
    }
  }
  return traps.map((path) => bytes(path).toString()).sort();
}

function trapError(workTree: string, traps: string[]): HarnessError {
  if (traps.length === 0) {
    return new HarnessError("failed", `Git is kept waiting by a named pipe in ${workTree}.`, [
      hint("Find it, and remove it", ["find", "-L", workTree, "-type", "p"]),
    ]);
  }
  const message = `Git would never finish reading ${listOf(traps, 3)}: it is a pipe, a device or a huge file.`;
  return new HarnessError("failed", message, [hint("Remove it", ["rm", ...traps.slice(0, 3)])], traps);
}

/** Stops a git process if it falls into a trap, having told `onCaught` why. */
export function watchForTraps(git: ChildProcess, workTree: string, onCaught: (error: HarnessError) => void): void {
  let [waitedMs, searchAtMs, hasSearchedForDevice] = [0, FIRST_SEARCH_MS, false];
  const stopWatching = whileRunning(git, GLANCE_MS, () => {
    waitedMs += GLANCE_MS;
    const wait = git.pid === undefined ? null : waitOf(git.pid);
    // A device may be the terminal, at which git asks for a password.
    const isSuspect = waitedMs >= searchAtMs || (wait === "device" && !hasSearchedForDevice);
    if (wait !== "pipe" && !isSuspect) return;
    if (waitedMs >= searchAtMs) searchAtMs *= 2;
    hasSearchedForDevice ||= wait === "device";
    const traps = findTraps(workTree);
    // A pipe that was deleted after git began to wait can no longer be found.
    if (traps.length === 0 && wait !== "pipe") return;
    onCaught(trapError(workTree, traps));
    stopWatching();
    git.kill();
  });
}
