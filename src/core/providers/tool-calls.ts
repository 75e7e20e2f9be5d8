import { resolve } from "node:path";
import { headline } from "../../base/model/text.ts";
import type { ToolCall } from "../../base/model/tool-call.ts";
import type { ClientJson, Tool } from "./adapter.ts";

const SUMMARY_FIELDS = ["command", "file_path", "filePath", "pattern", "url", "query", "description", "action"];
const SUBJECT_FIELDS = ["subagent_type", "agent", "skill", "url", "file_path", "filePath"];
const PATCH_HEADER = /^\s*\*\*\* (?:Add File|Update File|Delete File|Move to): *(.*?)\s*$/gm;

/** Throws on a field that is not text, so that a call which the guard cannot read is denied. */
function text(value: unknown): string {
  if (typeof value !== "string") throw new Error("the client described the call in a form that gz-ia does not know");
  return value;
}

export function shellCall(command: unknown, cwd: unknown, folder?: unknown): ToolCall {
  return { kind: "shell", command: text(command), cwd: resolve(text(cwd), text(folder ?? ".")) };
}

export function writeCall(path: unknown, cwd: unknown): ToolCall {
  return { kind: "write", paths: [text(path)], cwd: text(cwd) };
}

/** An `apply_patch` call names its files only inside the patch. */
export function patchCall(patch: unknown, cwd: unknown): ToolCall {
  const paths = [...text(patch).matchAll(PATCH_HEADER)].map(([, path]) => text(path));
  return { kind: "write", paths, cwd: text(cwd) };
}

const firstText = (input: ClientJson, fields: string[]): string | undefined =>
  fields.map((name) => input?.[name]).find((value) => typeof value === "string");

/** One line on what a call does. Never the content that it writes. */
export function summaryOf(input: ClientJson, call?: ToolCall): string {
  return headline(call?.kind === "write" ? call.paths.join(", ") : (firstText(input, SUMMARY_FIELDS) ?? ""), 200);
}

/** `otherNames` are those that a definition may give it, beside its own. */
export function describedTool(name: string, input: ClientJson, call: ToolCall, otherNames: string[]): Tool {
  const subject = firstText(input, SUBJECT_FIELDS);
  return { name, summary: summaryOf(input, call), call, grantedBy: [name, ...otherNames], subject };
}
