import { join } from "node:path";
import type { SandboxNeeds } from "../../../base/model/launch.ts";
import type { Adapter, AgentRun, ClientJson } from "../adapter.ts";
import { claudeHooks } from "../claude-hooks.ts";
import { homeOf } from "../client.ts";
import { claudeClient, claudeFolder } from "../clients.ts";
import * as inject from "../injection.ts";
import { subfolderInstructions } from "../instructions.ts";
import { layered, readClientSettings } from "../settings.ts";
import { isAtLeast } from "../version.ts";
import { accessOf } from "./access.ts";
import { scriptCopies, withScriptsFromBase } from "./hook-scripts.ts";
import { integration } from "./integration.ts";
import { outputReader, usageOf } from "./output.ts";
import {
  INSTRUCTION_FILES,
  mirrorProject,
  PROJECT_FOLDERS,
  projectInstructions,
  projectSettings,
  trustForWorktree,
} from "./project.ts";
import { worktreeHooks } from "./worktree-hooks.ts";

const EVENTS = ["SessionStart", "UserPromptSubmit", "SubagentStart", "Stop", "StopFailure"];
const INTERACTIVE_EVENTS = ["PermissionRequest", "Notification", "PostToolUse", "PostToolUseFailure"];
const WORKTREE_EVENTS = ["WorktreeCreate", "WorktreeRemove", "SubagentStop"];
const COST_IS_TOTAL_SINCE = "2.1.277";

function permissionFlags({ permission, interactive, sandboxed }: AgentRun): string[] {
  const allowed = [`mcp__${inject.MCP_SERVER_NAME}`];
  if (permission === "supervised" && !interactive && sandboxed) allowed.push("Bash", "Monitor");
  const mode = { readonly: "dontAsk", supervised: interactive ? "default" : "acceptEdits", autonomous: "acceptEdits" };
  // Claude Code refuses to bypass permissions for root, so there every request is approved by our hook instead.
  const bypasses = permission === "autonomous" && process.getuid?.() !== 0;
  return [`--permission-mode=${bypasses ? "bypassPermissions" : mode[permission]}`, `--allowedTools=${allowed}`];
}

function settingsFor(run: AgentRun): ClientJson {
  const events = [
    ...EVENTS,
    ...(run.interactive ? INTERACTIVE_EVENTS : []),
    ...(run.sandboxed || run.gitFolders.length === 0 ? [] : WORKTREE_EVENTS),
  ];
  const timeout = inject.HOOK_TIMEOUT_SECONDS;
  const hooks: ClientJson = inject.hookSettings("PreToolUse", events, { timeout }, { onFailure: "block" });
  if (run.permission === "autonomous") {
    const approval = { hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } };
    hooks.PermissionRequest = [{ hooks: [{ type: "command", command: `echo '${JSON.stringify(approval)}'` }] }];
  }
  const project = projectSettings(run);
  // Two programs cannot both make the worktree.
  if (hooks.WorktreeCreate) for (const event of WORKTREE_EVENTS.slice(0, 2)) delete project.hooks?.[event];
  project.hooks = withScriptsFromBase(run, project.hooks);
  return layered(project, {
    disableAllHooks: false,
    hooks,
    ...(run.permission === "autonomous" && { skipDangerousModePermissionPrompt: true }),
  });
}

/** The project's MCP servers that Claude Code itself would start without asking, and ours. */
function mcpServersFor(run: AgentRun, settings: ClientJson): object {
  const isApproved = (name: string) =>
    !settings.disabledMcpjsonServers?.includes(name) &&
    (!run.interactive || settings.enableAllProjectMcpServers || settings.enabledMcpjsonServers?.includes(name));
  const project = Object.entries(readClientSettings(join(run.base, ".mcp.json")).mcpServers ?? {});
  return {
    ...Object.fromEntries(project.filter(([name]) => isApproved(name))),
    [inject.MCP_SERVER_NAME]: inject.mcpServer(),
  };
}

function needsOf({ env, base }: AgentRun): Partial<SandboxNeeds> {
  const state = claudeFolder(env);
  const within = (names: string[]) => names.map((name) => join(state, name));
  return {
    shared: claudeClient.userFiles(env).shared,
    throwaway: within(["shell-snapshots", "session-env"]),
    protectedFiles: within(["settings.json", "settings.local.json", "CLAUDE.md", ".claude.json"]),
    protectedFolders: within([...PROJECT_FOLDERS, "rules", "hooks", "plugins", "local"]),
    protectedIfPresent: [join(state, ".config.json"), ...inject.scriptsIn(state)],
    readable: [join(homeOf(env), ".claude.json"), ...PROJECT_FOLDERS.map((name) => join(base, ".claude", name))],
  };
}

export const claude: Adapter = {
  ...claudeClient,
  program: "claude",
  restrictsTools: true,
  enforces: ["tokens", "cost", "turns"],
  async prepare(run) {
    const settings = settingsFor(run);
    const instructions = [
      run.briefing,
      ...projectInstructions(run.base),
      ...subfolderInstructions(run, INSTRUCTION_FILES, ["AGENTS.md"]),
    ].join("\n\n");
    const builtInTools = run.tools?.filter((tool) => !tool.startsWith("mcp__")).join(",") ?? null;
    return {
      argv: [
        "claude",
        // The project's settings and instructions would be the worktree's copies, so the base's are passed instead.
        "--setting-sources=user",
        `--settings=${inject.writeForClient(run, "settings.json", settings)}`,
        `--mcp-config=${inject.writeForClient(run, "mcp.json", { mcpServers: mcpServersFor(run, settings) })}`,
        `--append-system-prompt-file=${inject.writeForClient(run, "instructions.md", instructions)}`,
        ...mirrorProject(run),
        ...permissionFlags(run),
        ...inject.flag("--add-dir", run.startsIn ? run.cwd : null),
        ...inject.flag("--tools", builtInTools),
        ...inject.flag("--model", run.model),
        ...inject.flag("--max-turns", run.maxTurns?.toString() ?? null),
        ...inject.flag("--max-budget-usd", run.costLeftUsd?.toString() ?? null),
        ...inject.flag("--resume", run.conversationId),
        ...(run.conversationId ? ["--system-prompt-snapshot=off"] : []),
        ...(run.interactive
          ? inject.promptOperand(run.prompt)
          : ["--print", "--output-format=stream-json", "--verbose"]),
      ],
      env: {
        // The first two turn hooks off; the third marks a client started by another, which we are not.
        CLAUDE_CODE_SIMPLE: undefined,
        CLAUDE_CODE_SAFE_MODE: undefined,
        CLAUDECODE: undefined,
        GZ_IA_SCRIPTS: scriptCopies(run),
      },
      access: run.sandboxed && accessOf(run),
      needs: { ...needsOf(run), standIns: trustForWorktree(run) },
      runningTotals: isAtLeast(run.version ?? COST_IS_TOTAL_SINCE, COST_IS_TOTAL_SINCE) ? ["costUsd"] : [],
    };
  },
  protocol: {
    ...claudeHooks,
    outputReader,
    readLogLine: ({ message }) => (message?.usage ? { callId: message.id, usage: usageOf(message.usage) } : null),
    worktrees: worktreeHooks,
  },
  integration,
};
