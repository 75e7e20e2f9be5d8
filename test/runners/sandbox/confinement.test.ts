import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { at, eventually, processesOf } from "../../support/scratch.ts";
import { sandboxRepo } from "./support.ts";

test("credentials are hidden, and the rest of the user's settings apply", (t) => {
  const repo = sandboxRepo(t);
  const home = at(repo.home, repo.env);
  for (const path of [
    ".ssh/id_ed25519",
    ".aws/credentials",
    ".git-credentials",
    ".config/gh/hosts.yml",
    ".codex/auth.json",
  ]) {
    home.write(path, "hunter2");
  }
  home.write(".npmrc", "fund=false\r\n//registry.example.com/:_authToken=hunter2\r\n");
  repo.git("config", "--global", "url.https://hunter2@example.com/.insteadOf", "example:");
  repo.git("config", "--global", "commit.gpgSign", "true");
  repo.git("config", "http.extraHeader", "Authorization: hunter2");
  repo.git("remote", "add", "origin", "https://me:hunter2@example.com/repo.git");
  repo.gz("new");
  const session = repo.sandboxed();
  const secrets = {
    GITHUB_TOKEN: "hunter2",
    AWS_PROFILE: "hunter2",
    SSH_AUTH_SOCK: "hunter2",
    DB: "pg://me:hunter2@db",
  };
  const script = `grep -rs hunter[2] ~ "$GZ_IA_BASE" /proc/[0-9]*/environ; git config --list; cat ~/.npmrc; echo $PLAIN
    git commit -q --allow-empty -m unsigned && git log -1 --format=%ae`;
  const { stdout } = repo.run(["gz-ia", "exec", session.id, "--", "sh", "-c", script], {
    env: { ...secrets, PLAIN: "plain value" },
  });
  expect(stdout).not.toContain("hunter2");
  expect(stdout).toContain("remote.origin.url=https://example.com/repo.git");
  expect(stdout).toContain("fund=false");
  expect(stdout).toMatch(/plain value\ndeveloper@example.com\n$/);
});

test("a socket outside cannot be reached, wherever it lies", async (t) => {
  const repo = sandboxRepo(t);
  const sockets = [join(repo.root, "in-tmp"), join(repo.home, "in-home"), repo.path("in-base")];
  for (const path of sockets) {
    const server = createServer((connection) => connection.end());
    await once(server.listen(path), "listening");
    onTestFinished(() => void server.close());
  }
  const probe = `for (const path of process.argv.slice(1))
    net.connect(path, () => console.log("reached")).on("error", () => console.log("refused")).resume()`;
  const tryAll = async (flag) => (await repo.startGz(["run", flag, "--", "node", "-e", probe, ...sockets]).done).stdout;
  expect(await tryAll("--no-sandbox")).toBe("reached\n".repeat(3));
  expect(await tryAll("--sandbox")).toBe("refused\n".repeat(3));
});

test("only configured paths can be written, and a wide one exposes neither the base nor credentials", (t) => {
  const repo = sandboxRepo(t, { name: "home/code" });
  const home = at(repo.home, repo.env);
  home.write(".ssh/key", "secret");
  const session = repo.sandboxed();
  const writable = (...paths) =>
    home.write(".config/gz-ia/config.toml", `[sandbox]\nwritable = ${JSON.stringify(paths)}`);
  writable("~/.cache/tool");
  session.sh("touch ~/.cache/tool/x ~/.cache/x; touch /tmp/private");
  expect([home.has(".cache/tool/x"), home.has(".cache/x")]).toEqual([true, false]);
  session.sh("test -e ~/.cache/x; test ! -e /tmp/private");

  writable("~");
  session.trySh(
    'touch ~/x; cp ~/.ssh/key ~/copy; touch "$GZ_IA_BASE/x"; mv "$GZ_IA_BASE" ~/moved'.replaceAll(";", " || :;"),
  );
  expect(["x", "copy", "code/x", "moved"].map(home.has)).toEqual([true, false, false, false]);
  writable(repo.path(".git/hooks"));
  expect(session.trySh("true")).toMatchObject({ status: 2, stderr: expect.stringContaining("sandbox.writable") });
});

test("a repository under a hidden path works, and the agent has no capabilities", (t) => {
  const repo = sandboxRepo(t, { name: "home/.aws" });
  repo.sh("git clone -q . project; git -C project remote remove origin");
  const script = "git commit -q --allow-empty -m x; test ! -e ~/.aws/a.txt; grep CapEff /proc/self/status";
  const project = repo.at("project");
  expect(project.gz("run", "--sandbox", "--name", "deep", "--", "sh", "-ec", script)).toMatch(/^CapEff:\s0+$/);
  expect(project.json("read", "deep").commits).toHaveLength(1);
});

test("exit statuses, input, signals and scripts in the temporary folder behave as they do outside", async (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  expect(session.trySh("exit 7").status).toBe(7);
  expect(session.trySh("kill -TERM $$").status).toBe(143);
  repo.write("../a=b.sh", "#!/bin/sh\ntr a-z A-Z\n", 0o755);
  expect(repo.run(["gz-ia", "exec", session.id, "--", repo.path("../a=b.sh")], { input: "hi" }).stdout).toBe("HI");

  const run = session.start("trap 'echo caught; exit 9' TERM; echo ready; sleep 100 & wait");
  await eventually(() => run.output.stdout.includes("ready"));
  run.child.kill("SIGTERM");
  expect(await run.done).toMatchObject({ status: 9, stdout: "ready\ncaught\n" });
});

test("daemons end with the run, and with a killed supervisor", async (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  const daemon = 'env -i HOME="$HOME" setsid sleep 100 >/dev/null 2>&1 &';
  session.sh(daemon);
  await eventually(() => processesOf(repo.home).length === 0);
  const run = session.start(`${daemon} echo ready; sleep 100`);
  await eventually(() => run.output.stdout.includes("ready"));
  expect(processesOf(repo.home).length).toBeGreaterThan(2);
  run.child.kill("SIGKILL");
  await eventually(() => processesOf(repo.home).length === 0);
});

test("setup and check run in the sandbox too", (t) => {
  const repo = sandboxRepo(t);
  const stray = (name) => `${name} = "touch ~/${name} && test -w . && ! test -w $GZ_IA_BASE"\n`;
  repo.write(join(repo.home, ".config/gz-ia/config.toml"), stray("setup") + stray("check"));
  repo.session("work", "echo x > new.txt", "--sandbox");
  repo.gz("get", "work");
  expect([repo.has("new.txt"), repo.has("../home/setup"), repo.has("../home/check")]).toEqual([true, false, false]);
});

test("where no sandbox can be had, nothing runs and the fix is given", (t) => {
  const repo = sandboxRepo(t);
  const run = (PATH) => repo.run(["gz-ia", "run", "--sandbox", "--json", "--", "/bin/echo", "ran"], { env: { PATH } });
  for (const name of ["git", "node"]) symlinkSync(repo.sh(`command -v ${name}`), join(repo.root, "bin", name));
  const missing = run(join(repo.root, "bin"));
  expect(missing.status).toBe(4);
  expect(JSON.parse(missing.stdout).error).toMatchObject({
    code: "no-sandbox",
    hints: [/install/, /--on container/, /no-sandbox/].map((hint) => expect.stringMatching(hint)),
  });

  const forbidding = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"];
  const forbidden = repo.run([...forbidding, "gz-ia", "run", "--sandbox", "--", "echo", "ran"]);
  expect(forbidden).toMatchObject({ status: 4, stdout: "", stderr: expect.stringContaining("cannot make a sandbox") });
  expect(repo.json("list").sessions).toEqual([]);

  // The same once gz-ia remembers that the sandbox worked.
  const session = repo.sandboxed();
  repo.sandboxed();
  for (const args of [
    ["run", "--sandbox"],
    ["exec", session.id],
  ]) {
    expect(repo.run([...forbidding, "gz-ia", ...args, "--", "echo", "ran"])).toMatchObject({ status: 4, stdout: "" });
  }
});
