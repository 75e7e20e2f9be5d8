import { safeParse } from "valibot";
import { HarnessError } from "../../base/model/error.ts";
import { MCP_TOOLS, QUESTION_LIMIT } from "../../base/model/mcp-tools.ts";
import { isRunning } from "../../base/model/session.ts";
import { askSupervisor } from "../../base/system/channel.ts";
import { appendEvent } from "../store/events.ts";
import type { Layout } from "../store/layout.ts";
import { readRecord } from "../store/records.ts";
import { callingRecord } from "./caller.ts";
import type { Context } from "./context.ts";
import { toSession } from "./describe.ts";

function nobodyToAnswer(): HarnessError {
  return new HarnessError("usage", "Only a session's running agent can ask the developer, and be answered.", [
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
  const record = readRecord(layout, id);
  if (record.provider === null || !isRunning(toSession(layout, record))) throw nobodyToAnswer();
  appendEvent(layout, id, { type: "question", text });
  return "The developer will be asked. End your turn now: your work is kept, and the answer will be your next message.";
}

export async function askDeveloper(context: Context, text: string): Promise<string> {
  const socket = context.callerEnv.GZ_IA_SOCKET;
  if (socket) return askSupervisor(socket, "question", { text });
  const record = callingRecord(context);
  if (record === null) throw nobodyToAnswer();
  return noteQuestion(context.layout, record.id, { text });
}
