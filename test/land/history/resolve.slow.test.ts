import { expect, test } from "vitest";
import { repoWithClients } from "../../clients/offline.ts";
import { eventually } from "../../support/scratch.ts";
import { stateOf } from "../../upkeep/recovery/work.ts";
import { undoNewest } from "./support.ts";

test("Ctrl-C while the agent resolves a sync is an interruption, and the sync can be undone", async (t) => {
  const repo = await repoWithClients(t);
  const model = repo.script({ shell: "echo theirs > a.txt" }, { say: "Edited." });
  const { path } = repo.json(
    "run",
    "--name",
    "job",
    "-p",
    "claude",
    "-m",
    "autonomous",
    "--no-sandbox",
    "-i",
    model.prompt,
  );
  repo.commit({ "a.txt": "ours\n" });
  const before = stateOf(repo, path);
  model.rewrite({}, { shell: `touch ${repo.home}/begun; sleep 100` }, { say: "Resolved." });
  const { child, done } = repo.startGz(["sync", "job", "--resolve", "--json"], { detached: true });
  await eventually(() => repo.has(`${repo.home}/begun`), 90_000);

  process.kill(-child.pid, "SIGINT");

  const { status, signal, stdout } = await done;
  expect(JSON.parse(stdout).error.code).toBe("interrupted");
  expect(signal ?? status).toBeOneOf(["SIGINT", 130]);
  undoNewest(repo);
  expect(stateOf(repo, path)).toBe(before);
});
