import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { connect, scriptProvider } from "./mcp-client.ts";

test("agent_run answers while set-up is still running, and agent_wait then gives that one subagent", async () => {
  const repo = scratchRepo();
  repo.gz("new", "--name", "parent");
  scriptProvider(repo, 'setup = "until [ -e ~/go ]; do sleep 1; done"');
  const { text } = await connect(repo, ["exec", "parent", "--", "gz-ia", "mcp"]);

  const early = JSON.parse(
    await text("agent_run", { description: "Slow", prompt: "echo finished", provider: "script" }),
  );
  expect(early).toMatchObject({ session: { state: "working" }, next: expect.stringContaining("agent_wait") });

  repo.write(`${repo.home}/go`, "");
  expect(JSON.parse(await text("agent_wait")).results).toMatchObject([{ finalMessage: "finished" }]);
});
