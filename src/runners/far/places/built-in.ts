// The runner `container`, which needs no config. Where bubblewrap cannot work, as on a Mac, it is the sandbox.

import { HarnessError, type Hint, hint } from "../../../base/model/error.ts";
import type { RunnerSettings } from "../../../base/model/runner.ts";
import type { Env } from "../../../base/model/session.ts";
import { CLIENTS } from "../../../core/providers/clients.ts";

/** A login in a keychain or the home folder does not reach a container. Each needs one of `keys`, and also gets `more`. */
const LOGINS: Record<string, { keys: string[]; more: string[]; how?: Hint }> = {
  claude: {
    keys: ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    more: ["ANTHROPIC_*"],
    how: hint("With a subscription, this prints a CLAUDE_CODE_OAUTH_TOKEN", ["claude", "setup-token"]),
  },
  codex: { keys: ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN"], more: ["OPENAI_BASE_URL"] },
  gemini: { keys: ["GEMINI_API_KEY"], more: ["GOOGLE_GEMINI_BASE_URL"] },
  opencode: {
    keys: ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"],
    more: ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"],
  },
};

/** Throws unless the provider's key is set. A command, or a provider from the config, gets an image with no client. */
export function builtInContainer(provider: string | null, env: Env): RunnerSettings {
  const client = CLIENTS.find(({ name }) => name === provider);
  if (!client) return { image: "localhost/gz-ia-plain:1" };
  const login = LOGINS[client.name];
  if (!login) {
    throw new HarnessError("usage", `gz-ia has no container for ${client.title}.`, [
      "Name an image that has it, and its key, under [runners.container]: see gz-ia's docs/runners.md.",
    ]);
  }
  const { keys, more, how } = login;
  if (keys.some((key) => env[key]))
    return { image: `localhost/gz-ia-${client.name}:${client.testedVersion}`, env: [...keys, ...more] };
  throw new HarnessError("refused", `Your login to ${client.title} does not reach a container.`, [
    `Export one of: ${keys.join(", ")}`,
    ...(how ? [how] : []),
  ]);
}

/** Null for an image that is not one of these. It is not run as root, since Claude Code then refuses a free hand. */
export function recipeOf(image: string): string | null {
  const [, name, version] = /^localhost\/gz-ia-(\w+):([\d.]+)$/.exec(image) ?? [];
  const client = CLIENTS.find((one) => one.name === name);
  if (!client && name !== "plain") return null;
  const install = client ? `RUN ${client.install}@${version}\n` : "";
  return `FROM docker.io/library/node:22-bookworm\nRUN corepack enable\n${install}USER node\n`;
}
