import type { Env } from "../model/session.ts";

const LOCATING_VARIABLES =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|IMPLICIT_WORK_TREE|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH|CONFIG|DIFF_OPTS|(LITERAL|GLOB|NOGLOB|ICASE)_PATHSPECS)$/;
const CONFIG_VARIABLES = /^GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+)$/;

export type ConfigEntry = [key: string, value: string];

function without(env: Env, pattern: RegExp): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !pattern.test(name)));
}

/** Drops what a git hook or alias passes down, which would aim every git command at its own repository. */
export function withoutGitLocation(env: Env): Env {
  return without(env, LOCATING_VARIABLES);
}

/** The config that travels in `GIT_CONFIG_COUNT` and its numbered pairs. */
export function configInEnvironment(env: Env): ConfigEntry[] {
  return Array.from({ length: Number(env.GIT_CONFIG_COUNT) || 0 }, (_, index) => [
    env[`GIT_CONFIG_KEY_${index}`] ?? "",
    env[`GIT_CONFIG_VALUE_${index}`] ?? "",
  ]);
}

export function withConfigInEnvironment(env: Env, entries: ConfigEntry[]): Env {
  const pairs = entries.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  const count = entries.length > 0 ? { GIT_CONFIG_COUNT: String(entries.length) } : {};
  return { ...without(env, CONFIG_VARIABLES), ...count, ...Object.fromEntries(pairs) };
}

const QUOTED = String.raw`(?:'[^']*'|\\.)+`;
const OVERRIDE = new RegExp(`(${QUOTED})(?:=(${QUOTED})?)?`, "g");

/** The config that travels in `GIT_CONFIG_PARAMETERS`, as `git -c` passes it down. It outranks all other config. */
export function overridesIn(env: Env): ConfigEntry[] {
  const unquoted = (word: string): string => word.replace(/'([^']*)'|\\(.)/g, "$1$2");
  return [...(env.GIT_CONFIG_PARAMETERS ?? "").matchAll(OVERRIDE)].map(([item, key = "", value]) => {
    if (item !== key) return [unquoted(key), value === undefined ? "true" : unquoted(value)];
    const [name = "", ...rest] = unquoted(key).split("=");
    return [name, rest.length === 0 ? "true" : rest.join("=")];
  });
}

export function withOverrides(env: Env, entries: ConfigEntry[]): Env {
  const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  return { ...env, GIT_CONFIG_PARAMETERS: entries.map((entry) => entry.map(quoted).join("=")).join(" ") || undefined };
}
