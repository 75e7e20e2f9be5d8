import { closeSync, openSync } from "node:fs";
import type { Launch } from "../model/launch.ts";
import { headline } from "../model/text.ts";
import { type Captured, type ChildProcess, capture, ended, start } from "../system/spawn.ts";
import { stopIfHeld } from "../system/waiting.ts";
import { type Checkout, gitFailure, gitLaunch, runGit } from "./run.ts";

/** One of two git directories that are kept in step. */
export interface Side extends Checkout {
  /** For one that an agent writes, on which git must not run unconfined. */
  confined?: {
    wrap(launch: Launch): Launch;
    /** Rewrites the paths in git's messages as the user knows them. */
    translate(message: string): string;
    /** A folder with no file of the agent's, to stand for the work tree. */
    neutralFolder: string;
  };
}

/** The fault lies in what an agent wrote, so trying again will not help. */
export class Unsound extends Error {}

const LITERAL = ["--no-replace-objects", "-c", "core.splitIndex=false"];

function launchOn(side: Side, args: string[]): Launch {
  const launch = gitLaunch(side, [...LITERAL, ...args]);
  return side.confined?.wrap(launch) ?? launch;
}

function failureOn({ confined }: Side, args: string[], result: Omit<Captured, "stdout">): Error {
  const failure = gitFailure(args, result);
  if (!confined || /^bwrap: |No space left|quota exceeded/.test(result.stderr)) return failure;
  if (result.signal === "SIGUSR1") return new Unsound("Git is kept waiting by a pipe or a device in its directory.");
  return new Unsound(headline(confined.translate(failure.message), 1000));
}

function watch({ confined }: Side, child: ChildProcess): void {
  if (confined) stopIfHeld(child, "SIGUSR1");
}

/** Input and output are one character a byte, like a `RawPath`. */
export async function ask(side: Side, args: string[], input?: Buffer, expect: number[] = []): Promise<string> {
  if (!side.confined) return (await runGit(side, [...LITERAL, ...args], { input, expect })).stdout.toString("latin1");
  const result = await capture(launchOn(side, args), input, (child) => watch(side, child));
  if (result.status !== 0 && !expect.includes(result.status)) throw failureOn(side, args, result);
  return result.stdout.toString("latin1");
}

export async function askLines(side: Side, args: string[], input?: Buffer): Promise<string[]> {
  return (await ask(side, args, input)).split("\n").slice(0, -1);
}

/** A pack can be larger than memory, so it goes through a file: git's output if there is `input`, else its input. */
export async function withPackFile(side: Side, args: string[], file: string, input?: Buffer): Promise<void> {
  const fd = openSync(file, input ? "w" : "r");
  try {
    const child = start(launchOn(side, args), input ? ["pipe", fd, "pipe"] : [fd, "ignore", "pipe"]);
    watch(side, child);
    let stderr = "";
    child.stderr?.on("data", (chunk) => {
      stderr += chunk;
    });
    child.stdin?.on("error", () => {}).end(input);
    const exit = await ended(child, "close");
    if (exit.status !== 0) throw failureOn(side, args, { ...exit, stderr });
  } finally {
    closeSync(fd);
  }
}

export const lines = (items: string[]): Buffer => Buffer.from(items.map((item) => `${item}\n`).join(""), "latin1");

export const range = (tips: string[], known: string[]): Buffer => lines([...tips, ...known.map((id) => `^${id}`)]);

/** In the same order, with null for one that is missing. */
export async function objectTypes(side: Side, names: string[]): Promise<(string | null)[]> {
  if (names.length === 0) return [];
  const answers = await askLines(side, ["cat-file", "--batch-check=%(objecttype)"], lines(names));
  return answers.map((answer) => (answer.includes(" ") ? null : answer));
}
