import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repoWithClients } from "../../clients/offline.ts";
import { PROJECT } from "../../support/scratch.ts";

test("the README's examples work", async (t) => {
  const repo = await repoWithClients(t, { files: { "package.json": '{"scripts": {"test": "true"}}' } });
  repo.unnamedScript({ write: "by-the-agent.txt", content: "done\n" });
  // The install and demo commands, which are not about a project of the user's, are in package.slow.test.ts.
  const readme = readFileSync(join(PROJECT, "README.md"), "utf8");
  const commands = readme.match(/^gz-ia [a-z]+ .*#.*/gm);
  expect(commands).toHaveLength(6);
  repo.commit({ "TODO.md": "- Write the file\n" });

  // The page serves until it is stopped, and has tests of its own. Here the night passes in its place.
  const hasLanded = commands.map((command) => {
    repo.sh(command.startsWith("gz-ia web") ? "gz-ia wait --all" : command);
    return repo.has("by-the-agent.txt");
  });

  expect(hasLanded).toEqual([false, false, false, false, true, false]);
  expect(repo.json("list").sessions).toMatchObject([{ sandboxed: true, check: { command: "npm test" } }]);
  repo.gz("redo");
  expect(repo.sh("git status --porcelain; cat by-the-agent.txt")).toBe("?? .gz-ia/\ndone");
});
