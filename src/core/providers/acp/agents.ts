import { join } from "node:path";
import { parseEnv } from "node:util";
import type { SandboxNeeds } from "../../../base/model/launch.ts";
import { readText } from "../../../base/system/files.ts";
import type { ClientJson } from "../adapter.ts";
import * as clients from "../clients.ts";
import * as inject from "../injection.ts";
import { layered, readClientSettings } from "../settings.ts";
import { acpProvider } from "./adapter.ts";

const CLINE_HOSTS: Record<string, string[]> = {
  anthropic: ["api.anthropic.com"],
  gemini: ["generativelanguage.googleapis.com"],
  openrouter: ["openrouter.ai"],
  "openai-native": ["api.openai.com"],
  "openai-codex": ["chatgpt.com", "auth.openai.com"],
};

const ownServer = () => ({ mcpServers: { [inject.MCP_SERVER_NAME]: inject.mcpServer() } });

/** In the sandbox, a client's folder holds the `settings` that it needs, and what it writes there is thrown away. */
function folderWith(folder: string, settings: string): Partial<SandboxNeeds> {
  return { throwaway: [folder], readable: settings.split(" ").map((name) => join(folder, name)) };
}

/** The values of one key, at any depth of some settings. */
function valuesOf(key: string, settings: ClientJson): string[] {
  if (typeof settings !== "object" || settings === null) return [];
  return [settings[key] ?? [], Object.values(settings).flatMap((inner) => valuesOf(key, inner))].flat();
}

export const copilot = acpProvider({
  ...clients.copilotClient,
  program: "copilot",
  enforces: [],
  prepare: async (run) => ({
    args: [
      ...["--acp", "--no-auto-update", ...inject.flag("--model", run.model)],
      // It takes no local MCP server through the protocol.
      `--additional-mcp-config=@${inject.writeForClient(run, "mcp.json", ownServer())}`,
      // Otherwise it asks twice about an edit outside the worktree, and the first time calls it a read.
      "--allow-all-paths",
    ],
    model: null,
    copies: ["config.json", "settings.json"].map((name) => join(clients.copilotFolder(run.env), name)),
    env: { COPILOT_ALLOW_ALL: undefined },
    needs: {
      ...folderWith(
        clients.copilotFolder(run.env),
        "mcp-config.json copilot-instructions.md instructions agents skills hooks",
      ),
      shared: clients.copilotClient.userFiles(run.env).shared,
      variables: ["COPILOT_*"],
      hosts: run.env.COPILOT_PROVIDER_BASE_URL
        ? inject.hostsOf(run.env.COPILOT_PROVIDER_BASE_URL)
        : ["api.github.com", "*.githubcopilot.com"],
    },
  }),
});

export const qwen = acpProvider({
  ...clients.qwenClient,
  program: "qwen",
  enforces: ["tokens"],
  async prepare(run) {
    const folder = clients.qwenFolder(run.env);
    const settings = readClientSettings(join(folder, "settings.json"));
    const env = { ...parseEnv(readText(join(folder, ".env")) ?? ""), ...settings.env, ...run.env };
    const urls = inject.variablesMatching(env, /^(OPENAI|ANTHROPIC)_BASE_URL$/).map((name) => env[name]);
    // At a rate limit it would wait in silence for 40 minutes.
    const defaults = layered(
      { model: { generationConfig: { maxRetries: 1, retryInitialDelayMs: 2000 } } },
      readClientSettings(run.env.QWEN_CODE_SYSTEM_DEFAULTS_PATH ?? "/etc/qwen-code/system-defaults.json"),
    );
    return {
      // In its usual mode a model decides which calls to ask about.
      args: ["--acp", "--approval-mode=default", ...inject.flag("--model", run.model)],
      model: null,
      copies: [join(folder, "settings.json")],
      env: {
        QWEN_CODE_SYSTEM_DEFAULTS_PATH: inject.writeForClient(run, "defaults.json", defaults),
        ...(run.sandboxed && { QWEN_SANDBOX: "false" }),
      },
      needs: {
        ...folderWith(folder, ".env trustedFolders.json QWEN.md AGENTS.md rules agents commands skills"),
        shared: clients.qwenClient.userFiles(run.env).shared,
        variables: ["QWEN_*", "OPENAI_*", "DASHSCOPE_*", ...valuesOf("envKey", settings)],
        hosts: ["dashscope.aliyuncs.com", ...inject.hostsOf(...urls, ...valuesOf("baseUrl", settings))],
      },
    };
  },
});

export const cline = acpProvider({
  ...clients.clineClient,
  program: "cline",
  enforces: [],
  async prepare(run) {
    const { env } = run;
    const { providers, lastUsedProvider } = readClientSettings(clients.clineLogins(env));
    const chosen = env.CLINE_PROVIDER ?? (env.CLINE_API_KEY ? "cline" : lastUsedProvider);
    const { apiKey, model, baseUrl } = providers?.[chosen]?.settings ?? {};
    const { shared } = clients.clineClient.userFiles(env);
    const inSettings = (name: string) => join(clients.clineData(env), "settings", name);
    const servers = layered(
      readClientSettings(env.CLINE_MCP_SETTINGS_PATH ?? inSettings("cline_mcp_settings.json")),
      ownServer(),
    );
    const conversations = join(run.folder, "cline");
    return {
      args: ["--acp"],
      model: run.model ?? env.CLINE_MODEL ?? model ?? null,
      env: {
        // Through the protocol it finds a subscription's login by itself, but no saved key.
        ...(apiKey && { CLINE_PROVIDER: chosen, CLINE_API_KEY: env.CLINE_API_KEY ?? apiKey }),
        // Otherwise it hands the work to a background service, outside the sandbox and the guards.
        CLINE_SESSION_BACKEND_MODE: "local",
        CLINE_MCP_SETTINGS_PATH: inject.writeForClient(run, "cline/mcp.json", servers),
        CLINE_SESSION_DATA_DIR: join(conversations, "sessions"),
        CLINE_DB_DATA_DIR: join(conversations, "db"),
      },
      needs: {
        ...folderWith(clients.clineFolder(env), "rules skills workflows hooks"),
        throwaway: [clients.clineFolder(env), clients.clineData(env)],
        shared: [...shared, conversations],
        protectedFiles: ["cline_mcp_settings.json", "global-settings.json"].map(inSettings),
        variables: ["CLINE_*"],
        hosts: baseUrl ? inject.hostsOf(baseUrl) : (CLINE_HOSTS[chosen] ?? ["api.cline.bot"]),
      },
    };
  },
});
