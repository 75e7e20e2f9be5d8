import { join } from "node:path";
import { expect, test } from "vitest";
import { configure, relayRepo } from "../../runners/support.ts";
import { needs } from "../../support/programs.ts";
import { eventually, PROJECT } from "../../support/scratch.ts";

const AGENT = [process.execPath, join(import.meta.dirname, "acp-agent.mjs")];

function repoWithAgent(...words) {
  const repo = relayRepo();
  configure(repo, `[providers.mine]\nacp = ${JSON.stringify([...AGENT, ...words])}`);
  return {
    ...repo,
    agent: (prompt, ...flags) => repo.tryGz("run", "--keep", "--name", "job", "-p", "mine", "-i", prompt, ...flags),
    prompts: () => repo.gz("exec", "job", "--", "cat", "prompts.txt").split("=====\n"),
  };
}

test.for(["--no-sandbox", "--sandbox", "--on=far"])(
  "file calls pass the guard, and a conversation goes on: %s",
  (flag, t) => {
    if (flag === "--sandbox") needs(t, "bwrap");
    const repo = repoWithAgent();

    const run = repo.agent("Please write", flag);

    expect(run).toMatchObject({ status: 0, stdout: expect.stringMatching(/^two\n.*stray\.txt.*isolated/s) });
    expect(run.stderr).toContain("git guard, tool guard");
    expect(repo.has("stray.txt")).toBe(false);
    expect(repo.gz("resume", "job", "-i", "Now a shell")).toBe(flag === "--sandbox" ? "allow_once" : "reject_once");
    expect(repo.json("read", "job").files.map(({ path }) => path)).toEqual(["new/file.txt", "prompts.txt"]);
    expect(repo.prompts()[1]).not.toContain("Please write");
  },
);

test("an agent that cannot load its conversation gets a summary, and that is said", () => {
  const repo = repoWithAgent("forgetful");
  repo.agent("The task");

  expect(repo.tryGz("resume", "job", "-i", "And more")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("summary"),
  });

  expect(repo.prompts()[1]).toMatch(/gz-ia session.*The task.*> Heard\..*new message\n\nAnd more/s);
  expect(repo.prompts()[1].split("And more")).toHaveLength(2);
});

test.for([
  ["exit", /status 7.*Out of memory/s, null],
  ["quit", /before the end of its turn/, null],
  ["babble", /not the Agent Client Protocol: Welcome/, null],
  ["nothing", /without a word or a tool call/, null],
  ["excuse", /no tool and changed nothing.*renew your plan/, null],
  ["long", /max_tokens/, null],
  ["limit", /usage limit/, "limit"],
])("an agent that does not finish its turn has failed, with the cause: %s", ([deed, cause, stopReason]) => {
  const repo = repoWithAgent();

  expect(repo.agent(deed).status).not.toBe(0);

  expect(repo.json("show", "job")).toMatchObject({
    state: "failed",
    stopReason,
    needs: { text: expect.stringMatching(cause) },
  });
});

test("an agent that stays silent is given up", () => {
  const repo = repoWithAgent();
  const job = JSON.stringify({ copies: [], patienceMs: 500 });

  const { status, stdout } = repo.run([
    "sh",
    "-c",
    'echo "$1" | node "$2" sleep 60',
    "sh",
    job,
    join(PROJECT, "dist/acp.cjs"),
  ]);

  expect([status, JSON.parse(stdout).failure.message]).toEqual([1, expect.stringContaining("said nothing for")]);
});

test("kill cancels the turn, and keeps what was said", async () => {
  const repo = repoWithAgent();
  repo.agent("wait", "-b");
  const { path } = repo.json("show", "job");
  await eventually(() => repo.has(`${path}/waiting`));

  repo.gz("kill", "job");

  expect(repo.json("show", "job")).toMatchObject({ state: "stopped", stopReason: "killed" });
  expect(repo.has(`${path}/cancelled`)).toBe(true);
  expect(repo.gz("logs", "job")).toContain("Half way.");
});

test("readonly refuses a file call, and a call that was never asked about is warned of", () => {
  const repo = repoWithAgent();

  repo.agent("write", "--perm", "readonly");

  expect(repo.json("read", "job").files.map(({ path }) => path)).toEqual(["prompts.txt"]);
  expect(repo.tryGz("resume", "job", "-i", "unasked").stderr).toMatch(/did not ask before.*stray\.txt/);
});

test("what the protocol cannot do is refused before a session is made, and a project's agent needs trust", () => {
  const repo = repoWithAgent();

  expect(repo.agent("task", "--max-cost", "1")).toMatchObject({ status: 2, stderr: expect.stringContaining("cost") });
  expect(repo.tryGz("chat", "-p", "mine")).toMatchObject({ status: 2, stderr: expect.stringContaining("headless") });
  repo.write(".gz-ia/config.toml", '[providers.mine]\nacp = ["true"]\n');
  expect(repo.agent("task")).toMatchObject({ status: 4, stderr: expect.stringContaining("gz-ia trust") });
  repo.write(".gz-ia/config.toml", '[providers.mine]\nacp = ["true"]\ncommand = ["true"]\n');
  expect(repo.agent("task")).toMatchObject({ status: 2, stderr: expect.stringContaining("either command or acp") });
  expect(repo.has(".harness/worktrees")).toBe(false);
});

test("a command in an unknown form is refused, and a readonly agent may answer with words alone", () => {
  const repo = repoWithAgent();

  expect(repo.agent("odd", "--perm", "autonomous", "--no-sandbox").stdout).toBe("reject_once\n");
  expect(repo.tryGz("run", "-p", "mine", "--perm", "readonly", "-i", "excuse").status).toBe(0);
});
