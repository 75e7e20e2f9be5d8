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

const EXIT_STATUS = {
  failed: 1,
  "not-found": 1,
  "git-failed": 1,
  "not-a-worktree": 1,
  "bad-record": 1,
  usage: 2,
  "bad-config": 2,
  conflict: 3,
  refused: 4,
  "dirty-base": 4,
  "humans-only": 4,
  untrusted: 4,
  "no-sandbox": 4,
  "check-failed": 5,
  timeout: 124,
  interrupted: 130,
} as const;

export type ErrorCode = keyof typeof EXIT_STATUS;
export const ERROR_CODES = Object.keys(EXIT_STATUS) as ErrorCode[];

/** An error as `--json` prints it. */
export interface ErrorReport {
  code: ErrorCode;
  message: string;
  hints: string[];
  files?: string[];
}

/** Every failure that gz-ia expects: a kind, a cause, and what to do next. */
export class HarnessError extends Error {
  override readonly name = "HarnessError";
  readonly code: ErrorCode;
  /** What to do next, as lines for a terminal. */
  readonly hints: string[];
  /** The same, with each command as data. */
  readonly advice: Hint[];
  readonly files: string[] | undefined;

  constructor(code: ErrorCode, message: string, hints?: string[], files?: string[]);
  constructor(code: ErrorCode, message: string, hints?: Hint[], files?: string[]);
  constructor(code: ErrorCode, message: string, hints: Hint[] = [], files?: string[]) {
    super(message);
    this.code = code;
    this.hints = hintLines(hints);
    this.advice = hints;
    this.files = files;
  }

  get exitStatus(): number {
    return exitStatusOf(this.code);
  }

  toJSON(): ErrorReport {
    return { code: this.code, message: this.message, hints: this.hints, ...(this.files && { files: this.files }) };
  }
}

/** An error on its way from one of gz-ia's processes to another. */
export type SentError = Omit<ErrorReport, "hints"> & { hints: Hint[] };

export function packError(error: unknown): SentError {
  const known = toHarnessError(error);
  return { ...known.toJSON(), hints: known.advice };
}

export function unpackError({ code, message, hints, files }: SentError): HarnessError {
  return new HarnessError(code, message, hints, files);
}

export function exitStatusOf(code: ErrorCode): number {
  return EXIT_STATUS[code];
}

export function errnoOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Null if the operation fails with one of these codes. Any other failure is still an error. */
export function tolerating<T>(codes: string[], operation: () => T): T | null {
  try {
    return operation();
  } catch (error) {
    if (codes.includes(errnoOf(error) ?? "")) return null;
    throw error;
  }
}

/** Null if the operation fails in any way. */
export function orNull<T>(operation: () => T): T | null {
  try {
    return operation();
  } catch {
    return null;
  }
}

const SYSTEM_HINTS: Record<string, string> = {
  ENOSPC: "Free some disk space, then run the command again.",
  EACCES: "Check the owner and permissions of that path, then run the command again.",
  EROFS: "That path is read-only here. Run the command from your own terminal, outside any sandbox.",
};

export function toHarnessError(error: unknown): HarnessError {
  // Each entry point is bundled with its own copy of the class, so `instanceof` would miss some.
  if (error instanceof Error && error.name === "HarnessError") return error as HarnessError;
  const message = error instanceof Error ? error.message : String(error);
  return new HarnessError("failed", message, [
    SYSTEM_HINTS[errnoOf(error) ?? ""] ?? hint("Check the set-up", ["gz-ia", "doctor"]),
  ]);
}

/** The far side could not be asked, or its answer was lost. What was asked may or may not have been done. */
export class OutOfReach extends HarnessError {
  constructor(
    runner: string,
    why: string,
    /** It did not refuse, but kept silent. */
    readonly hasHung = false,
  ) {
    super("failed", `Runner ${runner} is out of reach: ${why}`, [hint("Check it", ["gz-ia", "doctor"])]);
  }
}
