import type { AgentDefinition } from "../../base/model/config.ts";
import type { Tool } from "../../core/providers/adapter.ts";
import { MCP_SERVER_NAME } from "../../core/providers/injection.ts";
import type { Places, Rule } from "./tool-patterns.ts";

/** What one definition allows. An agent is held to its own and to those of the agents above it. */
export type ToolLimits = Pick<AgentDefinition, "tools" | "deniedCalls">;

const OWN_TOOL = new RegExp(`^mcp__${MCP_SERVER_NAME}__(?!agent_run$)\\w`);
const TAKES_PATTERN = /^(Bash|Read|Edit|Write|Agent|Task|Skill|WebFetch)$/;

function parseRule(text: string): Rule {
  const [, tool = text, pattern] = /^([^(]+)\((.*)\)$/s.exec(text) ?? [];
  return { tool, pattern: TAKES_PATTERN.test(tool) ? pattern : undefined };
}

/** The rules whose pattern gz-ia cannot check, and which therefore stand for the whole tool. */
export function uncheckedRules({ tools, deniedCalls }: ToolLimits): string[] {
  return [...(tools ?? []), ...deniedCalls].filter(
    (text) => text.includes("(") && parseRule(text).pattern === undefined,
  );
}

/** The tools that every list names, with or without a pattern. Null if there is no list. */
export function usableTools(limits: ToolLimits[]): string[] | null {
  const lists = limits.flatMap(({ tools }) => (tools ? [tools.map((text) => parseRule(text).tool)] : []));
  return lists[0] ? [...new Set(lists[0])].filter((tool) => lists.every((list) => list.includes(tool))) : null;
}

/** Why the definitions rule a call out, or null. */
export async function limitRefusal(tool: Tool, limits: ToolLimits[], places: Places): Promise<string | null> {
  if (limits.length === 0 || tool.grantedBy.some((name) => OWN_TOOL.test(name))) return null;
  const { fitsAll, fitsAny } = await import("./tool-patterns.ts");
  const names = tool.name.endsWith("agent_run") ? [...tool.grantedBy, "Agent", "Task"] : tool.grantedBy;
  const isForTool = (rule: Rule): boolean => names.includes(rule.tool);
  for (const { tools, deniedCalls } of limits) {
    if (tools !== null && !fitsAll(tool, tools.map(parseRule).filter(isForTool), places)) {
      return `This agent's definition does not allow this call of ${tool.name}. It allows only: ${tools.join(", ") || "no tools"}.`;
    }
    const denial = deniedCalls.find((text) => isForTool(parseRule(text)) && fitsAny(tool, parseRule(text), places));
    if (denial) return `This agent's definition does not allow ${denial}.`;
  }
  return null;
}
