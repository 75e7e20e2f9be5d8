import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { SandboxNeeds } from "../../../base/model/launch.ts";
import { isWithin } from "../../../base/model/path.ts";
import type { Env } from "../../../base/model/session.ts";
import type { Setback } from "../../../base/model/setback.ts";
import type { ToolCall } from "../../../base/model/tool-call.ts";
import { BUNDLE_FOLDER } from "../../../base/system/entry-points.ts";
import { exists, listFolder, readText } from "../../../base/system/files.ts";
import type { Adapter, AgentRun, ClientJson, HookReport, OutputReport, UsageEvent } from "../adapter.ts";
import { homeOf } from "../client.ts";
import { opencodeClient, opencodeFolders } from "../clients.ts";
import * as inject from "../injection.ts";
import { instructionsFor } from "../instructions.ts";
import { OUTAGE, secondsFromNow, setbackOfAnyVendor } from "../setbacks.ts";
import { layered, parseClientSettings, readClientSettings } from "../settings.ts";
import { describedTool, patchCall, shellCall, writeCall } from "../tool-calls.ts";
import { usageEvent } from "../usage.ts";
import { accessOf } from "./access.ts";

const CONFIG_FILES = ["opencode.json", "opencode.jsonc"];
/** In its state folder: the last model chosen, and the interface's switches. */
const REMEMBERED = ["model.json", "kv.json"];
/** The address and password of opencode 2's service, which runs any command outside the sandbox. */
const SERVICE = /^service.*\.json/;

/** It waits longer than this only when the server has named a time. */
const LONGEST_BACKOFF_MS = 60_000;

const GRANTED_BY: Record<string, string[]> = {
  bash: ["Bash"],
  read: ["Read"],
  list: ["Read", "Glob"],
  glob: ["Glob"],
  grep: ["Grep"],
  write: ["Write"],
  edit: ["Edit"],
  apply_patch: ["Edit"],
  webfetch: ["WebFetch"],
  websearch: ["WebSearch"],
  todowrite: ["TodoWrite"],
  task: ["Agent", "Task"],
};

function callOf({ tool, args, cwd }: ClientJson): ToolCall {
  if (tool === "bash") return shellCall(args.command, cwd, args.workdir);
  if (tool === "write" || tool === "edit" || tool === "multiedit") return writeCall(args.filePath, cwd);
  return tool === "apply_patch" ? patchCall(args.patchText, cwd) : { kind: "other" };
}

function usageOf({ tokens, cost }: ClientJson): UsageEvent {
  const { input, output, reasoning, cache } = tokens ?? {};
  return usageEvent([input, cache?.read, cache?.write], [output, reasoning], cost);
}

/** It prints nothing while it waits, for days if the server says so. It retries only what it expects to pass. */
function readRetry(status: ClientJson): HookReport {
  const [message, nextAt] = [String(status.message), Number(status.next) || null];
  const isLongWait = nextAt !== null && nextAt - Date.now() > LONGEST_BACKOFF_MS;
  const setback: Setback =
    setbackOfAnyVendor(message, nextAt) ?? (isLongWait ? { kind: "limit", resetsAt: nextAt } : OUTAGE);
  return { retry: { setback, attempt: status.attempt, nextAt, message } };
}

function readError({ name, data }: ClientJson): OutputReport {
  const error = String(data?.message ?? name);
  if (name === "ProviderAuthError") return { error, setback: { kind: "login" } };
  const resetsAt = secondsFromNow(data?.responseHeaders?.["retry-after"]);
  return { error, setback: setbackOfAnyVendor(`${data?.statusCode} ${error}`, resetsAt) };
}

/** The input comes from bin/opencode-plugin.ts. */
function readHook(input: ClientJson): HookReport {
  const { event, tool: name, sessionID: conversationId } = input;
  if (event === "idle") return { conversationId, turnEnded: { message: input.message ?? null } };
  if (event === "busy") return { conversationId, state: "working" };
  if (event === "asks") return { asks: String(input.what) };
  if (event === "step") return { usage: usageOf(input.part) };
  if (event === "subagent-step") return { subagentUsage: usageOf(input.part) };
  if (event === "retry") return readRetry(input.status);
  if (event !== "tool") return {};
  const grantedBy = GRANTED_BY[name] ?? [name.replace(/^([^_]+)_/, "mcp__$1__")];
  return { tool: describedTool(name, input.args, callOf(input), grantedBy) };
}

function readOutput({ type, part, error, sessionID: conversationId }: ClientJson): OutputReport {
  if (type === "step_start") return { isPastFirstHook: true };
  if (type === "text") return { events: [{ type: "message", text: part.text }] };
  if (type === "error") return readError(error ?? {});
  return type === "step_finish" ? { conversationId, events: [usageOf(part)] } : {};
}

/** opencode allows nearly everything unless told otherwise. The plugin puts these under the user's own rules. */
function defaultPermissions({ permission, interactive, sandboxed, base }: AgentRun): object {
  if (permission === "autonomous") return {};
  const isFree = sandboxed && !interactive;
  return {
    edit: interactive ? "ask" : "allow",
    bash: isFree ? "allow" : "ask",
    webfetch: "ask",
    // The tool guard has already refused writes to the base.
    external_directory: isFree ? "allow" : { [join(base, "*")]: "allow" },
  };
}

/** What opencode reads by itself, beside the settings that we hand it. */
function userSettings(env: Env, extraSettings: string | undefined): ClientJson {
  const inFolder = (folder: string) => CONFIG_FILES.map((name) => join(folder, name));
  const files = [
    inFolder(opencodeFolders(env).settings),
    env.OPENCODE_CONFIG ?? [],
    extraSettings ? inFolder(extraSettings) : [],
  ];
  return layered(...files.flat().map(readClientSettings));
}

function needsOf(env: Env, extraSettings: string | undefined, instructions: string[]): Partial<SandboxNeeds> {
  const { settings, cache, data, state } = opencodeFolders(env);
  // It loads code from its settings folders, and fails at the start if it cannot write its own files there.
  const settingsFolders = [settings, extraSettings ?? []].flat();
  const remembered = REMEMBERED.map((name) => join(state, name)).filter(exists);
  return {
    shared: opencodeClient.userFiles(env).shared,
    // The snapshots are git directories, whose config its sessions outside the sandbox would obey.
    throwaway: [...settingsFolders, state, join(data, "snapshot")],
    protectedFolders: [cache, join(cache, "bin")],
    protectedIfPresent: inject.scriptsIn(data),
    standIns: Object.fromEntries(remembered.map((path) => [path, readText(path) ?? ""])),
    readable: [
      cache,
      ...instructions,
      ...[env.OPENCODE_MODELS_PATH ?? [], env.OPENCODE_CONFIG ?? []].flat(),
      ...settingsFolders.flatMap((path) =>
        listFolder(path).flatMap((name) => (SERVICE.test(name) ? [] : join(path, name))),
      ),
      // It takes up the user's skills for Claude Code.
      join(homeOf(env), ".claude/skills"),
      join(homeOf(env), ".claude/CLAUDE.md"),
    ],
  };
}

export const opencode: Adapter = {
  ...opencodeClient,
  program: "opencode",
  restrictsTools: true,
  enforces: ["tokens", "cost"],
  async prepare(run) {
    const project = layered(...CONFIG_FILES.map((name) => readClientSettings(join(run.base, name))));
    project.instructions = project.instructions?.map((path: string) =>
      /^(https?:|~)/.test(path) ? path : resolve(run.base, path),
    );
    const { command, args } = inject.mcpServer();
    const extraSettings = run.env.OPENCODE_CONFIG_DIR ?? [join(run.base, ".opencode")].find(exists);
    // With a second settings folder it no longer looks for the user's own instructions.
    const ownInstructions =
      extraSettings === run.env.OPENCODE_CONFIG_DIR ? [] : [join(opencodeFolders(run.env).settings, "AGENTS.md")];
    const instructions = [run.briefing, ...instructionsFor(run, ["AGENTS.md"], ["CLAUDE.md"])].join("\n\n");
    const config = layered(
      project,
      parseClientSettings(run.env.OPENCODE_CONFIG_CONTENT ?? "", "OPENCODE_CONFIG_CONTENT"),
      {
        plugin: [
          [pathToFileURL(join(BUNDLE_FOLDER, "opencode-plugin.cjs")).href, { defaults: defaultPermissions(run) }],
        ],
        mcp: { [inject.MCP_SERVER_NAME]: { type: "local", command: [command, ...args], timeout: 120_000 } },
        instructions: [...ownInstructions, inject.writeForClient(run, "instructions.md", instructions)],
        // Otherwise a denied call ends the run without a word.
        experimental: { continue_loop_on_deny: true },
        ...(run.permission === "readonly" && { permission: { bash: "deny" } }),
      },
    );
    const instructionFiles: string[] =
      project.instructions?.filter((path: string) => path.endsWith(".md") && isWithin(run.base, path)) ?? [];
    return {
      argv: [
        "opencode",
        ...(run.interactive ? inject.flag("--prompt", run.prompt) : ["run", "--format=json"]),
        ...(run.permission === "autonomous" ? ["--auto"] : []),
        ...inject.flag("--model", run.model),
        ...inject.flag("--session", run.conversationId),
      ],
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
        OPENCODE_DISABLE_PROJECT_CONFIG: "1",
        OPENCODE_CONFIG_DIR: extraSettings,
        OPENCODE_PURE: undefined,
        // It believes this variable before its real folder.
        PWD: join(run.cwd, run.startsIn),
      },
      needs: needsOf(run.env, extraSettings, instructionFiles),
      access: run.sandboxed && accessOf(run.env, layered(userSettings(run.env, extraSettings), config), run.model),
    };
  },
  protocol: { readHook, denial: (reason) => ({ denied: reason }), outputReader: () => readOutput },
};
