import { expect, test } from "vitest";
import { eventually } from "../../support/scratch.ts";
import { repoWithShellAgent, until } from "./support.ts";

test("after every process is killed, one of them during setup, resume --all goes on", async () => {
  const repo = repoWithShellAgent(`setup = 'if test -e ~/started; then touch ~/in-setup; ${until("go")}; fi'`);
  repo.gz("run", "-b", "--name", "a", "-i", `echo x >> work.txt; touch ~/started; ${until("go")}`);
  await eventually(() => repo.has("../home/started"));
  repo.write("../todo.md", "## b\necho b >> ~/log; touch b\n## c\necho c >> ~/log; touch c\n");
  repo.gz("run", "--tasks", "../todo.md", "--jobs", "2");
  repo.gz("run", "-b", "--name", "d", "--after", "a", "--", "cp", "work.txt", "copy.txt");
  await eventually(() => repo.has("../home/in-setup"));

  repo.killEverything();

  expect(repo.json("list").sessions).toMatchObject(
    ["stopped", "queued", "queued", "queued"].map((state) => ({ state, stopReason: "interrupted" })),
  );
  expect(repo.json("wait", "--all").error.hints.join()).toContain("resume --all");
  repo.open("go");
  await Promise.all([1, 2].map(() => repo.startGz(["resume", "--all"]).done));
  const { sessions } = repo.json("wait", "--all");
  expect(sessions).toMatchObject(Array(4).fill({ state: "done", stopReason: null }));
  expect(repo.read(`${sessions[3].path}/copy.txt`)).toBe("x\nx\n");
  expect(repo.lines("log").sort()).toEqual(["b", "c"]);
});

test("after a kill during the check, the check runs again and the agent does not", async () => {
  const repo = repoWithShellAgent();
  const check = `touch ~/checking; ${until("go")}`;
  repo.gz("run", "-b", "--name", "a", "--no-baseline", "--check", check, "-i", "echo ran >> ~/log; touch a");
  await eventually(() => repo.has("../home/checking"));

  repo.killEverything();

  repo.open("go");
  repo.gz("resume", "--all");
  expect(repo.json("wait", "a").sessions).toMatchObject([{ state: "done", check: { status: "passed" } }]);
  expect(repo.lines("log")).toEqual(["ran"]);
});

test("a list whose command is killed halfway leaves no session", async () => {
  const repo = repoWithShellAgent();
  repo.write("../todo.md", Array.from({ length: 900 }, (_, n) => `- touch ${n}\n`).join(""));
  const { child, done } = repo.startGz(["run", "--tasks", "../todo.md"]);

  await eventually(() => repo.has(".harness/sessions"));
  child.kill("SIGKILL");
  await done;

  expect(repo.json("list").sessions).toEqual([]);
  expect(repo.sh("find .harness/sessions .git/gz-ia/sessions -name '*.json'")).toBe("");
});

test("resume keeps the time limit, and an agent that passes it has failed", () => {
  const repo = repoWithShellAgent();
  repo.gz("run", "--name", "a", "--timeout", "3s", "-i", "touch a");

  const session = repo.json("resume", "a", "-i", "sleep 600");

  expect(session).toMatchObject({ state: "failed", stopReason: "timeout", needs: { kind: "failure" } });
  expect(repo.json("conflicts").order).toEqual([]);
});
