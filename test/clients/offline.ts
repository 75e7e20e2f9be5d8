import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { needs, skipBecause } from "../support/programs.ts";
import { at, PROJECT, scratchRepo } from "../support/scratch.ts";

export const PROVIDERS = ["claude", "codex", "gemini", "opencode"];
export const ACP_PROVIDERS = ["copilot", "qwen", "cline"];
export const CLIENTS = resolve(process.env.GZ_IA_TEST_CLIENTS ?? join(PROJECT, ".clients"));

const KEY = "dummy-key-made-up-for-the-mock";

/** Sets each client up as a user would have: logged in, and pointed at `url`. Gives the variables that they need. */
function logIn(home, repoDir, url) {
  const json = (path, value) => home.write(path, JSON.stringify(value));
  json(".claude.json", {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
    projects: { [repoDir]: { hasTrustDialogAccepted: true } },
  });
  home.write(
    ".codex/config.toml",
    `model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none" }
features = { plugins = false, apps = false, remote_plugin = false, daemon_updates = false, in_app_updates = false, api_key_model_discovery = false }
model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }
[projects.${JSON.stringify(repoDir)}]
trust_level = "trusted"
`,
  );
  json(".gemini/settings.json", {
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType: "gemini-api-key" } },
    model: { name: "gemini-2.5-flash" },
  });
  json(".gemini/trustedFolders.json", { [repoDir]: "TRUST_FOLDER" });
  json(".config/opencode/opencode.json", {
    $schema: "https://opencode.ai/config.json",
    autoupdate: false,
    share: "disabled",
    enabled_providers: ["mock"],
    model: "mock/m",
    provider: {
      mock: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1`, apiKey: KEY }, models: { m: {} } },
    },
  });
  json(".qwen/settings.json", {
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType: "openai", apiKey: KEY, baseUrl: `${url}/v1` } },
    model: { name: "m" },
  });
  const settings = { provider: "openai-compatible", apiKey: KEY, model: "m", baseUrl: `${url}/v1` };
  json(".cline/data/settings/providers.json", {
    version: 1,
    lastUsedProvider: settings.provider,
    providers: { [settings.provider]: { settings, updatedAt: new Date().toISOString(), tokenSource: "manual" } },
  });
  return {
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
    COPILOT_PROVIDER_API_KEY: KEY,
    COPILOT_MODEL: "m",
    COPILOT_OFFLINE: "true",
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    OPENAI_API_KEY: KEY,
    GEMINI_API_KEY: KEY,
    GOOGLE_GEMINI_BASE_URL: url,
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    npm_config_offline: "true",
  };
}

/** Qwen Code needs Node 22. Where the tests run on an older one, .ci/run has put the newest beside its tools. */
export function useNewNode(testContext, repo) {
  if (Number.parseInt(process.versions.node, 10) >= 22) return;
  const node = resolve(process.env.GZ_IA_TEST_TOOLS ?? "/", "../newest/bin/node");
  if (!existsSync(node)) skipBecause(testContext, "Qwen Code needs Node 22");
  at(repo.root, repo.env).write("new-node/.keep", "");
  symlinkSync(node, join(repo.root, "new-node/node"));
  repo.env.OFFLINE_PATH = `${join(repo.root, "new-node")}:${repo.env.OFFLINE_PATH}`;
}

/**
 * A scratch repository whose `gz-ia` runs in a network namespace that holds only loopback and the scripted model. The
 * real clients are on PATH in there alone. `offline <command>` runs anything else in the same place.
 */
export async function repoWithClients(testContext, options = {}) {
  needs(testContext, "bwrap", "nsenter");
  if (!existsSync(join(CLIENTS, "bin"))) skipBecause(testContext, "no agent clients: node scripts/install-clients.mjs");
  const repo = scratchRepo(options);
  const root = at(repo.root, repo.env);
  root.write("model/.keep", "");

  const namespace = ["--dev-bind", "/", "/", "--unshare-user", "--unshare-net", "--die-with-parent"];
  const program = [process.execPath, join(import.meta.dirname, "model-server.mjs"), root.path("model")];
  const server = spawn("bwrap", [...namespace, ...program], { env: repo.env, stdio: ["pipe", "pipe", "inherit"] });
  const { pid, port } = JSON.parse(await once(server.stdout, "data"));
  const url = `http://127.0.0.1:${port}`;

  const enter = `nsenter --target ${pid} --user --net --preserve-credentials`;
  root.write("outside/offline", `#!/bin/sh\nPATH=$OFFLINE_PATH exec ${enter} "$@"\n`, 0o755);
  root.write("outside/gz-ia", `#!/bin/sh\nexec offline gz-ia "$@"\n`, 0o755);
  const env = {
    ...repo.env,
    ...logIn(at(repo.home, repo.env), repo.dir, url),
    PATH: `${root.path("outside")}:${repo.env.PATH}`,
    OFFLINE_PATH: `${join(CLIENTS, "bin")}:${repo.env.PATH}`,
  };

  let scripts = 0;
  return {
    ...repo,
    ...at(repo.dir, env),
    url,
    /** The address and headers of every request that the server has had. */
    calls: () =>
      root.has("model/calls.jsonl")
        ? root
            .read("model/calls.jsonl")
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line))
        : [],
    /** While it is "down", the server refuses connections. */
    async setServer(state) {
      server.stdin.write(`${state}\n`);
      await once(server.stdout, "data");
    },
    /** The steps for any prompt that names no script. */
    unnamedScript: (...steps) => root.write("model/unnamed.json", JSON.stringify(steps)),
    /**
     * Gives the model its steps: {shell}, {write, content}, {mcp, input}, {tool, input} for a client's own tool, {say},
     * {error} for a failed API call, {refuse, seconds} as in refusals.mjs, {hang: true}, {drop: true} for a connection
     * that is closed unanswered, or {cut: true} for an answer that ends halfway.
     * A client follows them when its prompt contains `prompt`.
     */
    script(...steps) {
      const name = `s${++scripts}`;
      const rewrite = (...newSteps) => root.write(`model/${name}.json`, JSON.stringify(newSteps));
      rewrite(...steps);
      const log = `model/${name}.requests.jsonl`;
      const last = () => JSON.parse(root.has(log) ? root.read(log).trim().split("\n").at(-1) : "{}");
      return {
        prompt: `script:${name}`,
        rewrite,
        /** What the model was told of each step so far. */
        results: () => last().results ?? [],
        /** Everything that the model was last sent. */
        request: () => JSON.stringify(last().body ?? ""),
      };
    },
  };
}
