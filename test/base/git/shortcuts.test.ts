// What gz-ia reads from git's files, or remembers, must be what git would say.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { isAncestor } from "../../../src/base/git/commits.ts";
import { flaggedEntries, isPlainIndex } from "../../../src/base/git/index-file.ts";
import { listRefsFrom, listStash, readHead } from "../../../src/base/git/refs.ts";
import { findRepository, type Repository } from "../../../src/base/git/repository.ts";
import { scratchRepo } from "../../support/scratch.ts";

async function open() {
  const repo = scratchRepo();
  const at = (await findRepository(repo.path("."), { PATH: process.env.PATH, HOME: repo.path("..") })) as Repository;
  return { repo, at };
}

test("HEAD, refs and the stash are read as git reads them, packed or not", async () => {
  const { repo, at } = await open();
  const steps = [
    "git branch work; git branch work-2/deep; git branch other",
    "git commit -q --allow-empty -m next; touch .git/refs/heads/work.lock",
    "rm .git/refs/heads/work.lock; echo edit > a.txt; git stash -q",
    "git pack-refs --all",
    "git branch -f work; git stash drop -q; git switch -q --detach other",
    "git switch -qc 'odd+name'; git branch -qD work work-2/deep",
  ];
  for (const step of steps) {
    repo.sh(step);
    const lines = (script: string): string[] => repo.sh(script).split("\n").filter(Boolean);
    const [commit, tree, ref] = lines("git rev-parse HEAD HEAD^{tree} --symbolic-full-name HEAD");
    expect(await readHead(at), step).toEqual({ commit, tree, ref: ref === "HEAD" ? null : ref });
    const refs = lines("git for-each-ref --format='%(refname) %(objectname)'").filter((line) => line.includes("/work"));
    expect(
      [...(await listRefsFrom(at, "refs/heads/work"))].map((pair) => pair.join(" ")),
      step,
    ).toEqual(refs);
    expect(await listStash(at), step).toHaveLength(lines("git stash list").length);
  }
});

test("an answer is remembered only for full ids", async () => {
  const { repo, at } = await open();
  repo.sh("git branch side; git commit -q --allow-empty -m next");
  expect(await isAncestor(at, "HEAD", "side")).toBe(false);
  repo.sh("git branch -f side");
  expect(await isAncestor(at, "HEAD", "side")).toBe(true);
});

test.each([
  ["git update-index --assume-unchanged b.txt", { assumeUnchanged: ["b.txt"], skipWorktree: [] }],
  ["git update-index --skip-worktree b.txt", { assumeUnchanged: [], skipWorktree: ["b.txt"] }],
  ["git update-index --assume-unchanged b.txt --index-version 4", { assumeUnchanged: ["b.txt"], skipWorktree: [] }],
  [
    "git update-index --assume-unchanged b.txt; git update-index --split-index",
    { assumeUnchanged: ["b.txt"], skipWorktree: [] },
  ],
])("a flag is found after %s", async (script, flagged) => {
  const { repo, at } = await open();
  const index = readFileSync(repo.path(".git/index"));
  expect([index, index.subarray(0, -1), index.subarray(0, 40)].map(isPlainIndex)).toEqual([true, false, false]);
  repo.sh(script);
  expect(await flaggedEntries(at)).toEqual(flagged);
});
