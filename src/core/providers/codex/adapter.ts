import { join } from "node:path";
import { HarnessError } from "../../../base/model/error.ts";
import type { SandboxNeeds } from "../../../base/model/launch.ts";
import { exists, readText } from "../../../base/system/files.ts";
import { filesIn } from "../../config/text-file.ts";
import type { Adapter, AgentRun, ClientJson, Protocol } from "../adapter.ts";
import { claudeHooks } from "../claude-hooks.ts";
import { codexClient, codexFolder } from "../clients.ts";
import * as inject from "../injection.ts";
import { foldersDownTo, instructionsFor } from "../instructions.ts";
import { layered } from "../settings.ts";
import { usageEvent } from "../usage.ts";
import { askCodex } from "./app-server.ts";
import { accessOf, refuseKeyringLogin, renewLogin } from "./login.ts";
import { readCodexOutput } from "./output.ts";
import { skillsFromBase } from "./skills.ts";

const EVENTS = ["SessionStart", "UserPromptSubmit", "PermissionRequest", "Stop"];
const ARGUMENT_LIMIT_BYTES = 128 * 1024;

/** A value in TOML's one-line form. */
function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml)}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
  return `{${Object.entries(value).map(([key, item]) => `${toml(key)}=${toml(item)}`)}}`;
}

function configFlags(config: object): string[] {
  return Object.entries(config).flatMap(([key, value]) => {
    const setting = `${key}=${toml(value)}`;
    if (Buffer.byteLength(setting) < ARGUMENT_LIMIT_BYTES) return ["-c", setting];
    throw new HarnessError("bad-config", `Codex takes at most 128 kB for ${key}.`, [
      "Shorten AGENTS.md or the agent definition, and name longer files in them.",
    ]);
  });
}

function permissionConfig({ permission, sandboxed, interactive, gitFolders, cwd, startsIn }: AgentRun): object {
  const approval_policy = permission === "supervised" && (interactive || !sandboxed) ? "on-request" : "never";
  if (permission === "readonly") return { approval_policy, sandbox_mode: "read-only" };
  if (permission === "autonomous" || sandboxed) return { approval_policy, sandbox_mode: "danger-full-access" };
  const writable_roots = startsIn ? [cwd, ...gitFolders] : gitFolders;
  return { approval_policy, sandbox_mode: "workspace-write", sandbox_workspace_write: { writable_roots } };
}

/** What Codex would take from this checkout's `.codex/` to decide what it may do. */
function projectFiles(checkout: string): string {
  const root = join(checkout, ".codex");
  const names = ["config.toml", ...["rules", "agents"].flatMap((folder) => filesIn(root, folder))];
  return JSON.stringify(names.map((name) => [name, readText(join(root, name))]));
}

/** Codex reads the worktree's project config. Where that is not the base's, it is told not to, and given the base's. */
function baseProjectConfig(run: AgentRun, layers: ClientJson[]): object {
  const layer = layers.find(({ name, disabledReason }) => name.type === "project" && !disabledReason);
  // Its hooks stay out: as flags they would change the keys by which ours are trusted.
  const { hooks: _hooks, ...config } = layer?.config ?? {};
  return { ...config, projects: { [run.cwd]: { trust_level: "untrusted" } } };
}

function needsOf({ env, base }: AgentRun): Partial<SandboxNeeds> {
  const state = codexFolder(env);
  const within = (names: string[]) => names.map((name) => join(state, name));
  return {
    shared: codexClient.userFiles(env).shared,
    throwaway: within(["shell_snapshots"]),
    protectedFiles: within(["config.toml", "hooks.json", "AGENTS.md", "AGENTS.override.md", ".env"]),
    protectedFolders: within(["rules", "prompts", "skills", "plugins", "packages", "agents"]),
    protectedIfPresent: [join(state, "environments.toml"), ...inject.scriptsIn(state)],
    readable: [".agents/skills", ".codex/skills"].map((folder) => join(base, folder)),
  };
}

/** A count is repeated when only the rate limits have changed, and the running total tells. */
const readLogLine: Protocol["readLogLine"] = ({ payload }) => {
  if (payload?.type !== "token_count" || !payload.info) return null;
  const { total_token_usage: total, last_token_usage: last } = payload.info;
  return { callId: total.total_tokens, usage: usageEvent([last.input_tokens], [last.output_tokens]) };
};

export const codex: Adapter = {
  ...codexClient,
  program: "codex",
  // It reads and searches through its shell, and its web search passes no hook.
  restrictsTools: false,
  enforces: ["tokens"],
  async prepare(run) {
    const events = run.interactive ? [...EVENTS, "PostToolUse"] : EVENTS;
    const hooks = inject.hookSettings("PreToolUse", events, { timeout: inject.HOOK_TIMEOUT_SECONDS });
    await renewLogin(run);
    const [listed, read, skillList] = await askCodex(
      { argv: ["codex", ...configFlags({ hooks })], cwd: run.base, env: run.env },
      [
        ["hooks/list", { cwds: [run.base] }],
        ["config/read", { cwd: run.base, includeLayers: true }],
        ["skills/list", { cwds: [run.base, run.cwd] }],
      ],
    );
    // Codex skips a hook that nobody trusted. This trusts ours, for this run, and no others.
    const trusted = (listed?.data?.[0]?.hooks ?? [])
      .filter((hook: ClientJson) => hook.source === "sessionFlags")
      .map((hook: ClientJson) => [hook.key, { trusted_hash: hook.currentHash }]);
    const user = read?.config ?? {};
    if (run.sandboxed) refuseKeyringLogin(run, user);
    const skills = skillsFromBase(run, skillList);
    const instructions = [run.briefing, ...instructionsFor(run, ["AGENTS.override.md"], ["AGENTS.md"])];
    const server = { ...inject.mcpServer(), env_vars: ["GZ_IA_SOCKET"], default_tools_approval_mode: "approve" };
    const isAsInBase = ["", ...foldersDownTo(run.startsIn)].every(
      (folder) => projectFiles(join(run.base, folder)) === projectFiles(join(run.cwd, folder)),
    );
    const config = layered(
      { sandbox_workspace_write: { writable_roots: user.sandbox_workspace_write?.writable_roots ?? [] } },
      // In the sandbox it cannot tell that the worktree belongs to the base, nor save an answer about trust.
      run.sandboxed
        ? { projects: { [run.cwd]: { trust_level: user.projects?.[run.base]?.trust_level ?? "untrusted" } } }
        : {},
      isAsInBase ? {} : baseProjectConfig(run, read?.layers ?? []),
      permissionConfig(run),
      {
        hooks: { ...hooks, state: Object.fromEntries(trusted) },
        mcp_servers: { [inject.MCP_SERVER_NAME]: server },
        project_doc_max_bytes: 0,
        developer_instructions: [user.developer_instructions ?? [], instructions, skills.instructions]
          .flat()
          .join("\n\n"),
        ...(skills.turnedOff.length > 0 && {
          skills: { config: [...(user.skills?.config ?? []), ...skills.turnedOff] },
        }),
        ...(run.model && { model: run.model }),
      },
    );
    const resume = run.conversationId ? ["resume", run.conversationId] : [];
    return {
      argv: run.interactive
        ? ["codex", ...resume, "--no-daemon", ...configFlags(config), ...inject.promptOperand(run.prompt)]
        : ["codex", "exec", "--json", "--skip-git-repo-check", ...configFlags(config), ...resume, "-"],
      needs: needsOf(run),
      access: run.sandboxed && accessOf(run.env, user),
      runningTotals: ["inputTokens", "outputTokens"],
      warning:
        isAsInBase || !exists(join(run.base, ".codex/rules"))
          ? undefined
          : "The session's .codex/ differs from yours, so Codex applies the project's rules from neither.",
    };
  },
  protocol: { ...claudeHooks, outputReader: () => readCodexOutput, readLogLine },
};
