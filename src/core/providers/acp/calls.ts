import { resolve } from "node:path";
import { isWithin } from "../../../base/model/path.ts";
import { shellWord } from "../../../base/model/text.ts";
import type { ToolCall } from "../../../base/model/tool-call.ts";
import type { AgentRun, ClientJson, Tool } from "../adapter.ts";
import { patchCall, shellCall, summaryOf } from "../tool-calls.ts";

// The protocol gives a tool call a kind and a title, and leaves the form of its input to each agent.

const WRITING_KINDS = ["edit", "delete", "move"];
const OWN_TOOL = /(^|mcp_+|\()gz[-_]ia[-_ :/.]/;
/** Cline neither asks about nor reports what these do, so only the sandbox can hold them. */
const UNGUARDED_SUBAGENT = /^(spawn_agent|ux_verifier)\b/;

const texts = (values: unknown[]): string[] => values.filter((value) => typeof value === "string");

/** A command is a line for the shell, or a program and its arguments. */
function lineOf(command: ClientJson): unknown {
  if (Array.isArray(command)) return command.map(String).map(shellWord).join(" ");
  return command?.args ? lineOf([command.command, ...command.args]) : (command?.command ?? command);
}

function callOf({ kind, title, rawInput: input, locations, content, status }: ClientJson, cwd: string): ToolCall {
  if (kind === "execute") {
    // Gemini CLI gives no input, and the command as the title.
    const command = typeof input === "object" && input ? (input.command ?? input.cmd) : input || title;
    const withArgs = typeof command === "string" && input?.args ? `${command} ${lineOf(input.args)}` : command;
    const lines = (command ? [withArgs] : [input?.commands].flat()).map(lineOf);
    const folder = input?.directory || input?.dir_path || input?.workdir || input?.cwd;
    const line = lines.length > 0 && texts(lines).length === lines.length ? lines.join("\n") : null;
    // `shellCall` throws on null, which refuses the call. One that has ended is only being reported.
    return line === null && ["completed", "failed"].includes(status) ? { kind: "other" } : shellCall(line, cwd, folder);
  }
  const patch = texts([input, input?.input, input?.patchText]).find((text) => text.includes("*** Begin Patch"));
  if (patch) return patchCall(patch, cwd);
  const places = [locations, content].flat().map((entry) => entry?.path);
  const paths = [...new Set(texts([...places, input?.path, input?.file_path, input?.filePath]))];
  return WRITING_KINDS.includes(kind) && paths.length > 0 ? { kind: "write", paths, cwd } : { kind: "other" };
}

export function toolOf(described: ClientJson, cwd: string): Tool {
  const { kind, name, title, rawInput, _meta } = described;
  const call = callOf(described, cwd);
  const summary = summaryOf(call.kind === "shell" ? call : rawInput, call) || summaryOf({ description: title });
  const isOwn = (kind ?? "other") === "other" && texts([name, _meta?.toolName, title]).some((t) => OWN_TOOL.test(t));
  if (UNGUARDED_SUBAGENT.test(name)) return { name: "subagent", summary, call, grantedBy: [] };
  return { name: call.kind === "write" ? "edit" : isOwn ? "gz-ia" : (kind ?? "other"), summary, call, grantedBy: [] };
}

/** Whether `--perm` accepts a call with nobody to ask. The tool guard has its own say. */
export function isAccepted({ name, call }: Tool, run: Pick<AgentRun, "permission" | "sandboxed" | "cwd">): boolean {
  if (name === "subagent") return run.sandboxed && run.permission !== "readonly";
  if (run.permission === "autonomous" || ["read", "search", "gz-ia"].includes(name)) return true;
  if (run.permission === "readonly") return false;
  if (run.sandboxed) return [...WRITING_KINDS, "execute", "think"].includes(name);
  return call.kind === "write" && call.paths.every((path) => isWithin(run.cwd, resolve(call.cwd, path)));
}
