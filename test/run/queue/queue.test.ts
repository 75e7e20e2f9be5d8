import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { backgroundWorkEnds, eventually } from "../../support/scratch.ts";
import { mostAtOnce, repoWithShellAgent, until } from "./support.ts";

test("two commands at once keep to --jobs, start each task once with their own variables, and leave no process", async () => {
  const repo = repoWithShellAgent('notify = "cat >> ~/events"');
  const task = (n) => `- echo "+$WHO"${n} >> ~/log; ${until("go")}; nice > nice.txt; echo - >> ~/log\n`;
  repo.write("../todo.md", [1, 2, 3].map(task).join(""));

  const commands = ["a", "b"].map((WHO) =>
    repo.startGz(["run", "--tasks", "../todo.md", "--jobs", "2", "--again"], { env: { WHO } }),
  );
  expect(await Promise.all(commands.map(({ done }) => done))).toMatchObject([{ status: 0 }, { status: 0 }]);
  await eventually(() => repo.lines("log").length === 2);

  const queued = repo.json("list").sessions.filter(({ state }) => state === "queued");
  expect(queued.map(({ path, waitingFor }) => [repo.has(path), waitingFor])).toEqual(
    Array(4).fill([false, "a free slot"]),
  );
  expect(repo.tryGz("wait", "--all", "--timeout", "1ms").status).toBe(124);
  repo.open("go");
  const { sessions } = repo.json("wait", "--all");

  expect(sessions.map(({ state }) => state)).toEqual(Array(6).fill("done"));
  expect(mostAtOnce(repo.lines("log"))).toBe(2);
  expect(
    repo
      .lines("log")
      .filter((line) => line !== "-")
      .sort(),
  ).toEqual(["+a1", "+a2", "+a3", "+b1", "+b2", "+b3"]);
  expect(Number(repo.read(`${sessions[0].path}/nice.txt`))).toBeGreaterThanOrEqual(5);
  await backgroundWorkEnds(repo);
  const events = repo.lines("events").map((line) => JSON.parse(line));
  expect(events.map(({ type, session }) => `${type} ${session.state}`).sort()).toEqual([
    ...Array(6).fill("ended done"),
    "queue-empty done",
  ]);
});

test("a queued session is left alone by upkeep, and can be killed, deleted, restored and queued again", async () => {
  const repo = repoWithShellAgent("jobs = 1");
  // The subagent would wait for ever if it needed a slot of its own.
  repo.gz("run", "-b", "--name", "first", "-i", `gz-ia run --jobs 1 -- touch ~/child; ${until("go")}`);
  await eventually(() => repo.has("../home/child"));
  const [kept, killed] = repo.json("run", "-b", "--count", "2", "--name", "try", "--", "touch", "new.txt").sessions;
  expect([kept, killed]).toMatchObject([1, 2].map((n) => ({ name: `try-${n}`, state: "queued" })));

  expect(repo.json("kill", "try-2")).toMatchObject({ state: "stopped", stopReason: "killed" });
  repo.gz("delete", "try-2");
  expect(repo.json("prune").actions.filter(({ id }) => id === kept.id)).toEqual([]);
  const findings = repo.json("doctor").findings.filter(({ status }) => status !== "ok");
  expect(JSON.stringify(findings)).not.toMatch(/try-\d/);
  expect(repo.json("uninstall").error.message).toContain("try-1");
  expect(repo.json("diff", "try-1").error.message).toContain("has not had its turn");
  expect(repo.json("restore", "try-1").state).toBe("queued");
  expect(repo.json("restore", "try-2").state).toBe("stopped");
  expect(repo.json("resume", "--all").sessions).toEqual([]);
  expect(repo.json("resume", "try-2", "-b").state).toBe("queued");
  const inForeground = repo.startGz(["run", "--", "sh", "-c", "exit 7"]);
  await eventually(() => inForeground.output.stderr.includes("waits for a free slot"));
  repo.open("go");

  expect(repo.json("wait", "try-1", "try-2").sessions).toMatchObject(
    Array(2).fill({ state: "done", change: { files: 1 } }),
  );
  expect((await inForeground.done).status).toBe(7);
});

test("a follower starts from the work before it, or stops and says why; a bad folder starts nothing", () => {
  const repo = repoWithShellAgent();
  const task = (name, after, script) => repo.write(`../tasks/${name}.md`, `---\nafter: ${after}\n---\n${script}\n`);
  task("a-second", "b-first", "cp first.txt second.txt");
  task("b-first", "", "echo 1 > first.txt");
  task("c-broken", "", "touch half.txt; exit 3");
  task("d-behind", "c-broken", "touch ~/ran");
  task("e-further", "nobody", "touch ~/ran");
  expect(repo.json("run", "--tasks", "../tasks").error.message).toMatch(/e-further.md, line 2: .*"nobody"/);
  expect(repo.states()).toEqual({});
  task("e-further", "d-behind", "touch ~/ran");

  repo.gz("run", "--tasks", "../tasks");

  const [second, , , behind, further] = repo.json("wait", "--all").sessions;
  expect(repo.read(`${second.path}/second.txt`)).toBe("1\n");
  expect(behind).toMatchObject({ state: "stopped", finalMessage: expect.stringContaining("c-broken failed") });
  expect(further).toMatchObject({ state: "stopped", finalMessage: expect.stringContaining("d-behind did not start") });
  expect(repo.has("../home/ran")).toBe(false);
  expect(repo.gz("list").match(/\b[a-e]-\w+(?= +shell)/g)).toEqual([
    "c-broken",
    "d-behind",
    "e-further",
    "a-second",
    "b-first",
  ]);
  expect(repo.json("get", "a-second").error.code).toBe("refused");
  repo.gz("get", "b-first", "a-second", "--squash", "--delete");
  expect(repo.read("second.txt")).toBe("1\n");
  repo.gz("uninstall", "--force");
});

test("a project's notify needs trust, and a failed setup keeps the task", () => {
  const repo = repoWithShellAgent('setup = "test -e ~/fixed"');
  repo.write(".gz-ia/config.toml", 'notify = "cat >> ~/events"');
  const run = ["run", "--name", "a", "--jobs", "1", "--", "touch", "new.txt"];
  expect(repo.json(...run).error.code).toBe("untrusted");
  repo.gz("trust");

  expect(repo.tryGz(...run).status).toBe(1);

  expect(JSON.parse(repo.lines("events")[0])).toMatchObject({ type: "ended", session: { name: "a", state: "failed" } });
  repo.open("fixed");
  expect(repo.json("resume", "a").state).toBe("done");
});

test("the queue holds while the disk is nearly full, says so, and goes on by itself", (t) => {
  needs(t, "bwrap");
  const repo = repoWithShellAgent('worktrees = "~/small/trees"');
  const script = `head -c 19M /dev/zero > ~/small/filler
    gz-ia run -b --jobs 2 --name a -- touch new.txt; gz-ia list
    rm ~/small/filler; gz-ia wait a`;
  const small = ["--size", String(20 * 2 ** 20), "--tmpfs", `${repo.home}/small`];

  const { stdout } = repo.run(["bwrap", "--dev-bind", "/", "/", ...small, "sh", "-ec", script]);

  expect(stdout).toMatch(/queued +the disk is nearly full.*The queue waits for space.* done /s);
});
