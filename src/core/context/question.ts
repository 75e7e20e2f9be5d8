import { safeParse } from "valibot";
import { HarnessError } from "../../base/model/error.ts";
import { MCP_TOOLS, QUESTION_LIMIT } from "../../base/model/mcp-tools.ts";
import { askSupervisor } from "../../base/system/channel.ts";
import { appendEvent } from "../store/events.ts";
import type { Layout } from "../store/layout.ts";
import type { Context } from "./context.ts";

export function refuseQuestion(): never {
  throw new HarnessError("usage", "Only a session's running agent can ask the developer, and be answered.", [
    "To say something to an agent, use: gz-ia send <id> <text>",
  ]);
}

/** Records an agent's question, for the end of its turn. `input` may come from a sandbox. Gives what to tell the agent. */
export function noteQuestion(layout: Layout, id: string, input: unknown): string {
  const parsed = safeParse(MCP_TOOLS.ask_developer.input, input);
  const text = parsed.success ? parsed.output.text.trim() : "";
  if (text === "") {
    throw new HarnessError("usage", `A question must have between 1 and ${QUESTION_LIMIT} characters.`, [
      'Say what you need to know: gz-ia ask "<question>"',
    ]);
  }
  appendEvent(layout, id, { type: "question", text });
  return "The developer will be asked. End your turn now: your work is kept, and the answer will be your next message.";
}

/** Goes through the agent's supervisor, so that it works from any folder, in a sandbox and on a runner. */
export async function askDeveloper({ callerEnv }: Context, text: string): Promise<string> {
  const socket = callerEnv.GZ_IA_SOCKET;
  return socket ? askSupervisor(socket, "question", { text }) : refuseQuestion();
}
