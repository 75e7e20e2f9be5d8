import { statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { narrowerNetwork, widensNetwork } from "../../../src/base/model/network.ts";
import { holdSessionNamespace } from "../../../src/runners/bubblewrap/network/namespace.ts";
import { backgroundWorkEnds, eventually, isRunning, processesOf } from "../../support/scratch.ts";
import { sandboxRepo } from "./support.ts";
import { ABSTRACT_NAME, repoInWorld } from "./world.ts";

const fetching = (...targets) => targets.map((target) => `curl -sf -m 20 ${target} || printf -; printf ' '`).join("; ");
const fetched = (repo, flags, ...targets) =>
  repo.gz("run", "--sandbox", ...flags, "--", "sh", "-c", fetching(...targets)).trim();

const NEAR = [
  "127.0.0.1",
  "0.0.0.0",
  "198.51.100.2",
  "172.17.0.1",
  "172.18.0.2",
  "169.254.7.7",
  "rebind.test",
  "[::ffff:127.0.0.1]",
].map((host) => `-g http://${host}:3000`);
const ABSTRACT = `--abstract-unix-socket ${ABSTRACT_NAME} http://localhost`;

describe.for([["pasta", "slirp4netns"], ["slirp4netns"], []].map((uplinks) => ({ uplinks })))(
  "with $uplinks",
  ({ uplinks }) => {
    test("a sandbox reaches the internet and not the machine, unless a port is named", async (t) => {
      const repo = await repoInWorld(t, uplinks);
      // A socket that is bound to the device must not get round the routes, nor a request round the proxy's check.
      const sideways = NEAR.map(
        (target) => `${uplinks.length > 0 ? "--connect-timeout 1 --interface tap0" : "--noproxy ''"} ${target}`,
      );
      const throughUplink = ["192.0.0.2", "192.0.0.3"].map((host) => `-m 1 http://${host}:3000`);
      const refused = [...NEAR, ...sideways, ...throughUplink, ABSTRACT];
      expect(fetched(repo, [], "internet.test:3000", ...refused)).toBe(`internet${" -".repeat(refused.length)}`);

      const named = ["--network", "open,127.0.0.1:5432,172.17.0.1:3000"];
      expect(fetched(repo, named, "internet.test:3000", "127.0.0.1:5432", "172.17.0.1:3000", "127.0.0.1:3000")).toBe(
        "internet machine machine -",
      );
      expect(repo.tryGz("doctor").stdout).toMatch(
        uplinks[0] ? `through ${uplinks[0]}` : /HTTP proxy.*\n.*apt install passt/,
      );
    });

    test("sessions each have port 3000, which their own sandboxes share, and a killed one leaves no process", async (t) => {
      const repo = await repoInWorld(t, uplinks);
      const server = `http.createServer((_, response) => response.end(process.argv[1])).listen(3000, () => console.log("up"))`;
      const runs = ["one", "two"].map((name) =>
        repo.startGz(["run", "--sandbox", "--name", name, "--", "node", "-e", server, name]),
      );
      await eventually(() => runs.every(({ output }) => output.stdout.includes("up")));
      expect(repo.gz("exec", "two", "--", "sh", "-c", fetching("localhost:3000"))).toBe("two ");

      const later = repo.startGz([
        "exec",
        "one",
        "--",
        "sh",
        "-c",
        `${fetching("localhost:3000")}; read -r _; ${fetching("internet.test:3000")}`,
      ]);
      await eventually(() => later.output.stdout.includes("one"));
      const helpers = processesOf(repo.home).filter((pid) =>
        /^(pas(ta|st)|slirp4netns)/.test(repo.run(["cat", `/proc/${pid}/comm`]).stdout),
      );
      expect(helpers).toHaveLength(uplinks.length > 0 ? 2 : 0);
      for (const { child } of runs) child.kill("SIGKILL");
      await Promise.all(runs.map(({ done }) => done));
      later.child.stdin.end("\n");
      expect((await later.done).stdout).toBe("one internet ");
      await backgroundWorkEnds(repo);
      await eventually(() => !helpers.some(isRunning));
    });
  },
);

test("host reaches all that the machine does, and a listed name never leads to the machine", async (t) => {
  const repo = await repoInWorld(t, ["pasta"]);
  expect(fetched(repo, ["--network", "host"], "127.0.0.1:3000", "172.17.0.1:3000", "169.254.7.7:3000", ABSTRACT)).toBe(
    "machine machine internet machine",
  );
  expect(fetched(repo, ["--network", "open,172.18.0.2:3000"], "172.18.0.2:3000")).toBe("internet");
  expect(fetched(repo, ["--network", "*.test"], "internet.test:3000", "rebind.test:3000")).toBe("internet -");
});

test("a local model server and proxy are brought in unasked, and a check is told how to let in a port", async (t) => {
  const repo = await repoInWorld(t, ["pasta"]);
  const script = fetching('--noproxy "*" "$OLLAMA_HOST"', "http://unknown.test", '--noproxy "*" 127.0.0.1:3000');
  repo.write(
    "../home/.config/gz-ia/config.toml",
    `[providers.local]\ncommand = ["sh", "-c", '''{ ${script}; } > seen''']`,
  );
  const env = { OLLAMA_HOST: "198.51.100.2:3000", http_proxy: "http://localhost:5432" };
  repo.run(["gz-ia", "run", "--sandbox", "--name", "job", "-p", "local", "-i", "Go"], { env });
  expect(repo.at(repo.gz("path", "job")).read("seen")).toBe("machine machine - ");

  const { stdout, stderr } = repo.tryGz("check", "job", "--command", 'node -e "net.connect(5432)"');
  expect(stdout + stderr).toContain("--network open,127.0.0.1:5432");
});

test("a sandbox with no internet does not join a running one that has it", async (t) => {
  const repo = sandboxRepo(t);
  symlinkSync(repo.sh("command -v bwrap"), repo.path("bwrap"));
  const networks: number[] = [];
  for (const wantsUplink of [true, false, true, false]) {
    const request = { sandbox: repo.root, scratch: repo.root, wantsUplink, env: { PATH: repo.dir } };
    const { enter, release } = await holdSessionNamespace(request);
    t.onTestFinished(release);
    networks.push(statSync(enter.find((word) => word.startsWith("--net="))?.slice(6) ?? "").ino);
  }
  expect(networks.map((network) => networks.indexOf(network))).toEqual([0, 1, 0, 1]);
});

test.for([
  ["host", "open", "open"],
  ["open", "host", "open"],
  [["open", "127.0.0.1:5432"], "open", "open"],
  [
    ["open", "127.0.0.1:5432"],
    ["127.0.0.1:5432", "example.com"],
    ["127.0.0.1:5432", "example.com"],
  ],
  [["example.com", "localhost", "169.254.7.7", "app.localhost:80"], "open", ["example.com"]],
  ["open", ["example.com"], ["example.com"]],
  ["host", "none", "none"],
])("who asks for %j under %j gets %j", ([wanted, allowed, expected]) => {
  expect(narrowerNetwork(wanted, allowed)).toEqual(expected);
  expect(widensNetwork(allowed, expected)).toBe(false);
  expect(widensNetwork(expected, wanted)).toBe(wanted !== expected);
});
