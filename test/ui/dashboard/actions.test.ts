import { expect, test } from "vitest";
import { breakSandbox } from "../../land/integrate/support.ts";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { eventually, scratchRepo } from "../../support/scratch.ts";
import { openDashboard } from "./open.ts";

test("g integrates, d deletes, and u takes each back", async (context) => {
  const repo = scratchRepo();
  repo.session("first", "echo uno > a.txt");
  const terminal = await openDashboard(context, repo);
  await terminal.shows("+uno");
  terminal.press("g");
  await terminal.shows("Integrate first (1 file)?");
  terminal.press("Escape");
  await terminal.shows("q quit");
  expect(repo.read("a.txt")).toBe("one\n");

  terminal.type("gs");
  await terminal.shows("Integrated first into main");
  expect(repo.git("show", "HEAD:a.txt")).toBe("uno");
  expect(repo.git("rev-list", "--count", "HEAD")).toBe("2");
  await terminal.shows(/> first .* integrated/);
  terminal.press("u");
  await terminal.shows(/Take back the get of first into main, done \d{4}-/);
  terminal.press("y");
  await terminal.shows("Took back the get");
  expect(repo.read("a.txt")).toBe("one\n");

  terminal.press("d");
  await terminal.shows("Deleted first");
  expect(repo.json("list").sessions).toEqual([]);
  terminal.press("u");
  await terminal.shows(/Take back the delete of first, done \d{4}-/);
  terminal.press("y");
  await terminal.shows("+uno");
});

test("g takes only what was shown, and a refusal says what to do", async (context) => {
  const repo = scratchRepo();
  const { path } = repo.session("first", "echo uno > a.txt");
  const terminal = await openDashboard(context, repo);
  await terminal.shows("+uno");
  terminal.press("g");
  await terminal.shows("Integrate first");
  repo.at(path).write("unseen.txt", "x\n");
  terminal.press("y");
  await terminal.shows(/snapshot|changed/);
  expect(repo.git("rev-list", "--count", "HEAD")).toBe("1");
});

test("a failed check shows its output and what to do", async (context) => {
  const repo = scratchRepo();
  repo.at(repo.home).write(".config/gz-ia/config.toml", 'check = "seq 100; echo tests $((1 + 2)) failed; exit 1"\n');
  repo.session("first", "echo uno > a.txt");
  const terminal = await openDashboard(context, repo);
  await terminal.shows("+uno");
  terminal.type("gy");
  expect(await terminal.shows("--no-check")).toMatch(/tests 3 failed.*q quit/s);
  expect(repo.read("a.txt")).toBe("one\n");
});

test("s syncs, x stops, and pasted text is never taken for keys", async (context) => {
  const repo = scratchRepo();
  const { path } = repo.session("first", "echo uno > a.txt");
  repo.gz("run", "-b", "--name", "slow", "--", "sh", "-c", "touch c.txt; exec sleep 300");
  repo.commit({ "b.txt": "newer\n" });
  const terminal = await openDashboard(context, repo);
  await terminal.shows("+uno");
  terminal.tmux("set-buffer", "add dd", ";", "paste-buffer", "-p");
  terminal.press("s");
  await terminal.shows("Merged the base branch into first");
  expect(repo.at(path).read("b.txt")).toBe("newer\n");

  terminal.type("jd");
  await terminal.shows("Stop and delete slow?");
  terminal.type("nxy");
  await terminal.shows(/> slow .* stopped/);
});

test("n gives a task to the configured agent", async (context) => {
  const repo = scratchRepo();
  const command = JSON.stringify(["sh", "-c", 'printf "%s\\n" "$1" > task.txt', "sh", "{prompt}"]);
  repo.at(repo.home).write(".config/gz-ia/config.toml", `provider = "echo"\n[providers.echo]\ncommand = ${command}\n`);
  const terminal = await openDashboard(context, repo);
  terminal.type("nFix the caféx");
  terminal.press("BSpace");
  terminal.tmux("set-buffer", " menu\n$(today)", ";", "paste-buffer", "-p");
  await terminal.shows("Task for a new agent: Fix the café menu\n$(today)");
  terminal.press("Enter");
  await terminal.shows("+Fix the café menu\n+$(today)");
  expect(await eventually(() => repo.json("list").sessions.find(({ state }) => state === "done"))).toMatchObject({
    provider: "echo",
  });
});

test("g does not take what an undo has put back on offer since it asked", async (context) => {
  const repo = scratchRepo();
  repo.session("first", "echo uno > a.txt; echo dos > b.txt");
  repo.gz("get", "first", "--", "a.txt");
  const terminal = await openDashboard(context, repo);
  await terminal.shows("+dos");
  terminal.press("g");
  await terminal.shows("Integrate first (1 file)?");
  repo.gz("undo");
  terminal.press("y");
  expect(await terminal.shows(/Your branch has moved|Integrated first/)).toContain("Your branch has moved");
  expect(repo.read("a.txt")).toBe("one\n");
});

test("the question about hooks comes up where no sandbox can be made for them", async (context) => {
  const repo = sandboxRepo(context, { files: { "lint.sh": "true\n" } });
  repo.write(".git/hooks/pre-commit", "#!/bin/sh\nsh lint.sh\n", 0o755);
  repo.session("boxed", "echo : changed > lint.sh", "--sandbox");
  breakSandbox(repo);
  const terminal = await openDashboard(context, repo);
  await terminal.shows("+: changed");
  terminal.type("gs");
  expect(await terminal.shows("Run your hooks on it?")).toMatch(/may run the code of boxed.*Run your hooks/s);
});

test("a comment that is refused is offered again", async (context) => {
  const repo = scratchRepo();
  repo.session("first", "echo uno > a.txt");
  const terminal = await openDashboard(context, repo);
  await terminal.shows("+uno");
  terminal.type("#99\rLong thought\r");
  await terminal.shows(/199.*q quit/s);
  terminal.type("#\r");
  expect(await terminal.shows("Comment on a.txt:1:")).toContain("Long thought");
  terminal.press("Enter");
  await terminal.shows("Commented on a.txt:1");
  terminal.type("#\r");
  await terminal.shows("Comment on a.txt:1: █");
});
