import { join } from "node:path";
import type { ToolCall } from "../../../base/model/tool-call.ts";
import { exists, readText } from "../../../base/system/files.ts";
import type { Adapter, AgentRun, ClientJson, HookReport, OutputReport } from "../adapter.ts";
import { geminiClient, geminiFolder, geminiHome } from "../clients.ts";
import * as inject from "../injection.ts";
import { instructionsIn, subfolderInstructions } from "../instructions.ts";
import { OUTAGE, secondsFromNow, setbackIn } from "../setbacks.ts";
import { layered, readClientSettings } from "../settings.ts";
import { describedTool, shellCall, summaryOf, writeCall } from "../tool-calls.ts";
import { usageEvent } from "../usage.ts";
import { accessOf } from "./access.ts";
import { linkUserHome, refuseDisabledHooks, requireFolderTrust } from "./home.ts";

const EVENTS = ["SessionStart", "BeforeAgent", "AfterAgent"];

const GRANTED_BY: Record<string, string[]> = {
  run_shell_command: ["Bash"],
  read_file: ["Read"],
  read_many_files: ["Read"],
  list_directory: ["Read", "Glob"],
  glob: ["Glob"],
  grep_search: ["Grep"],
  write_file: ["Write"],
  replace: ["Edit"],
  web_fetch: ["WebFetch"],
  google_web_search: ["WebSearch"],
  write_todos: ["TodoWrite"],
};

function callOf({ tool_name: name, tool_input: input, cwd }: ClientJson): ToolCall {
  if (name === "run_shell_command") return shellCall(input.command, cwd, input.dir_path);
  return name === "write_file" || name === "replace" ? writeCall(input.file_path, cwd) : { kind: "other" };
}

function readHook(input: ClientJson): HookReport {
  const { hook_event_name: event, tool_name: name, session_id: conversationId, transcript_path: log } = input;
  if (event === "AfterAgent") return { conversationId, log, turnEnded: { message: input.prompt_response ?? null } };
  if (event === "Notification") return { state: "waiting" };
  if (event === "BeforeAgent" || event === "AfterTool") return { conversationId, log, state: "working" };
  if (event !== "BeforeTool") return {};
  const grantedBy = GRANTED_BY[name] ?? [name.replace(/^mcp_([^_]+)_/, "mcp__$1__")];
  return { tool: describedTool(name, input.tool_input, callOf(input), grantedBy) };
}

function outputReader(): (line: ClientJson) => OutputReport {
  const calls = new Map<string, string>();
  let spoken = "";
  return (line) => {
    if (line.type === "init") return { isPastFirstHook: true };
    if (line.type === "message") {
      if (line.role === "assistant") spoken += line.content;
      return {};
    }
    const events: OutputReport["events"] = spoken === "" ? [] : [{ type: "message", text: spoken }];
    spoken = "";
    if (line.type === "tool_use") calls.set(line.tool_id, `${line.tool_name} ${summaryOf(line.parameters)}`);
    // Headless, it withholds the tools that it would have to ask about.
    const isDenied = line.error?.type === "tool_not_registered" || /denied by policy/.test(line.error?.message);
    if (line.type === "tool_result" && isDenied) return { events, denied: [{ what: calls.get(line.tool_id) ?? "" }] };
    // It refuses paths outside the worktree by itself, before our hook is asked.
    const reason = String(line.error?.message);
    if (line.type === "tool_result" && reason.startsWith("Path not in workspace")) {
      return { events: [...events, { type: "refused", layer: "tool", what: calls.get(line.tool_id) ?? "", reason }] };
    }
    if (line.type !== "result") return { events };
    events.push(usageEvent([line.stats?.input_tokens], [line.stats?.output_tokens]));
    if (line.status !== "error") return { events };
    // Node's whole message for an answer that was cut halfway.
    if (reason === "[API Error: terminated]") return { events, error: reason, setback: OUTAGE };
    const seconds = /retry (?:after|in) ([\d.]+)s\b/.exec(reason)?.[1];
    return { events, error: reason, setback: setbackIn(reason, secondsFromNow(seconds)) };
  };
}

/** Its retries, and a login that is missing altogether, leave no event. */
function readErrorLine(line: string): OutputReport {
  if (/^Please set an Auth method|must specify the GEMINI_API_KEY|^Error authenticating/.test(line))
    return { setback: { kind: "login" } };
  const attempt = /^Attempt (\d+) failed/.exec(line)?.[1];
  const nextAt = secondsFromNow(Number(/Retrying after (\d+)ms/.exec(line)?.[1]) / 1000);
  const setback = attempt && setbackIn(line, nextAt);
  return setback ? { retry: { setback, attempt: Number(attempt), nextAt, message: line } } : {};
}

function approvalMode({ permission, interactive }: AgentRun): string {
  if (permission === "autonomous") return "yolo";
  return permission === "readonly" || interactive ? "default" : "auto_edit";
}

/** The setting that adds our rule on shell commands, if this run has one. */
function shellPolicy(run: AgentRun, settings: ClientJson): object {
  const isFree = run.permission === "supervised" && run.sandboxed && !run.interactive;
  if (!isFree && run.permission !== "readonly") return {};
  // Among the user's own rules, our denial comes first and our permission last.
  const verdict = isFree ? 'decision = "allow"\npriority = 0' : 'decision = "deny"\npriority = 999';
  const file = inject.writeForClient(run, "policy.toml", `[[rule]]\ntoolName = "run_shell_command"\n${verdict}\n`);
  // Naming any path stops it from reading the user's usual folder.
  return { policyPaths: settings.policyPaths?.length > 0 ? [file] : [file, join(geminiFolder(run.env), "policies")] };
}

export const gemini: Adapter = {
  ...geminiClient,
  program: "gemini",
  restrictsTools: true,
  enforces: ["tokens", "turns"],
  async prepare(run) {
    const userFolder = geminiFolder(run.env);
    const user = readClientSettings(join(userFolder, "settings.json"));
    requireFolderTrust(run, user);
    refuseDisabledHooks(run);
    const own = layered(user, readClientSettings(join(run.base, ".gemini/settings.json")));
    const events = run.interactive ? [...EVENTS, "AfterTool", "Notification"] : EVENTS;
    const settings = layered(own, shellPolicy(run, own), {
      hooksConfig: { enabled: true },
      ...(run.maxTurns !== null && { model: { maxSessionTurns: run.maxTurns } }),
      hooks: inject.hookSettings("BeforeTool", events, { timeout: inject.HOOK_TIMEOUT_SECONDS * 1000 }),
      mcpServers: { [inject.MCP_SERVER_NAME]: { ...inject.mcpServer(), trust: true } },
      security: { environmentVariableRedaction: { allowed: ["GZ_IA_SOCKET", ...Object.keys(inject.hookVariables())] } },
      ...((run.sandboxed || run.permission === "readonly") && { tools: { sandbox: false } }),
    });
    // It always reads the worktree's instructions, so the base's are added only where they differ.
    const names = [...new Set<string>(["GEMINI.md", own.context?.fileName ?? []].flat())];
    const differing = names.filter((name) => readText(join(run.base, name)) !== readText(join(run.cwd, name)));
    const instructions = [
      readText(join(userFolder, "GEMINI.md")) ?? "",
      run.briefing,
      ...instructionsIn(run.base, differing),
      ...subfolderInstructions(run, names),
    ];
    const home = join(run.folder, "home");
    linkUserHome(geminiHome(run.env), home);
    const generated = [
      inject.writeForClient(run, "home/.gemini/settings.json", settings),
      inject.writeForClient(run, "home/.gemini/GEMINI.md", instructions.join("\n\n")),
    ];
    return {
      argv: [
        "gemini",
        ...inject.flag("--include-directories", run.startsIn ? run.cwd : null),
        `--approval-mode=${approvalMode(run)}`,
        ...inject.flag("--model", run.model),
        ...inject.flag("--resume", run.conversationId),
        ...(run.interactive ? inject.flag("--prompt-interactive", run.prompt) : ["--output-format=stream-json"]),
      ],
      env: { GEMINI_CLI_HOME: home, GEMINI_CLI_TRUST_WORKSPACE: "true" },
      needs: {
        shared: [join(home, ".gemini"), ...geminiClient.userFiles(run.env).shared.filter(exists)],
        protectedFiles: generated,
        readable: [userFolder],
      },
      access: run.sandboxed && accessOf(run, own),
    };
  },
  protocol: {
    readHook,
    denial: (reason) => ({ decision: "deny", reason }),
    outputReader,
    readErrorLine,
    forgetsUnanswered: true,
    readLogLine: ({ id, tokens }) =>
      tokens ? { callId: id, usage: usageEvent([tokens.input], [tokens.output]) } : null,
  },
};
