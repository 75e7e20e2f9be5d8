// Asks git about objects and refs as they are stored, where two git directories are kept in step.

import { closeSync, openSync } from "node:fs";
import { type Checkout, runGit } from "./run.ts";

/** The fault lies in what an agent wrote, so trying again will not help. */
export class Unsound extends Error {}

const LITERAL = ["--no-replace-objects", "-c", "core.splitIndex=false"];

/** Input and output are one character a byte, like a `RawPath`. */
export async function ask(side: Checkout, args: string[], input?: Buffer, expect: number[] = []): Promise<string> {
  return (await runGit(side, [...LITERAL, ...args], { input, expect })).stdout.toString("latin1");
}

export async function askLines(side: Checkout, args: string[], input?: Buffer): Promise<string[]> {
  return (await ask(side, args, input)).split("\n").slice(0, -1);
}

/** A pack can be larger than memory, so it goes through a file: git's output if there is `input`, else its input. */
export async function withPackFile(side: Checkout, args: string[], file: string, input?: Buffer): Promise<void> {
  const fd = openSync(file, input ? "w" : "r");
  await runGit(side, [...LITERAL, ...args], input ? { input, output: fd } : { input: fd }).finally(() => closeSync(fd));
}

export const lines = (items: string[]): Buffer => Buffer.from(items.map((item) => `${item}\n`).join(""), "latin1");

export const range = (tips: string[], known: string[]): Buffer => lines([...tips, ...known.map((id) => `^${id}`)]);

/** The type of each of these objects that is there. */
export async function objectTypes(side: Checkout, names: string[]): Promise<Map<string, string>> {
  if (names.length === 0) return new Map();
  const answers = await askLines(side, ["cat-file", "--batch-check=%(objecttype)"], lines(names));
  return new Map(
    answers.flatMap((answer, position) => (answer.includes(" ") ? [] : [[names[position] ?? "", answer]])),
  );
}

/** A partial clone would otherwise ask its remote for each object that it lacks. Older git knows only the second variable. */
export function offline(at: Checkout): Checkout {
  return { ...at, env: { ...at.env, GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" } };
}
