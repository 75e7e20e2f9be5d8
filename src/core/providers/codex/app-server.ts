import { createInterface } from "node:readline";
import type { Launch } from "../../../base/model/launch.ts";
import { start } from "../../../base/system/spawn.ts";
import type { ClientJson } from "../adapter.ts";

const PATIENCE_MS = 30_000;

/** Asks Codex about its own set-up, over JSON lines. An answer is undefined where it gave none. */
export async function askCodex(launch: Launch, questions: [method: string, params: object][]): Promise<ClientJson[]> {
  const server = start({ ...launch, argv: [...launch.argv, "app-server"] }, ["pipe", "pipe", "ignore"]);
  const { stdin, stdout } = server;
  if (!stdin || !stdout) return [];
  server.on("error", () => {});
  const deadline = setTimeout(() => server.kill(), PATIENCE_MS);
  const messages = [
    { id: "start", method: "initialize", params: { clientInfo: { name: "gz-ia", version: "1" } } },
    { method: "initialized" },
    ...questions.map(([method, params], id) => ({ id, method, params })),
  ];
  // It drops unanswered questions once its input ends, so that stays open.
  stdin.on("error", () => {}).write(messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
  const answers = new Map<number, ClientJson>();
  try {
    for await (const line of createInterface({ input: stdout })) {
      const { id, result } = line.startsWith("{") ? JSON.parse(line) : ({} as ClientJson);
      if (typeof id === "number") answers.set(id, result);
      if (answers.size === questions.length) break;
    }
  } finally {
    clearTimeout(deadline);
    stdin.end();
    stdout.resume();
  }
  return questions.map((_, id) => answers.get(id));
}
