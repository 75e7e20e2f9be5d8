import { join } from "node:path";
import type { Env } from "../../../base/model/session.ts";
import { type Client, homeOf } from "../client.ts";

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
