import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { connect, scriptProvider } from "./mcp-client.ts";

test("every reply fits the strictest client, and its cursors lead to all the rest", async () => {
  const repo = scratchRepo();
  scriptProvider(repo);
  const { text } = await connect(repo, ["mcp"]);
  const ask = async (name, input) => {
    const reply = await text(name, input);
    expect(Buffer.byteLength(reply)).toBeLessThan(21_000);
    expect(reply.split("\n").length).toBeLessThan(2000);
    return reply;
  };
  const follow = async (name, input) => {
    const pages = [JSON.parse(await ask(name, input))];
    while (pages.at(-1).cursor) pages.push(JSON.parse(await ask(name, { ...input, cursor: pages.at(-1).cursor })));
    return pages;
  };
  const prompt = "for n in $(seq 300); do yes 語 | head -20 > a-long-name-$n; done";
  const { session, files, moreFiles } = JSON.parse(
    await ask("agent_run", { description: "Many", prompt, provider: "script" }),
  );
  expect(files.length + moreFiles).toBe(300);
  await ask("worktree_read", { session_id: session.id });

  const recordFile = (id) => `.harness/sessions/${id}.json`;
  const finalMessage = '語 "quoted"\n'.repeat(6000);
  const record = { ...JSON.parse(repo.read(recordFile(session.id))), finalMessage };
  repo.write(recordFile(session.id), JSON.stringify(record));
  const parts = await follow("agent_wait", { session_id: session.id });
  expect(parts.map((part) => part.finalMessage).join("")).toBe(finalMessage);
  expect(JSON.parse(await ask("agent_wait")).results[0].cursor).toBe(parts[0].cursor);

  for (let n = 0; n < 150; n++) {
    const id = `abcde${100 + n}`;
    repo.write(recordFile(id), JSON.stringify({ ...record, id, isWorktree: false, finalMessage: null }));
  }
  const listed = (await follow("session_list")).flatMap(({ sessions }) => sessions.map(({ id }) => id));
  expect(listed).toHaveLength(151);
  expect(listed).toEqual(repo.json("list").sessions.map(({ id }) => id));
});
