import { expect, test } from "vitest";
import { eventually, scratchRepo } from "../../support/scratch.ts";
import { connect, scriptProvider } from "./mcp-client.ts";

test("worktree_read gives the read document in pages, and notices a change between two", async () => {
  const repo = scratchRepo();
  const session = repo.session("job", "seq 12000 > long.txt; echo é > a.txt");
  const { text, result } = await connect(repo, ["mcp"]);

  const pages = [];
  const cursors = [undefined];
  for (const cursor of cursors) {
    const [page, next] = (await text("worktree_read", { session_id: "job", cursor })).split(/\n\[More.*"(.*)"\.\]$/);
    pages.push(page);
    if (next) cursors.push(next);
  }

  expect(pages.length).toBeGreaterThan(2);
  expect(pages.join("")).toBe(repo.tryGz("read", "job").stdout);
  expect(await text("worktree_read", { session_id: "job", stat_only: true })).toBe(
    repo.tryGz("read", "job", "--stat").stdout,
  );
  expect(await text("worktree_read", { session_id: "job", paths: ["a.txt"] })).not.toContain("b/long.txt");
  repo.at(session.path).write("a.txt", "changed\n");
  expect(await result("worktree_read", { session_id: "job", cursor: cursors[1] })).toMatchObject({ isError: true });
});

test("it lists sessions, explains bad calls, and has no tool that integrates", async () => {
  const repo = scratchRepo();
  const { id } = repo.session("job", "echo x > x.txt");
  const { client, text } = await connect(repo, ["mcp"]);

  expect(JSON.parse(await text("session_list")).sessions).toMatchObject([{ id, name: "job", change: { files: 1 } }]);
  expect(await text("worktree_read", { session_id: "nope" })).toContain('no session "nope"');
  expect(await text("session_log", { action: "x" })).toContain("not started in a session");
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual([
    "worktree_read",
    "session_list",
    "session_log",
    "agent_run",
    "agent_wait",
    "comment_list",
    "comment_add",
    "comment_reply",
    "ask_developer",
  ]);
});

test("in a session it logs to that session, and starts children that can be waited for", async () => {
  const repo = scratchRepo();
  const command = ["sh", "-c", 'echo "$1" > task.txt; echo finished', "sh", "{prompt}"];
  repo.write(`${repo.home}/.config/gz-ia/config.toml`, `[providers.script]\ncommand = ${JSON.stringify(command)}`);
  const { id } = repo.json("new");
  const { text } = await connect(repo, ["exec", id, "--", "gz-ia", "mcp"]);

  await text("session_log", { action: "half way" });
  for (const prompt of ["one", "two"])
    await text("agent_run", { description: prompt, prompt, provider: "script", background: true });
  const { results } = JSON.parse(await text("agent_wait"));

  expect(repo.events(id)).toContainEqual(expect.objectContaining({ type: "note", action: "half way" }));
  expect(results).toMatchObject(Array(2).fill({ finalMessage: "finished", files: [{ path: "task.txt" }] }));
  expect(results.map(({ session }) => repo.git("show", `${session.branch}:task.txt`))).toEqual(["one", "two"]);
});

test.for([[["mcp"]], [["exec", "parent", "--", "gz-ia", "mcp"]]])(
  "%j ends with its input, also during a wait",
  async ([args]) => {
    const repo = scratchRepo();
    repo.json("new", "--name", "parent");
    repo.json("run", "-b", "--name", "slow", "--", "sleep", "40");
    const { child, output, done } = repo.startGz(args);
    const send = (id, method, params) =>
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);

    send(1, "initialize", {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "test", version: "1" },
    });
    send(2, "tools/call", { name: "agent_wait", arguments: { session_id: "slow" } });
    send(3, "tools/call", { name: "session_list" });
    await eventually(() => output.stdout.includes('"id":3'));
    child.stdin.end();

    expect(await done).toMatchObject({ status: 0 });
    expect(repo.json("show", "slow").state).toBe("working");
  },
);

test("a page of a diff is the same after a comment, and is refused once the diff starts elsewhere", async () => {
  const repo = scratchRepo();
  repo.session("job", "seq 3000 > long.txt; echo uno > a.txt");
  const { text, result } = await connect(repo, ["mcp"]);
  const [, cursor] = (await text("worktree_read", { session_id: "job" })).match(/cursor "(.*)"\.\]$/);
  const second = await text("worktree_read", { session_id: "job", cursor });

  await text("comment_add", { session_id: "job", path: "a.txt", text: "Why?" });
  expect(await text("worktree_read", { session_id: "job", cursor })).toBe(second);
  repo.gz("get", "job", "--", "a.txt");
  expect(await result("worktree_read", { session_id: "job", cursor })).toMatchObject({ isError: true });
});

test("agent_wait passes over a subagent that the developer has deleted", async () => {
  const repo = scratchRepo();
  scriptProvider(repo);
  const { text } = await connect(repo, ["mcp"]);
  const start = async () =>
    JSON.parse(await text("agent_run", { description: "One", prompt: "touch new", provider: "script" })).session.id;
  const [gone, kept] = [await start(), await start()];
  repo.gz("delete", gone);

  expect(JSON.parse(await text("agent_wait")).results).toMatchObject([{ session: { id: kept } }]);
});
