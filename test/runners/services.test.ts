import { expect, test } from "vitest";
import { parseSettings } from "../../src/core/config/schema.ts";
import { backgroundWorkEnds, eventually, scratchRepo } from "../support/scratch.ts";
import { sandboxRepo } from "./sandbox/support.ts";
import { relayRepo } from "./support.ts";

/** Answers with how often it has been asked. It has a child, and forgets its variables as Redis does. */
const SERVER = `const count = process.argv[2] + "/count";
  child_process.spawn("sleep", ["600"]);
  http.createServer((_, response) => (fs.appendFileSync(count, "x"), response.end(fs.readFileSync(count))))
    .listen(process.argv[1], "127.0.0.1", () => console.log("listening"))`;
const ASK = `node -e 'fetch(process.env.COUNTER).then((reply) => reply.text()).then(console.log)'`;

function repoWith(command, rest = "", make = scratchRepo) {
  const config = `${rest}\n[services.counter]\nport = 80\nenv = { COUNTER = "http://127.0.0.1:$PORT" }\ncommand = '''${command}'''`;
  return make({ files: { ".gz-ia/config.toml": config, "server.js": SERVER } });
}
const START = 'exec env -i HOME="$HOME" PATH="$PATH" node -e "$(cat server.js)" $PORT "$GZ_IA_DATA"';

test("a session's processes share a service, which outlasts the first of them and not a killed last one", async () => {
  const repo = repoWith(START, `setup = '''${ASK}'''`);
  expect(repo.tryGz("new", "--name", "job")).toMatchObject({ status: 4, stderr: expect.stringContaining("services") });
  repo.gz("trust");
  repo.gz("new", "--name", "job");
  const start = () => repo.startGz(["exec", "job", "--", "sh", "-c", `${ASK}; read -r _ && ${ASK}; read -r _`]);
  const first = start();
  await eventually(() => first.output.stdout === "xx\n");
  const second = start();
  await eventually(() => second.output.stdout === "xxx\n");
  first.child.stdin.end();
  await first.done;
  second.child.stdin.write("\n");
  await eventually(() => second.output.stdout === "xxx\nxxxx\n");
  second.child.kill("SIGKILL");
  second.child.stdin.end();
  await backgroundWorkEnds(repo);
  expect(repo.gz("logs", "job", "--output").match(/\[service counter\] listening/g)).toHaveLength(2);
});

test("a service that does not start for the check is an error with its last lines, and costs no attempt", () => {
  const agent = `[providers.shell]\ncommand = ["sh", "-c", "echo turn >> turns"]`;
  const repo = repoWith(`if [ -e turns ] && [ -e "$HOME/full" ]; then echo No space; exit 3; fi; ${START}`, agent);
  repo.gz("trust");
  repo.write("../home/full", "");
  const flags = ["--name", "job", "-p", "shell", "-i", "Go", "--check", ASK, "--no-baseline"];
  const { status, stderr } = repo.tryGz("run", ...flags);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/Service counter ended.*\nNo space\n.*status 3/)]);
  expect(repo.at(repo.gz("path", "job")).read("turns")).toBe("turn\n");
  expect(repo.json("show", "job").check?.attempts ?? 0).toBe(0);
});

test("on a runner, a service runs there, and a check's starts from empty", () => {
  const repo = repoWith(START, "", relayRepo);
  repo.gz("trust");
  const check = `test "$(${ASK})" = x`;
  expect(repo.session("job", `${ASK} > seen`, "--on", "far", "--check", check).check.status).toBe("passed");
  expect(repo.gz("exec", "job", "--", "sh", "-c", ASK)).toBe("xx");
  expect(repo.gz("logs", "job", "--output")).toContain("[service counter] listening");
  expect(repo.tryGz("preview", "job").stderr).toContain("on runner far");
});

test("a service that never opens its port is stopped at its time limit", async () => {
  const repo = repoWith("sleep 600");
  repo.write(".gz-ia/config.toml", `${repo.read(".gz-ia/config.toml")}\ntimeout = "1s"`);
  repo.gz("trust");
  expect(repo.tryGz("run", "--", "true").stderr).toMatch(/Service counter did not open port \d+ in 1 s/);
  await backgroundWorkEnds(repo);
});

test("the developer's hooks have the services when they run apart", (t) => {
  const repo = repoWith(START, "", (options) => sandboxRepo(t, options));
  repo.gz("trust");
  repo.session("job", "touch new", "--sandbox");
  repo.write(".git/hooks/pre-commit", `#!/bin/sh\n${ASK}\n`, 0o755);
  expect(repo.tryGz("get", "job", "--squash")).toMatchObject({ status: 0 });
});

test("a mistake in the config stops exec only in a session that has had services", () => {
  const repo = scratchRepo({ files: { "server.js": SERVER } });
  repo.gz("new", "--name", "plain");
  repo.write("../home/.config/gz-ia/config.toml", `[services.db]\nport = 80\ncommand = '''${START}'''`);
  repo.session("served", "touch new");
  repo.write(".gz-ia/config.toml", "setpu = 1");
  const said = { stderr: expect.stringContaining("setpu") };
  expect(repo.tryGz("exec", "plain", "--", "echo", "ran")).toMatchObject({ ...said, status: 0, stdout: "ran\n" });
  expect(repo.tryGz("exec", "served", "--", "echo", "ran")).toMatchObject({ ...said, status: 2, stdout: "" });
});

test.for([
  ['[services.db]\ncommand = "x"', '"services.db.port" must be a port'],
  ["[services.db]\nport = 1", '"services.db.command" must be a shell command'],
  ['[services."../db"]\ncommand = "x"\nport = 1', "named with a letter"],
  ['[services.db]\ncomand = "x"\nport = 1', 'Did you mean "services.db.command"'],
  ['[services.db]\ncommand = "x"\nport = 1\nenv = { GZ_IA_RUN = "" }', "not one of gz-ia's"],
])("%j is refused", ([toml, message]) => {
  expect(() => parseSettings("config.toml", toml)).toThrow(message);
});
