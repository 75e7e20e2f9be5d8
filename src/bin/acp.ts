// Stands between the supervisor and an agent that speaks the Agent Client Protocol: acp <program> <argument>...
// To the supervisor it is a client like the others: it takes its job on standard input, calls hooks and prints JSON lines.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { ndJsonStream, RequestError } from "@agentclientprotocol/sdk";
import { timeInWords } from "../base/model/duration.ts";
import { headline } from "../base/model/text.ts";
import { askSupervisor } from "../base/system/channel.ts";
import { exists, parseJson, writeAtomically } from "../base/system/files.ts";
import { ended, start } from "../base/system/spawn.ts";
import { type AcpJob, Conversation } from "../core/providers/acp/conversation.ts";
import { MCP_SERVER_NAME, mcpServer, variablesMatching } from "../core/providers/injection.ts";

const FAREWELL_MS = 3000;

const job: AcpJob = JSON.parse(readFileSync(0, "utf8"));
for (const [path, content] of job.copies) if (!exists(path)) writeAtomically(path, content, 0o600);
const child = start({ argv: process.argv.slice(2), cwd: process.cwd(), env: process.env }, ["pipe", "pipe", "inherit"]);
const [input, output] = [child.stdin as Writable, child.stdout as Readable];
const exit = ended(child);
const tell = (line: object) => process.stdout.write(`${JSON.stringify(line)}\n`);
const ask = (hook: object) => askSupervisor<string | null>(process.env.GZ_IA_SOCKET ?? "", "hook", hook);
const stream = ndJsonStream(Writable.toWeb(input), Readable.toWeb(output) as ReadableStream<Uint8Array>);
// Some agents give an MCP server only the variables that are named here.
const env = variablesMatching(process.env, /^GZ_IA_/).map((name) => ({ name, value: process.env[name] ?? "" }));
const conversation = new Conversation(stream, job, {
  ask,
  tell,
  tools: { name: MCP_SERVER_NAME, ...mcpServer(), env },
});

/** Rejects once the agent hangs, exits or prints something else than the protocol. */
const breakdown = new Promise<never>((_, reject) => {
  const fail = (why: string) => reject(new Error(why));
  // Silence is counted in ticks, so that a machine's sleep is one tick. Starting is allowed two.
  const tickMs = job.patienceMs / 10;
  let [ticks, mostTicks] = [0, 2];
  setInterval(() => {
    if (conversation.calls.size === 0 && ++ticks >= mostTicks)
      fail(`It said nothing for ${timeInWords(ticks * tickMs)}.`);
  }, tickMs);
  createInterface({ input: output }).on("line", (line) => {
    [ticks, mostTicks] = [0, 10];
    if (line.trim() && !Object(parseJson(line)).jsonrpc)
      fail(`It printed what is not the Agent Client Protocol: ${headline(line, 200)}`);
  });
  // Its last lines may still be on their way.
  exit.then((exit) => setTimeout(() => reject(exit), 500), reject);
});

async function leave(): Promise<void> {
  input.end();
  await Promise.race([exit.catch(() => {}), sleep(FAREWELL_MS)]);
  child.kill();
}

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, async () => {
    tell({ isCancelled: true });
    await conversation.cancel().catch(() => {});
    await leave();
    process.kill(process.pid, signal);
  });
}

// A connection that has closed says less than the exit that follows it.
const explained = async (error: unknown) =>
  Promise.reject(error instanceof RequestError ? error : await sleep(1000, error));

Promise.race([conversation.run().catch(explained), breakdown])
  .then(
    (answer) => ({ answer }),
    ({ message, code, data, status }) => ({ failure: { message, code, data, status } }),
  )
  .then(async (ending) => {
    tell(ending);
    await leave();
    process.stdout.write("", () => process.exit("failure" in ending ? ending.failure.status || 1 : 0));
  });
