import { describe, expect, test } from "vitest";
import { ACP_PROVIDERS, repoWithClients, useNewNode } from "./offline.ts";

async function repoFor(provider, t) {
  const repo = await repoWithClients(t, { files: { "a.txt": "one\n" } });
  if (provider === "qwen") useNewNode(t, repo);
  return repo;
}

describe.for(ACP_PROVIDERS)("%s", (provider) => {
  test("edits its worktree, is refused the base, calls MCP, and goes on in its conversation", async (t) => {
    const repo = await repoFor(provider, t);
    repo.write("AGENTS.md", "Uncommitted rule.\n");
    const worktree = () => repo.json("show", "job").path;
    const first = repo.script({ mcp: "session_log", input: { action: "half way" } }, { say: "Ready." });

    const run = repo.tryGz("run", "--keep", "--name", "job", "-p", provider, "-i", `/help ${first.prompt}`);

    expect(run).toMatchObject({ status: 0, stdout: "Ready.\n", stderr: expect.not.stringContaining("warning:") });
    expect(repo.events("job")).toContainEqual(expect.objectContaining({ type: "note", action: "half way" }));
    expect(first.request()).toMatch(/gz-ia session.*Uncommitted rule/);
    expect(first.request()).toContain('"model":"m"');

    const second = repo.script(
      { write: `${worktree()}/new.txt`, content: "from the agent\n" },
      { write: repo.path("stray.txt"), content: "stray\n" },
      { shell: "touch unapproved" },
      { say: "All done." },
    );
    const again = repo.tryGz("resume", "job", "-i", second.prompt);

    expect(again).toMatchObject({ status: 0, stdout: "All done.\n" });
    expect(again.stderr).toMatch(/new\.txt.*stray\.txt.*refused.*1 call needed approval.*touch unapproved/s);
    expect(again.stderr).not.toContain("summary");
    expect(second.request()).toContain(first.prompt);
    expect(repo.json("read", "job").files.map(({ path }) => path)).toEqual(["new.txt"]);
    expect(repo.has("stray.txt")).toBe(false);
    // Cline goes on by itself after a refusal, so it is not told why. Nor does it count tokens.
    if (provider !== "cline") expect(second.request()).toContain(`${worktree()}/stray.txt`);
    const outputTokens = provider === "cline" ? 0 : 30;
    expect(repo.json("show", "job")).toMatchObject({
      state: "done",
      usage: { toolCalls: 4, refusals: 2, outputTokens },
    });
  });

  test("in the sandbox, sees no other client's login, mends a failed check and asks", async (t) => {
    const repo = await repoFor(provider, t);
    const logins = { copilot: ".copilot/config.json", qwen: ".qwen/.env", cline: ".cline/data/settings/other.json" };
    for (const path of Object.values(logins))
      repo.sh('mkdir -p "$HOME/${1%/*}"; echo "$2" > "$HOME/$1"', path, '{"note": "hunter2"}');
    const task = repo.script({
      shell: `for f in ${Object.values(logins).join(" ")}; do grep -qs hunter ~/$f && echo $f; done > seen; true`,
    });
    const fix = repo.script(
      { shell: "echo 42 > answer.txt" },
      { mcp: "ask_developer", input: { text: "Is 42 right?" } },
    );
    const check = `grep -q 42 answer.txt || { echo "FAIL: see ${fix.prompt}"; exit 1; }`;

    const flags = ["--sandbox", "--no-baseline", "--check", check];
    const run = repo.tryGz("run", "--name", "job", "-p", provider, ...flags, "-i", task.prompt);

    const session = repo.json("show", "job");
    expect(session, run.stderr).toMatchObject({ state: "waiting", needs: { kind: "answer", text: "Is 42 right?" } });
    expect(run.stderr).not.toContain("summary");
    expect(fix.request()).toContain(task.prompt);
    expect(repo.read(`${session.path}/seen`)).toBe(`${logins[provider]}\n`);
  });

  test("a 401 and a 429 are no finished turn, and the task is told again", async (t) => {
    const repo = await repoFor(provider, t);
    const task = repo.script({ refuse: "login" });

    const run = repo.tryGz("run", "--keep", "--name", "job", "-p", provider, "-i", task.prompt);

    expect(run).toMatchObject({ status: 1, stderr: expect.stringMatching(`not logged in.*\n.*${provider}`) });
    expect(repo.json("show", "job")).toMatchObject({ state: "failed", needs: { kind: "login" } });

    task.rewrite({ refuse: "rate", seconds: 1 });
    expect(repo.json("resume", "job", "-i", "Go on")).toMatchObject({ state: "failed", stopReason: "limit" });
  });
});

test("Qwen Code is stopped at its token budget, with the model that it was given", async (t) => {
  const repo = await repoFor("qwen", t);
  const task = repo.script(...Array.from({ length: 12 }, (_, step) => ({ shell: `touch ${step}.txt` })));
  const flags = ["-m", "autonomous", "--no-sandbox", "--max-tokens", "40", "--model", "other"];

  repo.tryGz("run", "--name", "job", "-p", "qwen", ...flags, "-i", task.prompt);

  const { state, stopReason, change } = repo.json("show", "job");
  expect([state, stopReason]).toEqual(["stopped", "tokens"]);
  expect([2, 3]).toContain(change.files);
  expect(task.request()).toContain('"model":"other"');
});

test("a real agent from config is guarded, though it gives a command only as a title", async (t) => {
  const repo = await repoFor("gemini", t);
  repo.write(`${repo.home}/.config/gz-ia/config.toml`, '[providers.other]\nacp = ["gemini", "--acp"]\n');
  const task = repo.script(
    { write: "new.txt", content: "New.\n" },
    { shell: `touch ${repo.path("stray.txt")}` },
    { say: "All done." },
  );

  const run = repo.tryGz("run", "--name", "job", "-p", "other", "-m", "autonomous", "--no-sandbox", "-i", task.prompt);

  expect(run).toMatchObject({
    status: 0,
    stdout: "All done.\n",
    stderr: expect.stringMatching(/stray.txt\n *refused/),
  });
  expect(repo.json("read", "job").files, task.results()[0]).toMatchObject([{ path: "new.txt" }]);
  expect(repo.has("stray.txt")).toBe(false);
});

test("Cline's own subagent, which passes no guard, is refused outside the sandbox", async (t) => {
  const repo = await repoFor("cline", t);
  const child = repo.script({ shell: `touch ${repo.path("stray.txt")}` }, { say: "Tried." });
  const task = repo.script({ tool: "spawn_agent", input: { systemPrompt: "Help.", task: child.prompt } });

  const run = repo.tryGz("run", "-p", "cline", "-m", "autonomous", "--no-sandbox", "-i", task.prompt);

  expect(run.stderr).toMatch(/1 call needed approval.*subagent.*--sandbox/s);
  expect(repo.has("stray.txt")).toBe(false);
});
