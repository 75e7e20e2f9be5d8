import type { ChangedFile } from "./review.ts";
import type { Isolation, Network, Permission, Session } from "./session.ts";
import type { ListOptions, TaskPlan } from "./task-list.ts";

export interface SessionOptions {
  name?: string;
  /** A few words on the task, shown in lists. */
  description?: string;
  /** The commit to start from. Default: the base checkout's HEAD. */
  base?: string;
  /** The number or URL of an issue to take as the task, or of a pull request whose head to start from. */
  issue?: string | number;
  pr?: string | number;
  withChanges?: boolean;
  isolation?: Isolation;
  /** Keep the worktree even if a run changes nothing. */
  keep?: boolean;
  /** Default: as configured, and on for `autonomous`. */
  sandbox?: boolean;
  network?: Network;
  permission?: Permission;
  /** A runner from the config, or "local". Default: as configured. */
  on?: string;
}

export interface LaunchOptions {
  /**
   * Where the process's output goes. `inherit` hands it this process's terminal or pipes, and forwards signals;
   * `stderr` does the same but keeps stdout clear. Default: `log`, which `output()` reads.
   */
  stdio?: "inherit" | "stderr" | "log";
  /** Return as soon as it has started. */
  background?: boolean;
  /** Start in the session's copy of the folder that the harness was opened in, and not at its root. `resume` starts where the agent first did. */
  here?: boolean;
  timeoutMs?: number;
}

/**
 * Everything that governs a session's runs. It is saved with the session before its first run, wherever that starts
 * from, and `resume` changes only what it is given. A new rule needs a line here and one in `store/rules.ts`.
 */
export interface RunRules {
  /** Run when the agent ends, as the config's is. A failure goes back to it, for at most `attempts` turns in all. False runs neither. */
  check?: string | false;
  /** False never runs the check on the commit that the session starts from. */
  baseline?: boolean;
  attempts?: number;
  /** Globs of the paths that the agent may not change. */
  protect?: string[];
  model?: string;
  /** In US dollars. */
  maxCost?: number;
  maxTokens?: number;
  /** In bytes. */
  maxMemory?: number;
  idleTimeoutMs?: number;
  /** At a usage limit. Default: `wait` in the background, `fail` in the foreground. */
  onLimit?: "wait" | "fail";
}

export interface QueueOptions {
  /** Start only while fewer than this many of the repository's agents work. Default: as configured, or no limit. */
  jobs?: number;
  /** Start once this session has ended well, from its work. Of several, the work is merged. */
  after?: string | string[];
}

export interface RunOptions extends RunRules, QueueOptions {}
export interface RunOptions extends SessionOptions, LaunchOptions {
  command: string[];
}

export interface AgentOptions extends RunRules, QueueOptions {}
export interface AgentOptions extends SessionOptions, LaunchOptions {
  prompt?: string;
  provider?: string;
  /** The name of an agent definition. */
  agent?: string;
  /** A session for the agent to review, read-only, with comments. The prompt then says what to look for. */
  review?: string;
  /** Run the client's own terminal interface. */
  interactive?: boolean;
}

export interface ResumeOptions extends RunRules, Pick<QueueOptions, "jobs"> {}
export interface ResumeOptions extends LaunchOptions {
  /** With a prompt the agent runs headless; without one, interactively. */
  prompt?: string;
  permission?: Permission;
  /** Moves the session into the sandbox for good. Default: only when `permission` becomes `autonomous`. */
  sandbox?: boolean;
}

/** What `resumeAll` changes in the sessions that have yet to start or to go on. */
export type Corrections = RunRules & Pick<QueueOptions, "jobs"> & Pick<LaunchOptions, "timeoutMs">;

/** For every task, unless its front matter says otherwise. `jobs` is 4 unless it is given or configured. */
export type TaskOptions = Omit<
  AgentOptions,
  "name" | "prompt" | "description" | "interactive" | "review" | "background" | "stdio"
> &
  ListOptions & {
    /** False builds no train when the last task has ended. */
    train?: boolean;
    /** Is shown what was read, before anything is queued. */
    onPlan?: (plan: TaskPlan) => void;
  };

export interface RunResult {
  session: Session;
  /** Null while it runs in the background. */
  exitCode: number | null;
  finalMessage: string | null;
  files: ChangedFile[];
}

export interface WaitOptions {
  any?: boolean;
  timeoutMs?: number;
  /** Gives up waiting, as a timeout does. The sessions go on. */
  signal?: AbortSignal;
}
