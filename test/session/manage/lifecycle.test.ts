import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { later } from "../../support/clock.ts";
import {
  at,
  backgroundWorkEnds,
  CLI,
  eventually,
  isRunning,
  scratchFolder,
  scratchRepo,
} from "../../support/scratch.ts";

test("run, read, get and delete take a change from a worktree into the base", async () => {
  const repo = scratchRepo();
  const index = repo.read(".git/index");
  const run = repo.tryGz("run", "--name", "fix", "--", "sh", "-c", "echo hello > new.txt");
  expect(run).toMatchObject({ status: 0, stdout: "" });
  expect(run.stderr).toMatch(/new\.txt[\s\S]*gz-ia read fix[\s\S]*gz-ia get fix/);
  const session = repo.json("session", "show", "fix");
  expect(session).toMatchObject({
    id: expect.stringMatching(/^[0-9a-f]{8}$/),
    name: "fix",
    state: "done",
    isWorktree: true,
    sandboxed: false,
    path: repo.path(`.harness/worktrees/${session.id}`),
    branch: `harness/${session.id}`,
    baseBranch: "main",
    baseCommit: repo.git("rev-parse", "HEAD"),
    exitCode: 0,
  });
  expect(repo.gz("session", "read", "fix", "--stat")).toMatch(/added +\+1 -0 +new\.txt/);
  expect(repo.read(".git/index")).toBe(index);
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(repo.run(["git", "config", "core.hooksPath"]).status).toBe(1);

  repo.gz("session", "get", "fix", "--squash");
  expect(repo.read("new.txt")).toBe("hello\n");
  expect(repo.git("log", "--format=%s")).toBe("fix: add new.txt\nfirst");
  expect(repo.json("show", "fix").state).toBe("integrated");

  repo.gz("session", "delete", "fix");
  expect(repo.has(".harness/worktrees")).toBe(false);
  expect(repo.has(`.harness/sessions/${session.id}.json`)).toBe(false);
  expect(repo.git("branch", "--list", "harness/*")).toBe("");
  expect(repo.git("worktree", "list").split("\n")).toHaveLength(1);
  await backgroundWorkEnds(repo);
  expect(repo.git("show", `refs/gz-ia/trash/${session.id}:new.txt`)).toBe("hello");
});

test("the command gets the caller's pipes, its arguments untouched, and the session's variables", () => {
  const repo = scratchRepo();
  const script = 'cat; printf "%s|" "$@" "$PWD" "$GZ_IA_WORKTREE" "$GZ_IA_BASE" "$GZ_IA_SESSION" "$GZ_IA_PORT"; exit 7';
  const { status, stdout } = repo.run(["gz-ia", "run", "--", "sh", "-c", script, "sh", "--json", "$(x) 'y'"], {
    input: "in|",
  });
  const [session] = repo.json("list").sessions;
  expect(status).toBe(7);
  expect(stdout).toBe(
    ["in", "--json", "$(x) 'y'", session.path, session.path, repo.dir, session.id, session.port, ""].join("|"),
  );
});

test("with --json the command's output goes to stderr", () => {
  const { stdout, stderr } = scratchRepo().tryGz("run", "--json", "--", "echo", "noise");
  expect(JSON.parse(stdout).exitCode).toBe(0);
  expect(stderr).toContain("noise");
});

test("a run that changes nothing loses its worktree and branch, and keeps its record", () => {
  const repo = scratchRepo();
  expect(repo.session("idle", "true").state).toBe("no-changes");
  expect(repo.has(".harness/worktrees")).toBe(false);
  expect(repo.git("branch", "--list", "harness/*")).toBe("");
  expect(repo.events("idle").map(({ type }) => type)).toEqual(["created", "started", "exited", "removed"]);
  expect(repo.tryGz("path", "idle")).toMatchObject({ status: 1, stdout: "" });
  expect(repo.session("idle", "true", "--keep").state).toBe("done");
  expect(repo.has(repo.gz("path", "idle"))).toBe(true);
});

test("a missing command exits 127, and says so", () => {
  const { status, stderr } = scratchRepo().tryGz("run", "--", "no-such-program");
  expect(status).toBe(127);
  expect(stderr).toContain("no-such-program: no such command");
});

test.for(["SIGTERM", "SIGINT", "SIGHUP"])(
  "%s reaches the command; the worktree is locked until it ends",
  async (signal) => {
    const repo = scratchRepo();
    const script = 'trap "echo caught > caught; exit 9" TERM INT HUP; echo ready; while :; do sleep 0.1; done';
    const run = repo.startGz(["run", "--name", "s", "--", "sh", "-c", script], { detached: true });
    await eventually(() => run.output.stdout.includes("ready"));
    expect(repo.git("worktree", "list")).toContain("locked");
    expect(repo.json("show", "s").state).toBe("working");
    run.child.kill(signal);
    expect((await run.done).status).toBe(9);
    expect(repo.git("worktree", "list")).not.toContain("locked");
    expect(repo.json("show", "s")).toMatchObject({ state: "failed", change: { files: 1 } });
  },
);

test("kill and delete stop descendants, daemons that ignore TERM among them", async () => {
  const repo = scratchRepo();
  const script = `(trap '' TERM; sleep 300 & echo $! > "$HOME/$1") & echo x > x; env -i sleep 300 & echo $! > "$HOME/$1-bare"; wait`;
  for (const command of ["kill", "delete"]) {
    repo.gz("run", "-b", "--name", command, "--", "sh", "-c", script, "sh", command);
    const files = [command, `${command}-bare`].map((name) => join(repo.home, name));
    await eventually(() => files.every((file) => existsSync(file) && repo.read(file)));
    expect(files.map((file) => isRunning(Number(repo.read(file))))).toEqual([true, true]);
    repo.gz(command, command);
    expect(files.map((file) => isRunning(Number(repo.read(file))))).toEqual([false, false]);
  }
  expect(repo.json("list").sessions).toMatchObject([{ name: "kill", state: "stopped", change: { files: 1 } }]);
});

test("exec runs beside a live command, and never removes the session", () => {
  const repo = scratchRepo();
  const id = repo.gz("new");
  expect(repo.json("show", id.slice(0, 5)).state).toBe("ready");
  expect(repo.gz("exec", id, "--", "git", "branch", "--show-current")).toBe(`harness/${id}`);
  repo.gz("exec", id, "-b", "--", "sleep", "300");
  expect(repo.tryGz("exec", id, "--timeout", "200ms", "--", "sleep", "300").status).toBe(124);
  expect(repo.json("show", id).state).toBe("working");
  expect(repo.git("worktree", "list")).toContain("locked");
});

test("a background run can be waited for and followed, and --timeout keeps its work", () => {
  const repo = scratchRepo();
  repo.gz("run", "-b", "--name", "slow", "--", "sleep", "300");
  repo.gz("run", "-b", "--name", "cut", "--timeout", "4s", "--", "sh", "-c", "echo kept > kept; echo said; sleep 300");
  expect(repo.gz("logs", "cut", "-f")).toContain("timed out");
  expect(repo.gz("logs", "cut", "--output")).toBe("said");
  expect(repo.json("wait", "slow", "cut", "--any").sessions).toMatchObject([
    { name: "cut", state: "stopped", exitCode: 124 },
  ]);
  expect(repo.tryGz("wait", "slow", "cut", "--timeout", "100ms").status).toBe(124);
  expect(repo.json("read", "cut").files).toMatchObject([{ path: "kept" }]);
});

test("the output log keeps only the latest 10 MB", () => {
  const repo = scratchRepo();
  repo.gz("run", "-b", "--name", "loud", "--", "sh", "-c", "yes 0123456789 | head -c 30000000; echo the end");
  repo.gz("wait", "loud");
  const output = repo.gz("logs", "loud", "--output");
  expect(output.length).toBeLessThan(10.5 * 2 ** 20);
  expect(output.endsWith("the end")).toBe(true);
});

test("commands work from a subfolder, from inside a worktree and through --dir", () => {
  const repo = scratchRepo({ files: { "sub/a.txt": "a\n", "b.txt": "b\n" } });
  const { path } = repo.at("sub").session("s", "echo 1 >> sub/a.txt; echo 2 >> b.txt");
  expect(repo.at("sub").gz("diff", "s", "--stat", "--", "a.txt")).toMatch(/^ sub\/a\.txt.*\n 1 file/);
  expect(repo.at("..").gz("path", "s", "-d", "repo/sub")).toBe(path);
  expect(repo.at("..").gz("-d", "repo", "session", "path", "s")).toBe(path);
  repo.at(join(path, "sub")).gz("get", "s");
  expect(repo.read("b.txt")).toBe("b\n2\n");
});

test("an exact name beats a prefix, and a name is used once", () => {
  const repo = scratchRepo();
  const first = repo.gz("new");
  const second = repo.gz("new", "--name", first.slice(0, 4));
  expect(repo.json("show", first.slice(0, 4)).id).toBe(second);
  expect(repo.tryGz("new", "--name", first.slice(0, 4)).status).toBe(2);
  expect(repo.json("list").sessions).toHaveLength(2);
  expect(repo.git("worktree", "list").split("\n")).toHaveLength(3);
});

test("a session's process cannot run the humans-only commands, even without its variables", () => {
  const repo = scratchRepo();
  repo.session("other", "echo o > o");
  const commands = [
    "get other",
    "undo",
    "trust",
    "prune",
    "uninstall",
    "delete other",
    "kill other",
    "sync other",
    "exec other -- true",
  ];
  const script = commands.map((command) => `gz-ia ${command} 2>/dev/null; echo $?`);
  script.push('env -i PATH="$PATH" HOME="$HOME" gz-ia get other 2>/dev/null; echo $?');
  script.push("gz-ia list >/dev/null; echo $?", "gz-ia delete $(gz-ia new) >/dev/null; echo $?");
  expect(repo.gz("run", "--", "sh", "-c", script.join("\n")).split("\n")).toEqual([
    ...commands.map(() => "4"),
    "4",
    "0",
    "0",
  ]);
  expect(repo.has("o")).toBe(false);
});

test.for(["no repository", "no git"])("with %s, the command runs in place", (lack) => {
  const { root, env } = scratchFolder();
  mkdirSync(join(root, "plain"));
  symlinkSync(process.execPath, join(root, "bin/node"));
  const place = at(join(root, "plain"), lack === "no git" ? { ...env, PATH: join(root, "bin") } : env);
  const run = place.run([CLI, "run", "--json", "--name", "d", "--", "/bin/sh", "-c", "echo x > made"]);
  expect(JSON.parse(run.stdout)).toMatchObject({ isWorktree: false, path: place.dir, state: "done" });
  expect(run.stderr).toContain("no worktree and no guards");
  for (const command of ["diff", "read", "get"])
    expect(place.json(command, "d").error.message).toContain("no worktree");
  expect(place.tryGz("run", "--isolation", "worktree", "--", "/bin/true").status).toBe(1);
  expect(place.tryGz("run", "--sandbox", "--", "/bin/true").status).toBe(4);
  place.gz("delete", "d");
  expect(place.json("list").sessions).toEqual([]);
  expect(place.read("made")).toBe("x\n");
});

test("--isolation none runs in the base, and says so", () => {
  const repo = scratchRepo();
  expect(repo.tryGz("run", "--isolation", "none", "--", "touch", "here").stderr).toContain("no guards");
  expect(repo.git("status", "--porcelain")).toBe("?? here");
});

test("the sweep runs by itself once a day, never on a dry run, and spares what was used in the last day", async () => {
  const repo = scratchRepo();
  const old = repo.gz("new");
  repo.gz("list");
  const fresh = later(repo, { hours: 20 }).gz("new");
  const nextDay = later(repo, { hours: 30 });
  const file = `.harness/sessions/${old}.json`;
  const lastSweep = repo.read(".git/gz-ia/last-sweep");

  expect(nextDay.json("prune", "--dry-run", "--older-than", "1d").actions).toMatchObject([{ id: old }]);
  expect(repo.read(".git/gz-ia/last-sweep")).toBe(lastSweep);

  nextDay.gz("list");
  await eventually(() => !repo.has(file));
  expect(repo.json("list").sessions).toMatchObject([{ id: fresh }]);
});

test("wait repeats the warnings of a background run", () => {
  const repo = scratchRepo();
  repo.gz("run", "-b", "--name", "job", "--", "git", "config", "user.name", "Agent");

  expect(repo.tryGz("wait", "job").stderr).toContain("job: During this run, config user.name was set");
});
