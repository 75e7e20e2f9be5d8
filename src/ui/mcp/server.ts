import { fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { toJsonSchema } from "@valibot/to-json-schema";
import { connectTools } from "../../api/mcp-connection.ts";
import { hintText, toHarnessError } from "../../base/model/error.ts";
import { MCP_TOOLS, type McpToolName } from "../../base/model/mcp-tools.ts";
import type { Env } from "../../base/model/session.ts";

declare const GZ_IA_VERSION: string;

const INSTRUCTIONS =
  "gz-ia runs coding agents in sessions, each with its own git worktree and branch. " +
  "Only the developer integrates a session into their branch.";

const TOOL_FOR_COMMAND: Record<string, McpToolName> = {
  list: "session_list",
  read: "worktree_read",
  wait: "agent_wait",
};

/** The model may have no shell, so a hint names the tool where one does the same as its command. */
function asTool([program, name = "", ...args]: string[]): string | undefined {
  const tool = program === "gz-ia" && args.length <= 1 && !args[0]?.startsWith("-") && TOOL_FOR_COMMAND[name];
  if (!tool) return undefined;
  return args[0] === undefined ? `call ${tool}` : `call ${tool} with session_id ${JSON.stringify(args[0])}`;
}

/** Serves on standard input and output until the client closes them. */
export function serveMcp(dir: string, env: Env): void {
  const call = connectTools(dir, env);
  serveStdio(() => {
    const server = new McpServer({ name: "gz-ia", version: GZ_IA_VERSION }, { instructions: INSTRUCTIONS });
    for (const [name, { description, input, readOnly }] of Object.entries(MCP_TOOLS)) {
      const inputSchema = fromJsonSchema(toJsonSchema(input, { target: "draft-2020-12" }) as object);
      const annotations = { readOnlyHint: readOnly, destructiveHint: false };
      server.registerTool(name, { description, inputSchema, annotations }, async (given, { mcpReq }) => {
        try {
          return { content: [{ type: "text", text: await call(name, given, mcpReq.signal) }] };
        } catch (error) {
          const { message, advice } = toHarnessError(error);
          const hints = advice.map((next) => hintText(next, asTool));
          return { content: [{ type: "text", text: [message, ...hints].join("\n") }], isError: true };
        }
      });
    }
    return server;
  });
}
