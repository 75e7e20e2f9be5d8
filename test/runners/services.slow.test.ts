import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { parse } from "smol-toml";
import { expect, onTestFinished, test } from "vitest";
import { needs, skipBecause } from "../support/programs.ts";
import { eventually, PROJECT } from "../support/scratch.ts";
import { sandboxRepo } from "./sandbox/support.ts";

const RECIPES = /```toml\n(.*?)```/s.exec(readFileSync(join(PROJECT, "docs/services.md"), "utf8"))[1];

/** Each step fails where another session, or an earlier run, has been. */
const MIGRATE = `set -e
  psql "$DATABASE_URL" -qc "create table users ($(cat column) int)"
  test "$(redis-cli -u "$REDIS_URL" setnx owner "$(cat column)")" = 1`;
const REPORT = `psql "$DATABASE_URL" -Atc "select attname from pg_attribute where attrelid = 'users'::regclass and attnum = 1"
  redis-cli -u "$REDIS_URL" get owner`;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts the developer's own servers from the same recipes, and gives their variables. */
async function startOwn(repo, config) {
  const variables = {};
  for (const [name, { command, port, env }] of Object.entries(parse(config).services)) {
    repo.sh(`mkdir ../${name}`);
    const own = { ...repo.env, PORT: port, GZ_IA_DATA: join(repo.root, name) };
    const server = spawn("sh", ["-c", command], { env: own, stdio: "ignore", detached: true });
    const exit = once(server, "exit");
    onTestFinished(() => process.kill(-server.pid, "SIGINT") && exit);
    for (const [key, value] of Object.entries(env)) variables[key] = value.replace("$PORT", port);
  }
  const ping = 'psql "$DATABASE_URL" -c "select 1" && redis-cli -u "$REDIS_URL" ping';
  await eventually(() => repo.run(["sh", "-c", ping], { env: variables }).status === 0, 90_000);
  return variables;
}

test("with the manual's recipes, three sessions migrate at once and the developer's servers are untouched", async (t) => {
  needs(t, "psql", "redis-server", "redis-cli");
  if (process.getuid() === 0) skipBecause(t, "PostgreSQL does not run as root");
  const [postgres, redis] = [await freePort(), await freePort()];
  const config = RECIPES.replace("5432", postgres).replace("6379", redis);
  const files = { ".gz-ia/config.toml": config, "migrate.sh": MIGRATE, column: "developer" };
  const repo = sandboxRepo(t, { files });
  repo.gz("trust");
  const env = await startOwn(repo, config);
  expect(repo.run(["sh", "migrate.sh"], { env }).status).toBe(0);

  const sessions = {
    inside: ["--sandbox"],
    // A port that is let in must not stand in for the service.
    widened: ["--sandbox", "--network", `open,127.0.0.1:${postgres}`],
    outside: ["--no-sandbox"],
  };
  const runs = Object.entries(sessions).map(([name, flags]) => {
    const check = ["--check", "sh migrate.sh", "--no-baseline"];
    const command = ["sh", "-c", `echo ${name} > column; sh migrate.sh`];
    return repo.startGz(["run", "--name", name, ...flags, ...check, "--", ...command], { env }).done;
  });
  for (const { status, stderr } of await Promise.all(runs)) expect(status, stderr).toBe(0);

  for (const name of Object.keys(sessions)) {
    const { check, change } = repo.json("show", name);
    expect([check.status, change.files]).toEqual(["passed", 1]);
    expect(repo.run(["gz-ia", "exec", name, "--", "sh", "-c", REPORT], { env }).stdout).toBe(`${name}\n${name}\n`);
  }
  expect(repo.run(["sh", "-c", REPORT], { env }).stdout).toBe("developer\ndeveloper\n");
  expect(repo.gz("exec", "inside", "--", "printenv", "GZ_IA_PORT_DB")).toBe(`${postgres}`);
}, 300_000);
