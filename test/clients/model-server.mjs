// A model that follows a script: node model-server.mjs <folder>
// The last prompt that says "script:<name>" picks <folder>/<name>.json, and the number of tool results since then picks
// the step. So the server keeps no state, and serves subagents and resumed conversations alike.

import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { REFUSALS } from "./refusals.mjs";
import { loginToken, WIRE_FORMATS } from "./wire-formats.mjs";

const folder = process.argv[2];
const SCRIPT_NAME = /.*script:([\w-]+)/s;

function nextStep(format, body) {
  const entries = format.read(body);
  const start = Math.max(
    0,
    entries.findLastIndex(({ prompt }) => SCRIPT_NAME.test(prompt ?? "")),
  );
  const name = entries[start]?.prompt?.match(SCRIPT_NAME)?.[1] ?? "unnamed";
  if (!existsSync(join(folder, `${name}.json`)) || !format.hasTools(body)) return { say: "No script." };
  const results = entries.slice(start).flatMap(({ result }) => result ?? []);
  appendFileSync(join(folder, `${name}.requests.jsonl`), `${JSON.stringify({ results, body })}\n`);

  // "{{id}}" stands for the first session id that a tool result gave.
  const id = results.join().match(/"id":\s*"([0-9a-f]{8})"/)?.[1];
  const steps = JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8").replaceAll("{{id}}", id));
  const step = steps[results.length] ?? { say: "Done." };
  const kind = ["shell", "write", "mcp"].find((key) => key in step);
  if (!kind) return step;
  const [tool, input] = format[kind](step[kind], step.content ?? step.input ?? {});
  return { tool, input };
}

function refuse(response, status, message) {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify({ type: "error", error: { type: "invalid_request_error", code: status, message } }));
}

const spentTokens = new Set();

/** As OpenAI's does, it takes each refresh token once. The answer is slow, so that racing clients overlap. */
function renewLogin(refreshToken, response) {
  if (spentTokens.has(refreshToken)) {
    response.writeHead(401, { "content-type": "application/json" });
    return response.end(JSON.stringify({ error: { code: "refresh_token_reused", message: "Already used." } }));
  }
  spentTokens.add(refreshToken);
  const token = loginToken(10 * 86_400);
  response.writeHead(200, { "content-type": "application/json" });
  setTimeout(
    () => response.end(JSON.stringify({ id_token: token, access_token: token, refresh_token: randomUUID() })),
    2000,
  );
}

const server = createServer(async (request, response) => {
  const { url, headers } = request;
  const refreshToken = url === "/oauth/token" ? (await json(request)).refresh_token : undefined;
  appendFileSync(
    join(folder, "calls.jsonl"),
    `${JSON.stringify({ url, headers, refreshToken })}
`,
  );
  if (refreshToken) return renewLogin(refreshToken, response);
  const formats = WIRE_FORMATS.filter(({ path }) => path.test(request.url));
  if (request.method !== "POST" || formats.length === 0) return refuse(response, 404, "Not scripted.");
  const body = await json(request).catch(() => null);
  if (body === null) return refuse(response, 400, "Not JSON.");
  const format = formats.find(({ sent }) => !sent || sent(body));
  const step = nextStep(format, body);
  if (step.error) return refuse(response, 400, step.error);
  if (step.hang) return;
  if (step.drop) return response.destroy();
  if (step.refuse) {
    const [status, more, answer] = REFUSALS[format.name][step.refuse](step.seconds);
    response.writeHead(status, { "content-type": "application/json", ...more });
    return response.end(JSON.stringify(answer));
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  const stream = format
    .answer(step.cut ? { say: "Half an answer" } : step, randomUUID().replaceAll("-", ""), body)
    .map((event) => {
      const data = typeof event === "string" ? event : JSON.stringify(event);
      return `${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`;
    })
    .join("");
  if (step.cut) response.write(stream.slice(0, stream.length / 2), () => response.socket.end());
  else response.end(stream);
});
server.listen(0, "127.0.0.1", () => {
  const { port } = server.address();
  console.log(JSON.stringify({ pid: process.pid, port }));
  // Each line of input says whether to refuse connections from now on, and is answered once that holds.
  createInterface({ input: process.stdin }).on("line", (line) => {
    const done = () => console.log(line);
    if (line === "up") server.listen(port, "127.0.0.1", done);
    else server.close(done).closeAllConnections();
  });
});
