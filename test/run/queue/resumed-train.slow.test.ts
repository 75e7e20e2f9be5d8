import { expect, test } from "vitest";
import { eventually } from "../../support/scratch.ts";
import { repoWithShellAgent, until } from "./support.ts";

test.for([
  [[], "ready"],
  [["--no-train"], undefined],
])("a list with %j has no train when it is stopped, and its own choice once resumed", async ([flags, status]) => {
  const repo = repoWithShellAgent();
  repo.write("../todo.md", `## a\ntouch a\n## b\ntouch b ~/begun; ${until("go")}\n`);
  repo.gz("run", "--tasks", "../todo.md", "--jobs", "1", "--no-baseline", "--check", "true", ...flags);
  await eventually(() => repo.has("../home/begun"), 90_000);

  repo.sh("gz-ia kill --all; gz-ia wait --all");
  expect(repo.json("show", "a").train).toBeUndefined();

  repo.open("go");
  repo.sh("gz-ia resume --all; gz-ia wait --all");
  expect(repo.json("show", "b").train?.status).toBe(status);
});
