import type { Repository } from "../../base/git/repository.ts";
import { HarnessError, type Hint, hintLines } from "../../base/model/error.ts";
import type { Notice } from "../../base/model/event.ts";
import type { Env } from "../../base/model/session.ts";
import type { Train } from "../../base/model/train.ts";
import { appendEvent } from "../store/events.ts";
import type { Layout } from "../store/layout.ts";

/** What lower layers need from higher ones. `api/` hands these down, so that no import points upward. */
export interface Services {
  /** Finishes or rolls back the journal entry of a dead process. Call holding the lock that it is named after. */
  recoverEntry(context: Context, lock: string): Promise<void>;
  /** Concludes the runs whose supervisor and process have both gone. */
  recoverRuns(context: Context): Promise<void>;
  /** Builds a train of these sessions, and has their clashes repaired. */
  trainOf(context: Context, ids: string[]): Promise<Train>;
  /** Answers a call of an MCP tool that session `id` made. */
  callTool(context: Context, id: string, call: unknown, signal: AbortSignal): Promise<string>;
}

/** What every command works with. */
export interface Context {
  /** The folder that gz-ia was opened in. */
  dir: string;
  /** The caller's environment, less any session's variables and guard: fit to hand to a new process. */
  env: Env;
  /** The caller's environment as it came, which tells whether a session is calling. */
  callerEnv: Env;
  /** Set when the answers go to an agent that need not be in any session, as those of an MCP server do. */
  answersAgent?: true;
  /** Null outside a repository, or without git. */
  repository: Repository | null;
  layout: Layout;
  services: Services;
  notify(notice: Notice): void;
}

export function requireRepository(context: Context): Repository {
  if (context.repository) return context.repository;
  throw new HarnessError("not-a-worktree", `${context.dir} is not in a git repository, or git is not installed.`, [
    "Go to your project, or name it with --dir.",
  ]);
}

/** A `HarnessError` is one too. */
interface Warning {
  message: string;
  hints?: Hint[];
  advice?: Hint[];
}

export function warnOf({ notify }: Context, { message, hints = [], advice = hints }: Warning): void {
  notify({ level: "warning", message, hints: hintLines(advice), advice });
}

/** Also leaves it in the session's events, since nobody may be watching. */
export function warnInSession(context: Context, id: string, warning: Warning): void {
  appendEvent(context.layout, id, { type: "warning", message: warning.message, hints: hintLines(warning.hints ?? []) });
  warnOf(context, warning);
}
