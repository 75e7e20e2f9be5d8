import { delimiter, join } from "node:path";
import type { Env } from "../../base/model/session.ts";
import { shellWord } from "../../base/model/text.ts";
import { entryPoint } from "../../base/system/entry-points.ts";
import { listFolder, writeAtomically } from "../../base/system/files.ts";
import { isExecutable } from "../../base/system/spawn.ts";
import type { AgentRun } from "./adapter.ts";

export const MCP_SERVER_NAME = "gz-ia";

/** The hook gives up, and denies, long before this. A client that timed out first would allow the call. */
export const HOOK_TIMEOUT_SECONDS = 600;

// Paths reach the shell as variables. The `:?` also keeps Gemini CLI from pasting their values into the command.
// biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
const HOOK_PROGRAM = '"${GZ_IA_NODE:?}" "${GZ_IA_HOOK:?}"';

/** Most clients allow a call whose hook crashed, and deny only on status 2 with a message. */
const GUARD_HOOK = `(${HOOK_PROGRAM} guard) || { echo "The gz-ia tool guard did not allow this call." >&2; exit 2; }`;
const EVENT_HOOK = `${HOOK_PROGRAM} event`;

export function hookVariables(): Record<string, string> {
  const [node, script] = entryPoint("hook");
  return { GZ_IA_NODE: node, GZ_IA_HOOK: script };
}

/** The `hooks` setting, whose shape three of the clients share. */
export function hookSettings(guardEvent: string, otherEvents: string[], fields: object, guardFields = {}): object {
  const entry = (command: string, extra = {}) => [{ hooks: [{ type: "command", command, ...fields, ...extra }] }];
  return Object.fromEntries([
    [guardEvent, entry(GUARD_HOOK, guardFields)],
    ...otherEvents.map((event) => [event, entry(EVENT_HOOK)]),
  ]);
}

export function mcpServer(): { command: string; args: string[] } {
  const [command, ...args] = entryPoint("mcp");
  return { command, args };
}

/** Gives the file's path. Only the user may read it, because settings can hold keys. */
export function writeForClient(run: AgentRun, name: string, content: string | object): string {
  const path = join(run.folder, name);
  writeAtomically(path, typeof content === "string" ? content : JSON.stringify(content, null, 2), 0o600);
  return path;
}

/** A runner has no `gz-ia` command, nor has a developer who uses npx or the library, and the agent needs it to ask. */
export function pathWithOwnCommand(run: AgentRun, path: string | undefined): string {
  const folder = join(run.folder, "bin");
  writeAtomically(join(folder, "gz-ia"), `#!/bin/sh\nexec ${entryPoint("cli").map(shellWord).join(" ")} "$@"\n`, 0o700);
  return [path ?? "/usr/bin:/bin", folder].join(delimiter);
}

export function flag(name: string, value: string | null): string[] {
  return value === null ? [] : [`${name}=${value}`];
}

/** A prompt as the last argument. Even after `--` a lone word could name a subcommand, so it gets a space. */
export function promptOperand(prompt: string | null): string[] {
  return prompt === null ? [] : ["--", /\s/.test(prompt) ? prompt : `${prompt} `];
}

/** What the user keeps in a client's state folder for its settings to run, such as a status line. */
export function scriptsIn(state: string): string[] {
  const isScript = (name: string): boolean =>
    /^(bin|scripts)$|\.(sh|bash|zsh|py|rb|[cm]?[jt]s|toml)$/.test(name) ||
    (!name.includes(".") && isExecutable(join(state, name)));
  return listFolder(state)
    .filter(isScript)
    .map((name) => join(state, name));
}

export function variablesMatching(env: Env, pattern: RegExp): string[] {
  return Object.keys(env).filter((name) => pattern.test(name));
}

export function hostsOf(...urls: unknown[]): string[] {
  return urls.flatMap((url) => (typeof url === "string" && URL.canParse(url) ? [new URL(url).host] : []));
}
