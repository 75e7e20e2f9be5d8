import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { throwIfInterrupted } from "../system/signals.ts";
import { stoppedBySignal } from "../system/stop.ts";
import { type Checkout, git, runGit } from "./run.ts";

export interface HookedResult {
  ok: boolean;
  output: string;
}

/** Hooks must find the repository by themselves, as under the developer's own `git commit`, or their `cd` would not work. */
export async function runWithHooks(at: Checkout, args: string[], input?: string): Promise<HookedResult> {
  const env = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_OPTIONAL_LOCKS: undefined };
  const anyStatus = Array.from({ length: 255 }, (_, index) => index + 1);
  const { status, stdout, stderr } = await stoppedBySignal((mark) =>
    runGit(at, args, { hooks: true, env: { ...env, ...mark }, input, expect: anyStatus }),
  );
  return { ok: status === 0, output: `${stdout}${stderr}`.trim() };
}

export function runProjectHook(at: Checkout, name: string, args: string[] = []): Promise<HookedResult> {
  return runWithHooks(at, ["hook", "run", "--ignore-missing", name, "--", ...args]);
}

/** Commits the index with the developer's identity, hooks and signing. */
export function commitAsDeveloper(at: Checkout, message: string): Promise<HookedResult> {
  return runWithHooks(
    at,
    ["-c", "i18n.commitEncoding=UTF-8", "commit", "--quiet", "--cleanup=whitespace", "--file=-"],
    message,
  );
}

/** Gives the message as the developer's hooks leave it, or what they said against it. */
export async function tryMessage(at: Checkout, message: string, source: "message" | "merge"): Promise<HookedResult> {
  // Some hook managers read this file whichever one they are given.
  const file = join(at.gitDir, "COMMIT_EDITMSG");
  writeFileSync(file, `${message}\n`);
  const prepared = await runProjectHook(at, "prepare-commit-msg", [file, source]);
  const judged = prepared.ok ? await runProjectHook(at, "commit-msg", [file]) : prepared;
  throwIfInterrupted("Interrupted, so your checkout is as it was.");
  return judged.ok ? { ok: true, output: readFileSync(file, "utf8").trimEnd() } : judged;
}

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  /** Default: the developer, now. */
  author?: { name: string; email: string; date: string };
  sign: boolean;
}

/** Makes a commit with the developer's identity and key, and moves no ref. */
export function commitTreeAsDeveloper(
  at: Checkout,
  { tree, parents, message, author, sign }: NewCommit,
): Promise<string> {
  const flags = [sign ? "--gpg-sign" : "--no-gpg-sign", ...[...new Set(parents)].flatMap((parent) => ["-p", parent])];
  return git(at, ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", ...flags, tree], {
    input: `${message}\n`,
    env: author && { GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email, GIT_AUTHOR_DATE: author.date },
    ...(!sign && { about: [tree, ...parents], bySettings: "writes" }),
  });
}

export async function signsCommits(at: Checkout): Promise<boolean> {
  const args = ["config", "--type=bool", "--default=false", "commit.gpgSign"];
  return (await git(at, args, { about: [], bySettings: "reads" })) === "true";
}

export async function isSigned(at: Checkout, commit: string): Promise<boolean> {
  const [headers = ""] = (await git(at, ["cat-file", "commit", commit])).split("\n\n", 1);
  return /^gpgsig/m.test(headers);
}
