import { basename, resolve } from "node:path";
import { parseDuration } from "./duration.ts";
import type { RunnerSettings } from "./runner.ts";
import type { Isolation } from "./session.ts";
import type { Settings } from "./settings.ts";

/** Lays the project's config over the user's, fills in the defaults, and expands `~` and `{repo}`. */
export function layerSettings(user: Settings, project: Settings, base: string, userHome: string) {
  const settings = { ...user, ...project };
  const sandbox = { ...user.sandbox, ...project.sandbox };
  const expand = (path: string): string =>
    resolve(
      base,
      path.replace(/^~(?=\/|$)|\{repo\}/g, (mark) => (mark === "~" ? userHome : basename(base))),
    );
  return {
    provider: settings.provider ?? null,
    /** The absolute folder that holds the worktrees of sessions with no sandbox. */
    worktrees: expand(settings.worktrees ?? ".harness/worktrees"),
    /** The same for those in a sandbox. Null means the outside folder. */
    sandboxedWorktrees: settings.worktrees === undefined ? null : expand(settings.worktrees),
    dependencies: settings.dependencies ?? "copy",
    builds: settings.builds ?? "copy",
    copy: settings.copy ?? [],
    /** Null tells it from the lock file, and "" installs nothing. */
    install: settings.install?.trim() ?? null,
    setup: settings.setup?.trim() || null,
    teardown: settings.teardown?.trim() || null,
    check: settings.check?.trim() || null,
    preview: settings.preview?.trim() || null,
    // They start in this order. Those of two files could outnumber a session's ports, so the project's replace the user's.
    services: Object.fromEntries(
      Object.entries(settings.services ?? {}).map(([name, { command, port, env = {}, timeout = "1m" }]) => [
        name,
        { command, port, env, timeoutMs: parseDuration(String(timeout)) },
      ]),
    ),
    checkReport: settings.check_report ?? null,
    checkTimeoutMs: parseDuration(String(settings.check_timeout ?? "30m")),
    protect: [...(user.protect ?? []), ...(project.protect ?? [])],
    notify: settings.notify?.trim() || null,
    tick: settings.tick ?? false,
    jobs: settings.jobs ?? null,
    setupTimeoutMs: parseDuration(String(settings.setup_timeout ?? "10m")),
    /** A number is 1 or more. */
    spare: settings.spare === 0 ? false : (settings.spare ?? "auto"),
    sandbox: {
      enabled: sandbox.enabled ?? false,
      network: sandbox.network ?? "open",
      writable: (sandbox.writable ?? []).map(expand),
      readable: (sandbox.readable ?? []).map(expand),
      env: sandbox.env ?? [],
    },
    publish: { ...user.publish, ...project.publish },
    providers: { ...user.providers, ...project.providers },
    runner: settings.runner ?? null,
    runners: { ...user.runners, ...project.runners } as Record<string, RunnerSettings>,
  };
}

export type Config = ReturnType<typeof layerSettings>;
export type ServiceSettings = Config["services"][string];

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
