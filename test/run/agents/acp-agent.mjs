// A made-up agent on the protocol's own SDK, for what no real one does at will: node acp-agent.mjs [forgetful]
// The last word of its prompt says what to do.

import { appendFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const { agent: AGENT, client: CLIENT } = acp.methods;
const sessionId = "made:up";
const inBase = resolve(process.env.GZ_IA_BASE ?? "", "stray.txt");
let isCancelled;

async function prompt({ params, client }) {
  const [{ text }] = params.prompt;
  if (!text.endsWith("excuse")) appendFileSync("prompts.txt", `${text}\n=====\n`);
  const update = (update) => client.notify(CLIENT.session.update, { sessionId, update });
  const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  const write = (path, content) => client.request(CLIENT.fs.writeTextFile, { sessionId, path, content });
  const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, name: kind, optionId: kind }));
  const deeds = {
    async write() {
      await write(resolve("new/file.txt"), "one\ntwo\nthree\n");
      const place = { sessionId, path: resolve("new/file.txt"), line: 2, limit: 1 };
      await say((await client.request(CLIENT.fs.readTextFile, place)).content);
      await write(inBase, "stray").catch((error) => say(error.message));
    },
    odd: () => deeds.shell({ program: "touch", operands: [inBase] }),
    excuse: () => say("Please renew your plan."),
    async shell(rawInput = { command: ["sh", "-c", "true"] }) {
      const toolCall = { toolCallId: "1", kind: "execute", rawInput };
      await say(
        (await client.request(CLIENT.session.requestPermission, { sessionId, toolCall, options })).outcome.optionId,
      );
    },
    async unasked() {
      const call = { toolCallId: "1", title: "Edit", kind: "edit", locations: [{ path: inBase }] };
      await update({ sessionUpdate: "tool_call", ...call, status: "completed" });
    },
    async wait() {
      process.on("SIGTERM", () => {});
      await say("Half way.");
      writeFileSync("waiting", "");
      await new Promise((resolve) => {
        isCancelled = resolve;
      });
      writeFileSync("cancelled", "");
      return "cancelled";
    },
    exit: () => new Promise(() => process.stderr.write("Out of memory\n", () => process.exit(7))),
    quit: () => process.exit(0),
    babble: () => new Promise(() => console.log("Welcome to the agent!")),
    limit: () => say("You have hit your usage limit."),
    nothing: () => {},
    long: () => "max_tokens",
  };
  const deed = deeds[text.split(/\s/).at(-1)] ?? (() => say("Heard."));
  return { stopReason: (await deed()) ?? "end_turn" };
}

acp
  .agent({ name: "made-up" })
  .onRequest(AGENT.initialize, () => ({
    protocolVersion: acp.PROTOCOL_VERSION,
    agentCapabilities: { loadSession: !process.argv.includes("forgetful") },
  }))
  .onRequest(AGENT.session.new, () => ({ sessionId }))
  .onRequest(AGENT.session.load, () => ({}))
  .onRequest(AGENT.session.prompt, prompt)
  .onNotification(AGENT.session.cancel, () => isCancelled())
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
