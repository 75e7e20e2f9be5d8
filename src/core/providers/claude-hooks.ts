import type { ToolCall } from "../../base/model/tool-call.ts";
import type { ClientJson, HookReport } from "./adapter.ts";
import { describedTool, patchCall, shellCall, summaryOf, writeCall } from "./tool-calls.ts";

// Claude Code's hook format, which Codex speaks too.

function callOf({ tool_name: name, tool_input: input, cwd }: ClientJson): ToolCall {
  if (name === "Bash" || (name === "Monitor" && input.command !== undefined)) return shellCall(input.command, cwd);
  if (name === "Write" || name === "Edit" || name === "MultiEdit") return writeCall(input.file_path, cwd);
  if (name === "NotebookEdit") return writeCall(input.notebook_path, cwd);
  if (name === "apply_patch") return patchCall(input.command, cwd);
  return { kind: "other" };
}

function reportOf(input: ClientJson): HookReport {
  const name = String(input.tool_name);
  switch (input.hook_event_name) {
    case "PreToolUse": {
      const server = name.split("__", 2).join("__");
      const grantedBy = name === "Agent" ? ["Task"] : [server, `${server}__*`];
      const tool = describedTool(name, input.tool_input, callOf(input), grantedBy);
      // The project's subagents and skills reach Claude Code as a plugin of this name.
      return { tool: { ...tool, subject: tool.subject?.replace(/^project:/, ""), id: input.tool_use_id } };
    }
    case "PermissionRequest":
      return { asks: `${name} ${summaryOf(input.tool_input, callOf(input))}` };
    case "UserPromptSubmit":
    case "PostToolUse":
    case "PostToolUseFailure":
      return { state: "working" };
    case "Notification":
      return /^(permission|idle)_prompt$|^elicitation_dialog$/.test(input.notification_type)
        ? { state: "waiting" }
        : {};
    case "Stop":
    case "StopFailure":
      return { turnEnded: { message: input.last_assistant_message ?? null } };
    default:
      return {};
  }
}

export function readClaudeHook(input: ClientJson): HookReport {
  const conversationId = input.agent_id ? undefined : input.session_id;
  return { conversationId, log: input.transcript_path, ...reportOf(input) };
}

function denial(reason: string): object {
  return {
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
  };
}

export const claudeHooks = { readHook: readClaudeHook, denial };
