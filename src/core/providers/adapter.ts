import type { Repository } from "../../base/git/repository.ts";
import type { EventBody } from "../../base/model/event.ts";
import type { SandboxNeeds } from "../../base/model/launch.ts";
import type { Env, Permission } from "../../base/model/session.ts";
import type { Setback } from "../../base/model/setback.ts";
import type { ToolCall } from "../../base/model/tool-call.ts";

/** One launch of an agent, in terms that no client owns. */
export interface AgentRun {
  prompt: string | null;
  interactive: boolean;
  /** The client's own id of the conversation to continue. */
  conversationId: string | null;
  /** The prompt with all that came before it, for a client that finds the conversation gone. */
  recap(): string;
  permission: Permission;
  sandboxed: boolean;
  model: string | null;
  /** For an adapter that `enforces` them: the most model calls, and the dollars that are left. */
  maxTurns: number | null;
  costLeftUsd: number | null;
  /** The client's, if it tells. */
  version: string | null;
  /** The only tools that are of any use, by Claude Code's names. The supervisor enforces the definition's rules. */
  tools: string[] | null;
  /** Where the agent is and what it may do, then its definition's text. */
  briefing: string;
  /** The checkout whose settings and instructions apply. The same as `cwd` when the session has no worktree. */
  base: string;
  /** The root of the session's files. */
  cwd: string;
  /** The folder that the developer was in, from the root. Its instructions apply too. */
  subfolder: string;
  /** Where the client starts, from the root: `subfolder`, or empty. */
  startsIn: string;
  /** What `git commit` in the worktree writes to. Empty when there is no worktree. */
  gitFolders: string[];
  /** For generated files. It lasts as long as the session, and a sandboxed agent can only read it. */
  folder: string;
  env: Env;
}

/** What must be in the config's `[sandbox]` table, key by key, for a login to work there. */
export interface Grant {
  login: string;
  env: string[];
  readable: string[];
  writable: string[];
}

/** The variables, hosts and logins by which a client reaches its model from the sandbox. */
export interface Access {
  variables: string[];
  hosts: string[];
  /** Logins that the sandbox shows only if the user says so. */
  grants: Grant[];
}

export type UsageCount = "inputTokens" | "outputTokens" | "costUsd";

export interface ClientLaunch {
  argv: string[];
  /** Added to the session's environment. `undefined` removes a variable. */
  env?: Env;
  /** For its standard input, in place of a headless run's prompt. */
  input?: string | null;
  needs: Partial<SandboxNeeds>;
  access?: Access | false;
  /** What the developer should know about this launch. */
  warning?: string;
  /** The counts that its output gives for the whole conversation, earlier runs included. */
  runningTotals?: UsageCount[];
}

export type UsageEvent = Extract<EventBody, { type: "usage" }>;

export interface Tool {
  name: string;
  summary: string;
  call: ToolCall;
  /** The names in a definition's `tools` that stand for it. */
  grantedBy: string[];
  /** The file, URL, skill or kind of subagent that it is called on, for a rule such as `Agent(reviewer)`. */
  subject?: string;
  id?: string;
  /** How it ended, if the client ran it without asking. */
  unasked?: "completed" | "failed";
}

/** A client that was turned away, and means to try again by itself. */
export interface Retry {
  setback: Setback;
  attempt: number;
  /** When it will try, in ms since the epoch, if it says. */
  nextAt: number | null;
  message: string;
}

/** What one call of our hook tells. Every part is optional, because a hook may tell several things or none. */
export interface HookReport {
  conversationId?: string;
  state?: "working" | "waiting";
  turnEnded?: { message: string | null };
  /** A call that waits for our decision. */
  tool?: Tool;
  /** A call that the client wants a person to approve. */
  asks?: string;
  usage?: UsageEvent;
  /** What one of the client's own subagents used, which its output leaves out. */
  subagentUsage?: UsageEvent;
  retry?: Retry;
  /** The client's own file of the conversation, one JSON value a line. */
  log?: string;
}

/** What one line of a headless client's output tells. */
export interface OutputReport {
  conversationId?: string;
  /** The client is at work, and would have run our hook by now. */
  isPastFirstHook?: boolean;
  events?: EventBody[];
  /** Calls that the client denied because nobody could be asked. */
  denied?: { what: string; id?: string }[];
  /** What one of the client's own subagents used, which its total leaves out. */
  subagentUsage?: UsageEvent;
  warning?: string;
  /** Why the run failed. */
  error?: string;
  /** The turn had only words, and they may be an error that the client passed off as an answer. */
  isOnlyTalk?: boolean;
  /** The cause, should the run fail. */
  setback?: Setback;
  retry?: Retry;
  /** The client has stopped itself at `costLeftUsd`. */
  isOutOfMoney?: boolean;
}

/** The clients' JSON is theirs to change, so each adapter reads the few fields that it needs and trusts none. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type ClientJson = any;

/** What a hook call tells of the worktrees that a client makes for itself. It knows each by a name. */
export type WorktreeEvent =
  | { kind: "create"; name: string }
  | { kind: "remove"; path: string }
  | { kind: "subagent-start" }
  | { kind: "subagent-end"; message?: string }
  /** The agent wants to move to a new worktree. */
  | { kind: "enter" }
  | { kind: "other" };

export interface WorktreeHooks {
  /** `subagent` is the name that the calling subagent's worktree would have, and null for the main agent. */
  read(input: ClientJson): WorktreeEvent & { subagent: string | null; cwd: string };
  /** The answer to `subagent-start`. With `base`, it carries that checkout's instructions too. */
  briefing(text: string, base: string | null): object;
}

/** Hooks in the base checkout's settings, for a client that the developer starts without gz-ia. */
export interface ClientIntegration {
  /** Gives the settings file. Running it again only refreshes the paths. */
  add(repository: Repository): Promise<string>;
  /** Leaves every other setting as it is. Says whether there was anything to remove. */
  remove(repository: Repository): boolean;
  /** The checkout in which the client was started, as its hook is told. */
  projectOf(input: ClientJson, env: Env): string;
  /** The exit status of a hook that could not answer. It denies the call, if the hook was asked about one. */
  failureStatus(input: ClientJson): number;
}

/** How gz-ia talks with a client. */
export interface Protocol {
  readHook(input: ClientJson): HookReport;
  /** The hook's answer that stops a call. */
  denial(reason: string): object | string;
  /** Made afresh for each run, so it may remember earlier lines. */
  outputReader(): (line: ClientJson) => OutputReport;
  /** It drops a prompt that the model never answered, and a conversation that holds nothing else. */
  forgetsUnanswered?: boolean;
  readErrorLine?(line: string): OutputReport;
  /** For a run that has printed no usage: the model call that a line of its `log` tells of. Lines may repeat one. */
  readLogLine?(line: ClientJson): { callId: unknown; usage: UsageEvent } | null;
  worktrees?: WorktreeHooks;
}

/** To add a provider, write a `Client` for clients.ts and one of these for providers.ts. */
export interface Adapter {
  name: string;
  title: string;
  program: string;
  install: string | null;
  /** Whether a definition's `tools` can be enforced. */
  restrictsTools: boolean;
  isHeadlessOnly?: boolean;
  /** The budgets that it can be held to, beyond time and memory. */
  enforces: ("tokens" | "cost" | "turns")[];
  /** Writes what the client needs into `run.folder`, and gives its command line. */
  prepare(run: AgentRun): Promise<ClientLaunch>;
  /** Null for a plain program, which has no hooks and whose output is passed on as it is. */
  protocol: Protocol | null;
  /** For a client that makes worktrees of its own. */
  integration?: ClientIntegration;
}
