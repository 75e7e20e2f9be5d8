import { closeSync, openSync } from "node:fs";
import type { Launch } from "../model/launch.ts";
import { headline } from "../model/text.ts";
import { type ChildProcess, capture } from "../system/spawn.ts";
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

/** A number is the descriptor of a file. */
type Streams = { input?: Buffer | number; output?: number; expect?: number[] };

async function runOn(side: Side, args: string[], { input, output, expect = [] }: Streams): Promise<Buffer> {
  const { confined } = side;
  const launch = gitLaunch(side, [...LITERAL, ...args]);
  const watch = confined && ((child: ChildProcess): void => stopIfHeld(child, "SIGUSR1"));
  const result = await capture(confined?.wrap(launch) ?? launch, input, watch, output);
  if (result.status === 0 || expect.includes(result.status)) return result.stdout;
  const failure = gitFailure(args, result);
  if (!confined || /^bwrap: |No space left|quota exceeded/.test(result.stderr)) throw failure;
  if (result.signal === "SIGUSR1") throw new Unsound("Git is kept waiting by a pipe or a device in its directory.");
  throw new Unsound(headline(confined.translate(failure.message), 1000));
}

/** Input and output are one character a byte, like a `RawPath`. */
export async function ask(side: Side, args: string[], input?: Buffer, expect: number[] = []): Promise<string> {
  if (!side.confined) return (await runGit(side, [...LITERAL, ...args], { input, expect })).stdout.toString("latin1");
  return (await runOn(side, args, { input, expect })).toString("latin1");
}

export async function askLines(side: Side, args: string[], input?: Buffer): Promise<string[]> {
  return (await ask(side, args, input)).split("\n").slice(0, -1);
}

/** A pack can be larger than memory, so it goes through a file: git's output if there is `input`, else its input. */
export async function withPackFile(side: Side, args: string[], file: string, input?: Buffer): Promise<void> {
  const fd = openSync(file, input ? "w" : "r");
  await runOn(side, args, input ? { input, output: fd } : { input: fd }).finally(() => closeSync(fd));
}

export const lines = (items: string[]): Buffer => Buffer.from(items.map((item) => `${item}\n`).join(""), "latin1");

export const range = (tips: string[], known: string[]): Buffer => lines([...tips, ...known.map((id) => `^${id}`)]);

/** In the same order, with null for one that is missing. */
export async function objectTypes(side: Side, names: string[]): Promise<(string | null)[]> {
  if (names.length === 0) return [];
  const answers = await askLines(side, ["cat-file", "--batch-check=%(objecttype)"], lines(names));
  return answers.map((answer) => (answer.includes(" ") ? null : answer));
}
