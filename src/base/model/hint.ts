import { shellWord } from "./text.ts";

/** A command to run next. Each front end shows it in its own terms: as a shell line, a key or a tool. */
export interface CommandHint {
  /** What it is for, such as "Bring it back". */
  purpose: string;
  /** The program and its arguments, unquoted. */
  command: string[];
  /** Shown after the command as it is: what the user must fill in, or a remark. */
  rest?: string;
}

/** What to do next: a command, or a sentence where no one command does it. */
export type Hint = CommandHint | string;

export function hint(purpose: string, command: string[], rest?: string): CommandHint {
  return rest === undefined ? { purpose, command } : { purpose, command, rest };
}

/** `inOwnTerms` lets a front end name its own way to do what a command does. Otherwise it is a line for a shell. */
export function hintText(next: Hint, inOwnTerms?: (command: string[]) => string | undefined): string {
  if (typeof next === "string") return next;
  const { purpose, command, rest } = next;
  return `${purpose}: ${inOwnTerms?.(command) ?? [...command.map(shellWord), ...(rest ? [rest] : [])].join(" ")}`;
}

export const hintLines = (hints: Hint[]): string[] => hints.map((next) => hintText(next));
