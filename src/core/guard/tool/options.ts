import { parseArgs } from "node:util";
import { refuseTooInvolved } from "./scope.ts";

// `parseArgs` slows down sharply on very long lists, and makes a list of `-abc` too.
const MAX_ARGUMENTS = 10_000;

/** Another program's arguments. Options are named without dashes, several spellings in one string: "t target". */
export interface Options {
  operands: string[];
  /** The arguments from the first operand on, as they came. */
  rest: string[];
  /** The operands after `--`; null when there is no `--`. */
  afterDashes: string[] | null;
  has(names: string): boolean;
  values(names: string): string[];
}

/** `valued` names the options that take a value. Any other is a switch. */
export function readOptions(args: string[], valued = ""): Options {
  const count = args.reduce((sum, word) => sum + (/^-\w+/.exec(word)?.[0].length ?? 1), 0);
  if (count > MAX_ARGUMENTS) refuseTooInvolved();
  const options = Object.fromEntries(wordsOf(valued).map((name) => [name, { type: "string" as const }]));
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const operands = tokens.filter((token) => token.kind === "positional");
  const dashes = tokens.find((token) => token.kind === "option-terminator");
  const flags = tokens.filter((token) => token.kind === "option");
  const named = (names: string) => flags.filter((flag) => wordsOf(names).includes(flag.name));
  return {
    operands: operands.map((token) => token.value),
    rest: args.slice(operands[0]?.index ?? args.length),
    afterDashes: dashes ? operands.filter((token) => token.index > dashes.index).map((token) => token.value) : null,
    has: (names) => named(names).length > 0,
    values: (names) => named(names).flatMap((flag) => flag.value ?? []),
  };
}

/** For a program whose own options end at its first operand, as those of `env` and `git` do. */
export function readLeadingOptions(args: string[], valued = ""): Options {
  const { rest } = readOptions(args, valued);
  return { ...readOptions(args.slice(0, args.length - rest.length), valued), rest };
}

export function wordsOf(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}

/** A look-up table in which one entry may serve several names: `{ "rm rmdir": rule }`. */
export function byName<T>(entries: Record<string, T>): Map<string, T> {
  return new Map(Object.entries(entries).flatMap(([names, entry]) => wordsOf(names).map((name) => [name, entry])));
}
