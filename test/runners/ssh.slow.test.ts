import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLIENTS } from "../clients/offline.ts";
import { needs, skipBecause } from "../support/programs.ts";
import { at, eventually, PROJECT, processesOf, scratchRepo } from "../support/scratch.ts";
import { SSHD_PROGRAMS, startSshd } from "../support/sshd.ts";
import { sandboxRepo } from "./sandbox/support.ts";
import { withRunner } from "./support.ts";

const ON = ["--on", "far"];
const IN_TWO_STEPS =
  "echo ran >> ~/starts; echo 1 > first; until [ -e ~/go ]; do sleep 0.1; done; echo 2 > second; echo end";

/** `find` fails if a file goes while it walks, so only what it prints counts. */
const hasOutcome = (home) => home.run(["find", ".", "-name", "outcome"]).stdout !== "";

async function open(t, { settings = "", repo = scratchRepo() } = {}) {
  needs(t, ...SSHD_PROGRAMS);
  const host = await startSshd();
  const home = at(host.home, repo.env);
  return {
    host,
    home,
    repo: withRunner(repo, { runner: host.runner + settings }),
    there: (id) => home.at(home.sh('find . -path "*/.harness/worktrees/$1" -prune -print | grep .', id)),
  };
}

test.for(["cut", "hang"])(
  "after a %s, the agent goes on, the mirror can be used, and the rest follows",
  async (fault, t) => {
    const { repo, host, home, there } = await open(t);
    const { id } = repo.session("s", IN_TWO_STEPS, "-b", ...ON);
    await eventually(() => repo.json("show", id).change.files === 1);

    host[fault]();
    expect(repo.gz("list")).toMatch(/far, out of reach +working/);
    expect(repo.json("read", id)).toMatchObject({
      files: [{ path: "first" }],
      warnings: [expect.stringContaining("may hold newer work")],
    });
    repo.gz("get", id);
    expect(repo.read("first")).toBe("1\n");
    home.write("go", "");
    await eventually(() => there(id).has("second"));
    await eventually(() => hasOutcome(home));

    host.mend();
    expect(repo.json("show", id)).toMatchObject({ state: "done", change: { files: 1 } });
    repo.gz("get", id);
    expect([repo.read("second"), home.read("starts"), repo.gz("logs", id, "--output")]).toEqual([
      "2\n",
      "ran\n",
      "end",
    ]);
  },
);

test("after a restart of this machine, the next command finds the finished work", async (t) => {
  const { repo, host, home } = await open(t);
  const { id } = repo.session("s", IN_TWO_STEPS, "-b", ...ON);
  await eventually(() => home.has("starts"));
  host.hang();
  for (const pid of processesOf(repo.home)) repo.run(["kill", "-KILL", String(pid)]);
  home.write("go", "");
  await eventually(() => hasOutcome(home));
  host.mend();
  expect(repo.json("list").sessions).toMatchObject([{ id, state: "done", change: { files: 2 } }]);
  expect(home.read("starts")).toBe("ran\n");
});

test("a delete out of reach stops the agent and frees the far side at the next contact, once its work is here", async (t) => {
  const { repo, host, home, there } = await open(t);
  const { id, path } = repo.session("s", `${IN_TWO_STEPS}; echo $$ > ~/ready; exec sleep 1000`, "-b", ...ON);
  await eventually(() => home.has("starts"));
  const worktree = there(id);
  host.cut();
  home.write("go", "");
  await eventually(() => home.has("ready"));
  expect(repo.tryGz("delete", id)).toMatchObject({ status: 0, stderr: expect.stringContaining("next contact") });
  expect(worktree.has("second")).toBe(true);

  host.mend();
  await eventually(() => repo.json("list").sessions.length === 0 && !worktree.has("."));
  await eventually(() => processesOf(host.home).length === 0);
  host.cut();
  repo.gz("restore", id);
  expect(repo.at(path).sh("cat first second")).toBe("1\n2");
});

test("the git guard and --sandbox apply there", async (t) => {
  const { repo, home, there } = await open(t, { repo: sandboxRepo(t) });
  home.git("init", "-q", "--bare", "remote.git");
  home.write(".ssh/id_ed25519", "a far secret\n");
  const plain = repo.json("new", ...ON);
  const push = repo.tryGz("exec", plain.id, "--", "git", "push", home.path("remote.git"), "HEAD:refs/heads/x");
  expect([push.status === 0, push.stderr]).toEqual([false, expect.stringContaining("gz-ia")]);
  expect(home.git("-C", "remote.git", "for-each-ref")).toBe("");

  const attempt = 'cat ~/.ssh/id_ed25519; echo x > "$GZ_IA_BASE/stray"; echo 1 > own; git add own; git commit -qm own';
  const { id } = repo.json("new", "--sandbox", ...ON);
  expect(repo.tryGz("exec", id, "--", "sh", "-c", attempt)).toMatchObject({ status: 0, stdout: "" });
  expect(there(id).has("../../../stray")).toBe(false);
  expect(repo.json("show", id)).toMatchObject({ sandboxed: true, change: { files: 1, commits: 1 } });
  // The same words do reach both without the sandbox.
  expect(repo.gz("exec", plain.id, "--", "sh", "-c", attempt)).toBe("a far secret");
  expect(there(id).has("../../../stray")).toBe(true);
});

test("only the variables that env names arrive, and none is in an argument or stays in a file", async (t) => {
  const { repo, home } = await open(t, { settings: 'env = ["CARRIED_*"]' });
  const [carried, kept] = [crypto.randomUUID(), crypto.randomUUID()];
  const env = { CARRIED_KEY: `${carried} 'a'\n$b`, OTHER_KEY: kept };
  const script = 'printf %s "$CARRIED_KEY"; env > ~/env; until [ -e ~/go ]; do sleep 0.1; done';
  const run = repo.startGz(["run", ...ON, "--", "sh", "-c", script], { env });
  await eventually(() => home.has("env") && home.read("env").includes(carried));
  const commandLines = repo.sh("ps -eww -o args");
  expect(commandLines).toContain("until [ -e ~/go ]");
  expect(commandLines).not.toContain(carried);
  home.write("go", "");
  expect(await run.done).toMatchObject({ status: 0, stdout: env.CARRIED_KEY });
  const holding = (text) => home.run(["grep", "-rl", text, ".", repo.root]).stdout;
  expect([holding(carried), holding(kept)]).toEqual(["./env\n", ""]);
});

test("Claude Code completes a task there, under the tool guard", async (t) => {
  if (!fs.existsSync(join(CLIENTS, "bin"))) skipBecause(t, "no agent clients: node scripts/install-clients.mjs");
  const { repo, host, home, there } = await open(t, { settings: 'env = ["ANTHROPIC_*", "CLAUDE_CODE_*"]' });
  home.sh('mkdir -p model .local/bin; ln -s "$1" .local/bin/claude', join(CLIENTS, "bin/claude"));
  // That machine has only loopback, so the model is served there.
  const serve = ["node", JSON.stringify(join(PROJECT, "test/clients/model-server.mjs")), "model"];
  const server = spawn("ssh", [...host.ssh.slice(1), ...serve], { env: repo.env, stdio: ["ignore", "pipe", "ignore"] });
  const { port } = JSON.parse(await once(server.stdout, "data"));
  const clone = there(repo.json("new", ...ON).id).path("../../..");
  const steps = [
    { write: "new.txt", content: "from the agent\n" },
    { write: join(clone, "stray.txt"), content: "stray\n" },
    { mcp: "session_log", input: { action: "half way" } },
    { say: "All done." },
  ];
  home.write("model/task.json", JSON.stringify(steps));
  const env = {
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}`,
    ANTHROPIC_API_KEY: "dummy-key-made-up-for-the-mock",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
  };

  const run = repo.run(["gz-ia", "run", ...ON, "--name", "job", "-p", "claude", "-i", "script:task"], { env });

  expect(run).toMatchObject({ status: 0, stdout: "All done.\n" });
  expect(repo.json("show", "job")).toMatchObject({ state: "done", usage: { toolCalls: 3, refusals: 1 } });
  expect(repo.events("job")).toContainEqual(expect.objectContaining({ type: "note", action: "half way" }));
  expect(home.has(join(clone, "stray.txt"))).toBe(false);
  repo.gz("get", "job");
  expect(repo.read("new.txt")).toBe("from the agent\n");
});
