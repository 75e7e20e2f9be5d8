import { expect, test } from "vitest";
import { eventually } from "../../support/scratch.ts";
import { parentOf, repoWithShellAgent, until } from "./support.ts";

test("a resume that is refused changes nothing, and one after a kill keeps the task", () => {
  const repo = repoWithShellAgent("jobs = 1");
  repo.gz("run", "-b", "--name", "busy", "-i", until("go"));
  repo.write("mine.txt", "uncommitted\n");
  const { id } = repo.json("run", "-b", "--with-changes", "--name", "late", "-i", "touch task");

  expect(repo.json("resume", "late", "--perm", "autonomous", "--no-sandbox", "-i", "true").error.code).toBe("refused");
  expect(repo.read(`.harness/sessions/${id}.json`)).not.toContain("autonomous");
  repo.gz("kill", "late");
  expect(repo.json("resume", "late", "--perm", "readonly").error.code).toBe("usage");
  repo.open("go");
  const { path } = repo.json("resume", "late", "-i", 'printf %s "$0" > prompt');

  expect(repo.read(`${path}/prompt`)).toMatch(/touch task.*printf/s);
});

test("a follower has the work before it, though that was integrated into another branch and deleted", () => {
  const repo = repoWithShellAgent("jobs = 1");
  repo.gz("run", "--name", "first", "-i", "echo 1 > first.txt");
  repo.gz("run", "-b", "--name", "busy", "-i", until("go"));
  repo.gz("run", "-b", "--name", "second", "--after", "first", "--", "cp", "first.txt", "second.txt");
  repo.gz("get", "first", "--squash", "--delete");
  repo.git("switch", "-qc", "other", "HEAD^");
  repo.open("go");

  expect(repo.json("wait", "second").sessions).toMatchObject([{ state: "done" }]);
});

test("resume --all goes on with the follower of a session whose supervisor alone was killed", async () => {
  const repo = repoWithShellAgent('notify = "cat >> ~/events"');
  repo.gz("run", "-b", "--name", "a", "-i", `touch a; echo $$ > ~/pid; ${until("go")}`);
  repo.gz("run", "-b", "--name", "b", "--after", "a", "--", "cp", "a", "b");
  const pid = Number(await eventually(() => repo.lines("pid")[0]));

  for (const victim of [parentOf(pid), pid]) process.kill(victim, "SIGKILL");

  await eventually(() => repo.lines("events").length > 0);
  repo.open("go");
  repo.gz("resume", "--all");
  expect(repo.json("wait", "--all").sessions).toMatchObject([{ state: "done" }, { state: "done" }]);
});

test("a shutdown during a check is an interruption", async () => {
  const repo = repoWithShellAgent();
  const check = `touch ~/checking; ${until("go")}`;
  repo.gz("run", "-b", "--name", "a", "--check", check, "-i", "touch a; echo $PPID > ~/pid");
  await eventually(() => repo.has("../home/checking"));

  process.kill(Number(repo.lines("pid")[0]), "SIGTERM");

  await eventually(() => repo.states().a === "stopped");
  repo.open("go");
  expect(repo.json("resume", "--all").sessions).toHaveLength(1);
  expect(repo.json("wait", "a").sessions).toMatchObject([{ state: "done", check: { status: "passed" } }]);
});
