import { type Hint, hint, hintLines } from "./hint.ts";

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
