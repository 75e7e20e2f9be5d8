import type { PublishSettings } from "./publish.ts";
import type { RunnerSettings } from "./runner.ts";
import type { Isolation, Network } from "./session.ts";

export interface ServiceSettings {
  command: string;
  port: number;
  /** For the session's processes. `$PORT` in a value stands for the service's. */
  env: Record<string, string>;
  /** How long it may take to open its port. */
  timeoutMs: number;
}

/** The user's and the project's config, layered, with defaults filled in and `~` and `{repo}` expanded. */
export interface Config {
  provider: string | null;
  /** The absolute folder that holds the worktrees of sessions with no sandbox. */
  worktrees: string;
  /** The same for those in a sandbox. Null, where `worktrees` is not set, means the outside folder. */
  sandboxedWorktrees: string | null;
  dependencies: "copy" | "none";
  builds: "copy" | "none";
  copy: string[];
  /** Installs a check's dependencies. Null tells it from the lock file, and "" installs nothing. */
  install: string | null;
  setup: string | null;
  teardown: string | null;
  check: string | null;
  preview: string | null;
  /** In the order in which they start. */
  services: Record<string, ServiceSettings>;
  /** A pattern for the JUnit XML that the check writes. */
  checkReport: string | null;
  checkTimeoutMs: number;
  protect: string[];
  /** Whether `get` ticks the boxes of the tasks that land. */
  tick: boolean;
  notify: string | null;
  /** The most agents at once. */
  jobs: number | null;
  /** The time limit for `setup` and `teardown`. */
  setupTimeoutMs: number;
  /** A number is 1 or more. */
  spare: "auto" | boolean | number;
  sandbox: { enabled: boolean; network: Network; writable: string[]; readable: string[]; env: string[] };
  publish: PublishSettings;
  providers: Record<string, { command?: string[]; acp?: string[] }>;
  runner: string | null;
  runners: Record<string, RunnerSettings>;
}

export type TrustedKey =
  | "worktrees"
  | "install"
  | "setup"
  | "teardown"
  | "check"
  | "preview"
  | "services"
  | "notify"
  | "sandbox"
  | "providers"
  | "publish"
  | "runners"
  | "copy";

export interface LoadedConfig {
  values: Config;
  /** Keys whose value comes from the project's file and has not been approved with `gz-ia trust`. */
  untrusted: TrustedKey[];
}

export interface AgentDefinition {
  name: string;
  description: string | null;
  isolation: Isolation | null;
  model: string | null;
  /** The most model calls in one run of the client. */
  maxTurns: number | null;
  /** Null allows every tool. */
  tools: string[] | null;
  /** Rules such as `Bash(rm *)` that take calls out again. */
  deniedCalls: string[];
  instructions: string;
  file: string;
}
