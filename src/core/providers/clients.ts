// For code that needs no adapter, and should not pay for loading them all.

import { join } from "node:path";
import type { Env } from "../../base/model/session.ts";
import { type Client, homeOf } from "./client.ts";

export const claudeFolder = (env: Env): string => env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude");

export const claudeClient: Client = {
  name: "claude",
  title: "Claude Code",
  install: "npm install -g @anthropic-ai/claude-code",
  login: "Log in with `claude auth login`, or correct ANTHROPIC_API_KEY.",
  testedVersion: "2.1.358",
  modelAliases: /^(default|best|fable|opus|opusplan|sonnet|haiku)(\[1m\])?$/i,
  projectSettings: [".claude", ".mcp.json"],
  projectDefinitions: [".claude/agents"],
  makesWorktrees: true,
  userFiles: (env) => ({
    all: [claudeFolder(env), join(homeOf(env), ".claude"), join(homeOf(env), ".claude.json")],
    // It replaces .credentials.json by rename, under a lock beside it, so nothing less than the folder will do.
    shared: [claudeFolder(env)],
    definitions: [join(claudeFolder(env), "agents")],
  }),
};

export const codexFolder = (env: Env): string => env.CODEX_HOME || join(homeOf(env), ".codex");

export const codexClient: Client = {
  name: "codex",
  title: "Codex",
  install: "npm install -g @openai/codex",
  login: "Log in with `codex login`, or correct the key that its config names.",
  testedVersion: "0.177.3",
  projectSettings: [".codex", ".agents"],
  userFiles: (env) => ({ all: [codexFolder(env), join(homeOf(env), ".codex")], shared: [codexFolder(env)] }),
};

const GEMINI_LOGINS = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];

export const geminiHome = (env: Env): string => env.GEMINI_CLI_HOME || homeOf(env);
export const geminiFolder = (env: Env): string => join(geminiHome(env), ".gemini");

export const geminiClient: Client = {
  name: "gemini",
  title: "Gemini CLI",
  install: "npm install -g @google/gemini-cli",
  login: "Start `gemini` and type /auth, or correct GEMINI_API_KEY.",
  testedVersion: "0.72.0",
  projectSettings: [".gemini", ".agents"],
  userFiles: (env) => ({
    all: [geminiFolder(env), join(homeOf(env), ".gemini")],
    // Its conversations are in a home of the session's own.
    shared: GEMINI_LOGINS.map((name) => join(geminiFolder(env), name)),
  }),
};

export function opencodeFolders(env: Env): Record<"settings" | "cache" | "data" | "state", string> {
  const folder = (variable: string, usual: string) => join(env[variable] || join(homeOf(env), usual), "opencode");
  return {
    settings: folder("XDG_CONFIG_HOME", ".config"),
    cache: folder("XDG_CACHE_HOME", ".cache"),
    data: folder("XDG_DATA_HOME", ".local/share"),
    state: folder("XDG_STATE_HOME", ".local/state"),
  };
}

export const opencodeClient: Client = {
  name: "opencode",
  title: "opencode",
  install: "npm install -g opencode-ai",
  login: "Log in with `opencode auth login`, or correct the key in its config.",
  testedVersion: "1.19.5",
  unsupported: {
    from: "2.0.0",
    why: "it hands the work to a background service, outside the sandbox and the guards",
  },
  projectSettings: [".opencode", "opencode.json", "opencode.jsonc"],
  userFiles: (env) => ({
    all: [opencodeFolders(env), opencodeFolders({ HOME: env.HOME })].flatMap(({ settings, data, state }) => [
      settings,
      data,
      state,
    ]),
    shared: [opencodeFolders(env).data],
  }),
};

export const copilotFolder = (env: Env): string => env.COPILOT_HOME || join(homeOf(env), ".copilot");
export const qwenFolder = (env: Env): string => env.QWEN_HOME || join(homeOf(env), ".qwen");
export const clineFolder = (env: Env): string => env.CLINE_DIR || join(homeOf(env), ".cline");
export const clineData = (env: Env): string => env.CLINE_DATA_DIR || join(clineFolder(env), "data");
export const clineLogins = (env: Env): string =>
  env.CLINE_PROVIDER_SETTINGS_PATH || join(clineData(env), "settings/providers.json");

export const copilotClient: Client = {
  name: "copilot",
  title: "GitHub Copilot CLI",
  install: "npm install -g @github/copilot",
  login: "Log in with `copilot login`. The sandbox has no keyring, so for that set COPILOT_GITHUB_TOKEN.",
  testedVersion: "1.0.102",
  projectSettings: [".github/copilot", ".github/copilot-instructions.md", ".github/hooks", ".github/mcp.json"],
  userFiles: (env) => ({
    all: [copilotFolder(env), join(homeOf(env), ".copilot")],
    shared: [join(copilotFolder(env), "session-state")],
  }),
};

export const qwenClient: Client = {
  name: "qwen",
  title: "Qwen Code",
  install: "npm install -g @qwen-code/qwen-code",
  login: "Start `qwen` and type /auth, or correct OPENAI_API_KEY.",
  testedVersion: "0.24.4",
  projectSettings: [".qwen"],
  userFiles: (env) => ({
    all: [qwenFolder(env), join(homeOf(env), ".qwen")],
    shared: [join(qwenFolder(env), "projects")],
  }),
};

export const clineClient: Client = {
  name: "cline",
  title: "Cline",
  install: "npm install -g cline",
  login: "Log in with `cline auth`, or set CLINE_PROVIDER and CLINE_API_KEY.",
  testedVersion: "3.0.76",
  projectSettings: [".cline", ".clinerules"],
  userFiles: (env) => ({
    all: [clineFolder(env), clineData(env), clineLogins(env), join(homeOf(env), ".cline")],
    // Its conversations are in a folder of the session's own.
    shared: [join(clineData(env), "settings")],
  }),
};

export const CLIENTS = [
  claudeClient,
  codexClient,
  geminiClient,
  opencodeClient,
  copilotClient,
  qwenClient,
  clineClient,
];
