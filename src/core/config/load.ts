import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { type Config, type LoadedConfig, layerSettings, type TrustedKey } from "../../base/model/config.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { Env } from "../../base/model/session.ts";
import type { Settings } from "../../base/model/settings.ts";
import { readJson } from "../../base/system/files.ts";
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
  const values = layerSettings(user, project, base, userHome);
  const own = layerSettings(user, {}, base, userHome);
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
