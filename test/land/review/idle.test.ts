import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";

const CHANGES = {
  // The same size, and the same mtime.
  edit: "touch -r a.txt ../stamp; echo two > a.txt; touch -r ../stamp a.txt",
  add: "echo new > empty/new",
  remove: "rm b.txt",
  commit: "git commit -q --allow-empty -m nothing",
};

test("list runs no git in an idle worktree, and still sees each kind of change", async () => {
  const repo = scratchRepo();
  const worktrees = Object.keys(CHANGES).map((name) => repo.at(repo.json("new", "--name", name).path));
  for (const worktree of worktrees) worktree.sh("mkdir empty");
  repo.gz("list");
  // Time stamps are trusted once they are two seconds old.
  await sleep(2100);
  repo.gz("list");
  const trace = repo.path("../trace");

  repo.run(["gz-ia", "list"], { env: { GIT_TRACE: trace } });
  expect(repo.read(trace)).toContain("rev-parse");
  expect(repo.read(trace)).not.toContain("status");

  for (const [index, script] of Object.values(CHANGES).entries()) worktrees[index].sh(script);
  const sizes = repo.json("list").sessions.map(({ change }) => change.files + change.commits);
  expect(sizes).toEqual([1, 1, 1, 1]);

  repo.sh("echo three > a.txt; git commit -qam moved");
  const after = repo.json("list").sessions.map(({ change }) => [change.behind, change.conflicts]);
  expect(after).toEqual([
    [1, ["a.txt"]],
    [1, []],
    [1, []],
    [1, []],
  ]);
});
