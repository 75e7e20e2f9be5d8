import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { isAllowed, parseHostRule } from "../../../src/runners/bubblewrap/network/hosts.ts";
import { needs } from "../../support/programs.ts";
import { sandboxRepo } from "./support.ts";

async function serve(text) {
  const server = createServer((_, response) => response.end(text));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** What each curl command prints inside the session, or "failed". */
async function fetchAll(session, ...commands) {
  const script = commands.map((command) => `curl -sf ${command} || printf failed; echo`).join("\n");
  return (await session.start(script).done).stdout.trim().split("\n");
}

test("host reaches the host's servers, and none leaves only the sandbox's own loopback", async (t) => {
  needs(t, "curl");
  const repo = sandboxRepo(t);
  const url = `http://127.0.0.1:${await serve("host")}`;
  expect(await fetchAll(repo.sandboxed("--network", "host"), url)).toEqual(["host"]);
  const closed = repo.sandboxed("--network", "none");
  expect(await fetchAll(closed, url)).toEqual(["failed"]);
  const ownServer = `const server = http.createServer((_, response) => response.end("own")).listen(0, "127.0.0.1", async () => {
    console.log(await (await fetch("http://127.0.0.1:" + server.address().port)).text()); process.exit() })`;
  expect(closed.sh('node -e "$1"', ownServer)).toBe("own");
  expect(repo.sandboxed("--network", "localhost").sh('node -e "$1"', ownServer)).toBe("own");
});

test("a list of hosts reaches those alone, and each refusal becomes one event", async (t) => {
  needs(t, "curl");
  const repo = sandboxRepo(t);
  const [allowed, other] = [await serve("allowed"), await serve("other")];
  const session = repo.sandboxed("--network", `127.0.0.1:${allowed}`);
  const ways = (port) =>
    ["", "--noproxy ''", "--noproxy '' --proxytunnel"].map((way) => `${way} http://127.0.0.1:${port}`);
  expect(await fetchAll(session, ...ways(allowed))).toEqual(["allowed", "allowed", "allowed"]);
  expect(await fetchAll(session, ...ways(other))).toEqual(["failed", "failed", "failed"]);
  expect(repo.events(session.id).filter(({ type }) => type === "refused")).toMatchObject([
    { layer: "network", what: `127.0.0.1:${other}` },
  ]);

  const byName = repo.sandboxed("--network", "localhost");
  const urls = [`http://localhost:${other}`, `--noproxy '*' http://localhost:${other}`];
  expect(await fetchAll(byName, ...urls)).toEqual(["other", "failed"]);
});

test.for([
  ["example.com", "EXAMPLE.com.", 443, true],
  ["example.com", "api.example.com", 443, false],
  ["*.example.com", "a.b.example.com", 443, true],
  ["*.example.com", "badexample.com", 443, false],
  ["example.com:443", "example.com", 22, false],
  ["[::1]:8080", "::1", 8080, true],
])("the rule %s, asked for %s port %i, gives %s", ([rule, host, port, expected]) => {
  expect(isAllowed([parseHostRule(rule)], host, port)).toBe(expected);
});
