import { expect, test } from "vitest";
import { relayRepo } from "../../runners/support.ts";
import { scratchRepo } from "../../support/scratch.ts";
import { dashboardProcess, openDashboard } from "./open.ts";

test("lists sessions as they come, with a coloured diff by file and their activity", async (context) => {
  const repo = scratchRepo();
  const terminal = await openDashboard(context, repo);
  await terminal.shows("No sessions yet");

  repo.session("first", "echo uno > a.txt; seq 1 40 > c.txt; echo end > d.txt");
  await terminal.shows(/> first .* done +now +3 files \+42 -1 +clean/);
  expect(await terminal.shows("+uno")).toMatch(/a\.txt {2}modified, \+1 -1\n@@.*\n-one\n\+uno\nc\.txt {2}added/);
  expect(terminal.screen("-e")).toContain("\u001b[32m+uno");
  terminal.press("Right", "Right");
  await terminal.shows(/file 3 of 3: d\.txt.*\nd\.txt/);
  terminal.press("Left", "Space");
  await terminal.shows("+20\n");
  terminal.press("Tab");
  await terminal.shows("Exited with status 0");

  terminal.press("Tab", "Left");
  repo.at(repo.gz("path", "first")).write("a.txt", "by hand\n");
  await terminal.shows("+by hand");
  repo.commit({ "a.txt": "the developer's\n" });
  await terminal.shows(/ 1 +1 conflict/);
});

test("names a session's runner", async (context) => {
  const repo = relayRepo();
  repo.session("away", "echo uno > a.txt", "--on", "far");
  const terminal = await openDashboard(context, repo);
  expect(await terminal.shows("+uno")).toMatch(/RUNNER +STATE.*\n> away .*far +done/);
});

test("shows an agent's escape codes as text, and obeys NO_COLOR", async (context) => {
  const repo = scratchRepo();
  const id = repo.session("odd", 'printf "%s\\n" "$0" > "$(printf "e\\033[2Jvil")" # \u001b]2;owned\u0007').id;
  repo.at(repo.gz("path", id)).write("a.txt", `\u001b]2;owned\u0007\u001b[31mred\n${"漢".repeat(60)}far\r\n`);
  const terminal = await openDashboard(context, repo, { env: { NO_COLOR: "1" } });
  const screen = await terminal.shows("+\\x1b]2;owned\\x07\\x1b[31mred");
  expect(screen).toContain("e\\x1b[2Jvil");
  expect(terminal.screen("-e")).not.toMatch(/\[3[0-8]m[^r]/);
  terminal.type(">>");
  await terminal.shows("漢far\n");
  terminal.press("Tab");
  await terminal.shows("Exited");
  expect(terminal.ask("pane_title")).not.toContain("owned");
  expect(terminal.ask("window_bell_flag")).toBe("0");
});

test("looking takes no lock of git's, and does not count as the review", async (context) => {
  const repo = scratchRepo();
  const { id } = repo.session("first", "echo uno > a.txt");
  const indexes = [".git/index", `.git/worktrees/${id}/index`];
  const stamps = () => repo.sh('ls -il "$@"; cksum "$@"', ...indexes);
  repo.sh("touch a.txt");
  const before = stamps();
  const terminal = await openDashboard(context, repo);
  await terminal.shows("+uno");
  expect(stamps()).toBe(before);

  for (const index of indexes) repo.write(`${index}.lock`, "");
  repo.at(repo.gz("path", id)).write("b.txt", "dos\n");
  terminal.press("r");
  await terminal.shows("+dos");
  expect(repo.tryGz("read", id, "--since-read").stderr).toContain("not read");
});

test.for(["q", "C-c", "SIGTERM"])("%s leaves the terminal as it was", async (way, context) => {
  const repo = scratchRepo();
  const terminal = await openDashboard(context, repo);
  expect(terminal.ask("alternate_on")).toBe("1");
  if (way === "SIGTERM") process.kill(Number(dashboardProcess(repo, terminal)), way);
  else terminal.press(way);
  expect((await terminal.shows("status")).trim()).toBe("before\nstatus 0");
  expect([terminal.ask("alternate_on"), terminal.ask("cursor_flag")]).toEqual(["0", "1"]);
  expect(repo.read("../tty-after")).toBe(repo.read("../tty-before"));
});
