import type { Env } from "../base/model/session.ts";
import { askSupervisor } from "../base/system/channel.ts";
import type { CallTool } from "./mcp-tools.ts";

async function openTools(dir: string, env: Env): Promise<CallTool> {
  const [{ toolsFor }, { openContext }] = await Promise.all([import("./mcp-tools.ts"), import("./open.ts")]);
  return toolsFor(await openContext(dir, env, () => {}));
}

/** Inside a session the supervisor does the work, so that the tools work from a sandbox and know who is calling. */
export function connectTools(dir: string, env: Env): CallTool {
  const socket = env.GZ_IA_SOCKET;
  if (socket) {
    // Every agent may ask, even a configured provider, whose supervisor offers it no other tool.
    return (name, input, signal) =>
      name === "ask_developer"
        ? askSupervisor(socket, "question", input, signal)
        : askSupervisor(socket, "mcp", { name, input }, signal);
  }
  let opened: Promise<CallTool> | undefined;
  return async (name, input, signal) => {
    opened ??= openTools(dir, env);
    return (await opened)(name, input, signal);
  };
}
