import { resolve } from "node:path";
import { headline } from "../../base/model/text.ts";
import type { ToolCall } from "../../base/model/tool-call.ts";
import type { ClientJson } from "./adapter.ts";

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
  return {
    kind: "write",
    paths: [...text(patch).matchAll(PATCH_HEADER)].map(([, path]) => text(path)),
    cwd: text(cwd),
  };
}

export function subjectOf(input: ClientJson): string | undefined {
  return SUBJECT_FIELDS.map((name) => input?.[name]).find((value) => typeof value === "string");
}

/** One line on what a call does. Never the content that it writes. */
export function summaryOf(input: ClientJson, call?: ToolCall): string {
  const field = SUMMARY_FIELDS.map((name) => input?.[name]).find((value) => typeof value === "string");
  return headline(call?.kind === "write" ? call.paths.join(", ") : (field ?? ""), 200);
}
