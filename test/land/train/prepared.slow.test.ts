import { expect, test } from "vitest";
import { after, contents } from "../integrate/support.ts";

const NIGHT = `run one 'echo 1 > one; git add one; git commit -m one' --check true
  run two 'echo 2 > two; git add two; git commit -m two' --check true
  gz-ia train`;

/** Lands the train after `meanwhile`, and gives the git commands that made or merged anything. */
function land(meanwhile: string) {
  const repo = after(`${NIGHT}\n${meanwhile}`);
  const trace = repo.path("../trace");
  const { status, stderr } = repo.run(["gz-ia", "get", "--passing"], { env: { GIT_TRACE: trace } });
  expect(status, stderr).toBe(0);
  repo.git("fsck", "--connectivity-only");
  return { repo, writes: repo.read(trace).match(/git (merge-tree|commit-tree)/g) ?? [] };
}

test("with nothing changed since the train, landing makes no commit and can be undone", () => {
  const { repo, writes } = land("gz-ia read one");
  expect([writes, contents(repo)]).toEqual([[], "one:1 two:2"]);
  repo.gz("undo");
  expect(contents(repo)).toBe("");
});

test("commits that git has since collected are made again", () => {
  const { repo, writes } = land("git prune");
  expect(writes).not.toEqual([]);
  expect(contents(repo)).toBe("one:1 two:2");
});

test("a name that was set after the train is the one that lands", () => {
  const { repo } = land("git config user.name Later");
  expect(repo.git("log", "--merges", "--format=%cn")).toBe("Later\nLater");
});

test("a session that was edited after the train lands as it is now", () => {
  const { repo } = land(`echo more >> "$(gz-ia path two)/two"`);
  expect(contents(repo)).toBe("one:1 two:2 two:more");
});

test("the train runs no hook of the developer's for a repair, and the landing does", () => {
  const repo = after(`echo '# Changes' > CHANGELOG.md; git add .; git commit -qm changes
    for n in 1 2; do run s$n "echo '- $n' >> CHANGELOG.md; git commit -am $n" --check true; done`);
  repo.write(".git/hooks/commit-msg", '#!/bin/sh\necho "Hooked: yes" >> "$1"; touch ~/hooked');
  repo.sh("chmod +x .git/hooks/commit-msg; echo mine > .git/COMMIT_EDITMSG");

  expect(repo.json("train").sessions).toMatchObject([{}, { status: "repaired" }]);
  expect([repo.has("../home/hooked"), repo.read(".git/COMMIT_EDITMSG")]).toEqual([false, "mine\n"]);
  repo.gz("get", "--passing");
  expect(repo.git("log", "-1", "--format=%B")).toMatch(/^Combine s2.*Hooked: yes/s);
});
