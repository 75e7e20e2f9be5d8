import { join } from "node:path";
import { HarnessError, hint } from "../model/error.ts";
import type { Launch } from "../model/launch.ts";
import type { Env } from "../model/session.ts";
import { type Captured, type ChildProcess, capture } from "../system/spawn.ts";
import { type Answers, isObjectId } from "./answers.ts";
import { watchForTraps } from "./traps.ts";

/** A work tree and its git directory, both named so that git never searches for either. */
export interface Checkout {
  gitDir: string;
  workTree: string;
  /** Already passed through `withoutGitLocation`. */
  env: Env;
  /** Set where an agent writes the files. No git command is then left waiting on one of them. */
  untrusted?: true;
  /** The folder in which its checkpoints keep large files. */
  largeFiles?: string;
  /** What git has already said about this repository's objects. */
  answers?: Answers;
  /** Set where an agent writes the git directory too, so that git must not run on it unconfined. */
  confined?: {
    wrap(launch: Launch): Launch;
    /** Stops a git that the agent's files keep waiting. */
    watch(git: ChildProcess): void;
    /** The error to throw when git has failed. */
    blame(failure: HarnessError, result: Captured): Error;
    /** A folder with no file of the agent's, to stand for the work tree. */
    neutralFolder: string;
  };
}

export interface GitOptions {
  /** A number, here or as `output`, is the descriptor of a file. */
  input?: string | Uint8Array | number;
  output?: number;
  env?: Env;
  /** Exit statuses besides 0 that are answers and not failures. */
  expect?: number[];
  /** Hooks are off unless the step is one that the developer's hooks should see. */
  hooks?: boolean;
  /** For a command that has been asked to report its progress. */
  onProgress?: OnProgress;
  /** Every revision that the command names, if its answer depends on those alone. For full ids, git is asked once. */
  about?: string[];
  /** With `about`: the answer depends on git's settings too. It may begin with the id of an object that git wrote. */
  bySettings?: "reads" | "writes";
}

export type OnProgress = (percent: number) => void;

const PROGRESS_LINE = /[^\r\n]*: +(\d+)% \(\d+\/\d+\)[^\r\n]*[\r\n]/g;

/**
 * A file name as git's bytes, one character a byte. Names need not be UTF-8, so those that go back to git or to
 * the file system stay in this form.
 */
export type RawPath = string & { readonly raw: unique symbol };

export const toRaw = (path: string): RawPath => Buffer.from(path).toString("latin1") as RawPath;
export const fromRaw = (path: string): string => Buffer.from(path, "latin1").toString();
export const rawLocation = (folder: string, path: RawPath): Buffer => Buffer.from(join(toRaw(folder), path), "latin1");
export const rawInput = (fields: string[]): Buffer =>
  Buffer.from(fields.map((field) => `${field}\0`).join(""), "latin1");

const settingFlags = (settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);

/** By default git gives up on a ref's lock within a second, which is too soon when dozens of sessions share it. */
const SETTINGS = settingFlags([
  "gc.auto=0",
  "maintenance.auto=false",
  "core.packedRefsTimeout=10000",
  "reftable.lockTimeout=10000",
]);

/** Newer git also takes hooks from config, whatever the hooks path. */
const NO_HOOKS = settingFlags([
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  ...["reference-transaction", "post-index-change", "post-checkout"].map((event) => `hook.${event}.enabled=false`),
]);

/** With weaker settings, git misses an edit that keeps a file's size and modification time. */
const SEE_EVERY_EDIT = settingFlags(["core.trustctime=true", "core.checkStat=default"]);

export function gitLaunch(at: Checkout, args: string[], options: GitOptions = {}): Launch {
  const launch = {
    argv: ["git", ...(options.hooks ? [] : NO_HOOKS), ...SETTINGS, ...(at.untrusted ? SEE_EVERY_EDIT : []), ...args],
    cwd: at.workTree,
    env: { ...at.env, GIT_DIR: at.gitDir, GIT_WORK_TREE: at.workTree, GIT_OPTIONAL_LOCKS: "0", ...options.env },
  };
  return at.confined?.wrap(launch) ?? launch;
}

export function gitFailure(args: string[], { status, stderr }: Pick<Captured, "status" | "stderr">): HarnessError {
  const command = args.find((word, index) => !word.startsWith("-") && args[index - 1] !== "-c");
  return new HarnessError("git-failed", `git ${command} failed: ${stderr.trim() || `exit status ${status}`}`, [
    hint("Fix what git reports and run the command again, or check the set-up", ["gz-ia", "doctor"]),
  ]);
}

const questionOf = (at: Checkout, args: string[], { input, env, bySettings }: GitOptions = {}): string =>
  JSON.stringify([args, input, env, bySettings && at.gitDir]);

/** For an answer that follows from another, as a commit's tree does from making the commit. */
export function noteAnswer(at: Checkout, args: string[], text: string): void {
  at.answers?.note(questionOf(at, args), { status: 0, signal: null, stdout: Buffer.from(text), stderr: "" });
}

export async function runGit(at: Checkout, args: string[], options: GitOptions = {}): Promise<Captured> {
  const { answers } = at;
  const { about, bySettings } = options;
  if (!answers || !about?.every(isObjectId) || (bySettings && !answers.hasFixedSettings))
    return startGit(at, args, options);
  const question = questionOf(at, args, options);
  const known = answers.recall(question);
  if (known) return known;
  const result = await startGit(at, args, options);
  const written = bySettings === "writes" ? result.stdout.toString("latin1", 0, 64).match(/^\w+/)?.[0] : undefined;
  // Git also answers "no" for an object that it could not read, and then says so.
  if (result.stderr === "") answers.note(question, { ...result, written });
  return result;
}

async function startGit(at: Checkout, args: string[], options: GitOptions): Promise<Captured> {
  let trap: HarnessError | undefined;
  const watch = (child: ChildProcess): void => {
    if (at.confined) at.confined.watch(child);
    else if (at.untrusted) watchForTraps(child, at.workTree, (error) => (trap = error));
    if (options.onProgress === undefined) return;
    child.stderr?.on("data", (chunk: Buffer) => {
      for (const [, percent] of chunk.toString().matchAll(PROGRESS_LINE)) options.onProgress?.(Number(percent));
    });
  };
  const result = await capture(gitLaunch(at, args, options), options.input, watch, options.output);
  if (trap) throw trap;
  if (options.onProgress) result.stderr = result.stderr.replace(PROGRESS_LINE, "");
  if (result.status === 0 || options.expect?.includes(result.status)) return result;
  // `git gc` may have taken an object that an answer names.
  at.answers?.forget();
  throw at.confined?.blame(gitFailure(args, result), result) ?? gitFailure(args, result);
}

/** Git's answer as text, without its last newline. */
export async function git(at: Checkout, args: string[], options?: GitOptions): Promise<string> {
  return (await runGit(at, args, options)).stdout.toString().replace(/\n$/, "");
}

export async function gitLines(at: Checkout, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(at, args, options)).split("\n").filter(Boolean);
}

/** The fields of a `-z` answer. */
export async function gitFields(at: Checkout, args: string[], options?: GitOptions): Promise<RawPath[]> {
  return (await runGit(at, args, options)).stdout.toString("latin1").split("\0").slice(0, -1) as RawPath[];
}

/** The same checkout, seen through another index file. */
export function withIndex(at: Checkout, indexFile: string): Checkout {
  return { ...at, env: { ...at.env, GIT_INDEX_FILE: indexFile } };
}
