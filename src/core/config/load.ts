import { homedir } from "node:os";
import { basename, isAbsolute, join, resolve } from "node:path";
import type { Config, LoadedConfig, TrustedKey } from "../../base/model/config.ts";
import { parseDuration } from "../../base/model/duration.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { Env } from "../../base/model/session.ts";
import { readJson } from "../../base/system/files.ts";
import type { Settings } from "./schema.ts";
import { readSettingsFile } from "./text-file.ts";
import { gatedSettings, unapproved } from "./trust.ts";

const PROJECT_FILE = ".gz-ia/config.toml";

/** The base checkout, and the folder in which gz-ia keeps its own files for it. */
interface Places {
  base: string;
  home: string;
}

async function readSettings(file: string): Promise<Settings> {
  const content = readSettingsFile(file);
  return content === null ? {} : (await import("./schema.ts")).parseSettings(file, content);
}

function layer(user: Settings, project: Settings, base: string, userHome: string): Config {
  const settings = { ...user, ...project };
  const sandbox = { ...user.sandbox, ...project.sandbox };
  const expand = (path: string): string =>
    resolve(
      base,
      path.replace(/^~(?=\/|$)|\{repo\}/g, (mark) => (mark === "~" ? userHome : basename(base))),
    );
  return {
    provider: settings.provider ?? null,
    worktrees: expand(settings.worktrees ?? ".harness/worktrees"),
    sandboxedWorktrees: settings.worktrees === undefined ? null : expand(settings.worktrees),
    dependencies: settings.dependencies ?? "copy",
    builds: settings.builds ?? "copy",
    copy: settings.copy ?? [],
    install: settings.install?.trim() ?? null,
    setup: settings.setup?.trim() || null,
    teardown: settings.teardown?.trim() || null,
    check: settings.check?.trim() || null,
    preview: settings.preview?.trim() || null,
    // Those of two files together could outnumber a session's ports, so the project's replace the user's.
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
    runners: { ...user.runners, ...project.runners },
  };
}

/** The user's own file, without the project's over it. */
export function readUserSettings({ HOME, XDG_CONFIG_HOME }: Env): Promise<Settings> {
  const configHome = XDG_CONFIG_HOME && isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : null;
  return readSettings(join(configHome ?? join(HOME || homedir(), ".config"), "gz-ia/config.toml"));
}

export async function readProjectConfig(base: string, env: Env) {
  const userHome = env.HOME || homedir();
  const user = await readUserSettings(env);
  const file = join(base, PROJECT_FILE);
  const project = await readSettings(file);
  const values = layer(user, project, base, userHome);
  const own = layer(user, {}, base, userHome);
  return { file, values, gated: gatedSettings(base, project, own, values) };
}

/** On a runner, what the developer's side has approved and sent stands in for both files. */
export const givenConfigFile = ({ home }: Places): string => join(home, "given-config.json");

/** `values` holds unapproved settings too: call `requireTrust` before using a key that can need approval. */
export async function loadConfig(layout: Places, env: Env): Promise<LoadedConfig> {
  const given = readJson<{ base: string; values: Config }>(givenConfigFile(layout));
  if (given?.base === layout.base) return { values: given.values, untrusted: [] };
  const { file, values, gated } = await readProjectConfig(layout.base, env);
  return { values, untrusted: [...new Set(unapproved(layout.home, file, gated).map(({ group }) => group))] };
}

export function requireTrust(loaded: LoadedConfig, ...keys: TrustedKey[]): void {
  // All three ready a checkout, so whoever needs `setup` needs the others.
  const needed = keys.flatMap((key): TrustedKey[] => (key === "setup" ? [key, "install", "services"] : [key]));
  const refused = needed.filter((key) => loaded.untrusted.includes(key));
  if (refused.length === 0) return;
  const names = refused.map((key) => `"${key}"`).join(" and ");
  const message = refused.includes("copy")
    ? "The files that `copy` or .worktreeinclude lists would go to a runner, and you have not approved that."
    : `${PROJECT_FILE} sets ${names} in a way that you have not approved.`;
  throw new HarnessError("untrusted", message, [hint("Read and approve it", ["gz-ia", "trust"])]);
}
