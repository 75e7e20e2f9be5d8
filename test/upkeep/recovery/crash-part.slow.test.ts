import { describe, expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { killAtEveryStep } from "./crash.ts";

function dirtyRepo() {
  const repo = scratchRepo();
  const { path } = repo.session("job", "echo 1 > one; echo 2 > two; git add .; git commit -qm both");
  repo.sh("echo staged >> a.txt; git add a.txt; echo unstaged >> a.txt");
  const state = () =>
    repo.sh('git branch --list topic; git log --format=%s; git status --porcelain; git diff; ls . "$1"', path);
  return { repo, state, before: state() };
}

describe("killed at any step", { timeout: 900_000 }, () => {
  test.for([
    [["get", "job", "--allow-dirty", "--", "one"]],
    [["get", "job", "--into", "topic"]],
    [["drop", "job", "--", "one"]],
  ])("%j is whole and can be undone, or is absent", async ([args]) => {
    const { repo, state, before } = dirtyRepo();

    const outcomes = await killAtEveryStep(repo, args, (when) => {
      const landed = state() !== before;
      if (landed) repo.gz("undo", repo.json("history").operations[0].id);
      expect(state(), when).toBe(before);
      return landed;
    });

    expect(outcomes).toEqual(new Set([false, true]));
  });
});
