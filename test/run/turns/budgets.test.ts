import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { repoWithTurns } from "./support.ts";

test("a silent command is stopped with its work kept, and one that keeps printing is not", async () => {
  const repo = scratchRepo();
  const start = (script) => repo.startGz(["run", "--json", "--idle-timeout", "2s", "--", "sh", "-c", script]).done;

  const [silent, talking] = await Promise.all([
    start("touch work; sleep 600"),
    start("touch work; for i in $(seq 30); do echo line $i; sleep 0.1; done"),
  ]);

  const session = JSON.parse(silent.stdout);
  expect(session).toMatchObject({ state: "stopped", stopReason: "idle", exitCode: 124 });
  expect(repo.has(`${session.path}/work`)).toBe(true);
  expect(talking).toMatchObject({ status: 0, stderr: expect.stringContaining("line 30") });
});

test("memory is counted over all of a session's processes, and its check's", () => {
  const repo = scratchRepo();
  const hog = `node -e 'globalThis.held = Buffer.alloc(60e6, 1); setTimeout(() => {}, 60000)'`;
  const run = (...args) => repo.json("run", "--max-memory", "100M", ...args);

  expect(run("--", "sh", "-c", `${hog} & ${hog}`)).toMatchObject({ state: "stopped", stopReason: "memory" });
  expect(run("--check", `${hog} & ${hog}`, "--", "true")).toMatchObject({ stopReason: "memory", check: null });
  expect(run("--", "sh", "-c", "touch work; sleep 0.6")).toMatchObject({ state: "done", stopReason: null });
});

test("a rule that cannot be kept is refused before anything is made", () => {
  const repo = repoWithTurns();
  repo.write(".gz-ia/agents/brief.md", "---\nmaxTurns: 2\n---\nBe brief.\n");
  const agent = ["-p", "sh", "-i", "task"];
  for (const [args, message] of [
    [[...agent, "--max-cost", "1"], "does not report its cost"],
    [[...agent, "--max-tokens", "5k"], "does not report its tokens"],
    [[...agent, "--model", "big"], "cannot be held to --model"],
    [[...agent, "--as", "brief"], "a number of turns"],
    [[...agent, "--attempts", "2"], "needs a check"],
    [[...agent, "--max-cost", "much"], 'not "much"'],
    [["--max-memory", "512", "--", "true"], "a size from 1M"],
    [["--max-tokens", "5", "--", "true"], "is for an agent"],
    [["--protect", "../x", "--", "true"], "inside the repository"],
    [["--check", "true", "--isolation", "none", "--", "true"], "needs a session with a worktree"],
  ]) {
    expect(repo.tryGz("run", ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  }
  expect(repo.has(".harness")).toBe(false);
});
