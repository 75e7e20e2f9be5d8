import type { Config } from "../../base/model/config.ts";
import { HarnessError } from "../../base/model/error.ts";
import type { Env } from "../../base/model/session.ts";
import { findProgram } from "../../base/system/spawn.ts";
import { cline, copilot, qwen } from "./acp/agents.ts";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude/adapter.ts";
import { codex } from "./codex/adapter.ts";
import { configuredProvider } from "./configured.ts";
import { gemini } from "./gemini/adapter.ts";
import { opencode } from "./opencode/adapter.ts";

/** In the order in which a default is looked for. */
export const BUILT_IN: Adapter[] = [claude, codex, gemini, opencode, copilot, qwen, cline];

export function builtIn(name: string | null | undefined): Adapter | undefined {
  return BUILT_IN.find((adapter) => adapter.name === name);
}

/** Config may replace a built-in one. */
export function allProviders(providers: Config["providers"]): Adapter[] {
  const configured = Object.entries(providers).map(([name, settings]) => configuredProvider(name, settings));
  return [...BUILT_IN.filter(({ name }) => !Object.hasOwn(providers, name)), ...configured];
}

/** The named provider, else the configured one, else the first installed. */
export function chooseProvider(
  wanted: string | null,
  config: Config,
  env: Env,
  base: string,
  isElsewhere = false,
): Adapter {
  const all = allProviders(config.providers);
  const isInstalled = ({ program }: Adapter) => findProgram(program, env, base) !== null;
  const name = wanted ?? config.provider;
  const found = all.find(name === null ? isInstalled : (candidate) => candidate.name === name);
  const adapter = found ?? (isElsewhere && name === null ? all[0] : undefined);
  if (adapter && (isElsewhere || isInstalled(adapter))) return adapter;
  if (adapter) {
    throw new HarnessError(
      "failed",
      `The provider "${name}" needs the program ${adapter.program}, which is not installed.`,
      [adapter.install ? `Install it: ${adapter.install}` : `Install it, or correct providers.${name} in the config.`],
    );
  }
  if (name === null) {
    const hints = BUILT_IN.map(({ install }) => `Install one: ${install}`);
    throw new HarnessError("failed", "No agent client is installed.", hints);
  }
  throw new HarnessError("usage", `There is no provider named "${name}".`, [
    `The providers are: ${all.map((known) => known.name).join(", ")}. Others can be defined in .gz-ia/config.toml.`,
  ]);
}
