import type { ClientJson, WorktreeEvent, WorktreeHooks } from "../adapter.ts";
import { projectInstructions } from "./project.ts";

function eventOf(input: ClientJson): WorktreeEvent {
  switch (input.hook_event_name) {
    case "WorktreeCreate":
      return { kind: "create", name: String(input.name) };
    case "WorktreeRemove":
      return { kind: "remove", path: String(input.worktree_path) };
    case "SubagentStart":
      return { kind: "subagent-start" };
    case "SubagentStop":
      return { kind: "subagent-end", message: input.last_assistant_message };
    case "PreToolUse":
      return { kind: input.tool_name === "EnterWorktree" ? "enter" : "other" };
    default:
      return { kind: "other" };
  }
}

export const worktreeHooks: WorktreeHooks = {
  read: (input) => ({
    ...eventOf(input),
    subagent: input.agent_id ? `agent-${input.agent_id}` : null,
    cwd: String(input.cwd),
  }),
  briefing(text, base) {
    const additionalContext = [text, ...(base === null ? [] : projectInstructions(base))].join("\n\n");
    return { hookSpecificOutput: { hookEventName: "SubagentStart", additionalContext } };
  },
};
