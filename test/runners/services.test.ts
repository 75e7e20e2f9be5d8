import { expect, test } from "vitest";
import { parseSettings } from "../../src/core/config/schema.ts";
import { backgroundWorkEnds, eventually, scratchRepo } from "../support/scratch.ts";
import { ASK, repoWith, SERVER, START } from "./counter-service.ts";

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

test("a service that never opens its port is stopped at its time limit", async () => {
  const repo = repoWith("sleep 600");
  repo.write(".gz-ia/config.toml", `${repo.read(".gz-ia/config.toml")}\ntimeout = "1s"`);
  repo.gz("trust");
  expect(repo.tryGz("run", "--", "true").stderr).toMatch(/Service counter did not open port \d+ in 1 s/);
  await backgroundWorkEnds(repo);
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
