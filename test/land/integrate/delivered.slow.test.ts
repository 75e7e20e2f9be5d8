import { expect, test } from "vitest";
import { after, contents } from "./support.ts";

test.for([
  ["a merge", "gz-ia get s; git revert --no-edit -m 1 HEAD"],
  ["a squash", "gz-ia get s --squash; git revert --no-edit HEAD"],
  ["a squash that the session has merged back", "gz-ia get s --squash; gz-ia sync s; git revert --no-edit HEAD"],
])("work is offered again once %s is reverted, whatever else has happened to the file", ([, script]) => {
  const repo = after(`run s 'echo a > a; sed -i 2s/$/!/ f'; ${script}; sed -i 7s/$/?/ f; commit later`);
  expect(repo.json("show", "s")).toMatchObject({ state: "done", change: { files: 2, merge: "clean" } });

  repo.gz("get", "s");

  expect([contents(repo), repo.sh("xargs < f")]).toEqual(["a:a", "1 2! 3 4 5 6 7? 8"]);
  expect(repo.json("show", "s").state).toBe("integrated");
});

test.for([
  ["lines dropped from it", "sed -i 8s/!// f; git commit -a --amend --no-edit"],
  ["a file of it renamed", "git mv a b; git mv f g; git commit --amend -m mine"],
])("a squash is not offered again with %s", ([, script]) => {
  const repo = after(`run s 'seq 20 > a; sed -i "1s/$/!/; 8s/$/!/" f'; gz-ia get s --squash; ${script}`);

  expect(repo.json("read", "s")).toMatchObject({ files: [], warnings: [] });
});

test("where only the record says that work was delivered, it says so, and nothing removes the session", () => {
  const repo = after("run s 'sed -i 2s/$/!/ f'; gz-ia get s --squash; sed -i 2s/!/?/ f; git commit -a --amend -m mine");
  const review = repo.json("read", "s");
  expect(review).toMatchObject({ files: [], warnings: [expect.stringMatching(/changes to f .* get s --again$/)] });
  expect(repo.json("prune").actions).toEqual([]);
  expect(repo.json("get", "s", "--delete").results).toMatchObject([{ outcome: "nothing-new", deleted: false }]);
  expect(repo.json("get", "s", "--again").error).toMatchObject({ code: "conflict", files: ["f"] });

  repo.sh("gz-ia exec s -- sed -i 6s/$/!/ f");
  expect(repo.json("get", "s", "--squash", "--delete").results).toMatchObject([
    { outcome: "integrated", unconfirmed: ["f"], deleted: false },
  ]);
  expect(repo.sh("xargs < f")).toBe("1 2? 3 4 5 6! 7 8");
});

test("an attempt that was reset away for another is not taken for integrated", () => {
  const repo = after(`run s 'sed -i 2s/$/s/ f'; run t 'sed -i 2s/$/t/ f'
    gz-ia get s --squash; git reset --hard HEAD~; gz-ia get t`);

  expect(repo.json("show", "s")).toMatchObject({ state: "done", change: { conflicts: ["f"] } });
});

test.for(["", "--squash"])("--again brings lines that were dropped after get %s", (flag) => {
  const repo = after(`run s 'sed -i "1s/$/!/; 8s/$/!/" f'; gz-ia get s ${flag}; sed -i 8s/!// f; commit dropped`);
  expect(repo.json("read", "s", "--again").files).toMatchObject([{ path: "f", additions: 2 }]);

  repo.gz("get", "s", "--again");

  expect(repo.sh("xargs < f")).toBe("1! 2 3 4 5 6 7 8!");
});

test("a merged commit that the agent took back is taken out, and again if that get is reset away", () => {
  const repo = after(`run s 'echo 1 > a; git add a; git commit -m 1; echo 2 > a; git commit -am 2'; gz-ia get s
    inside s 'git reset --hard HEAD~'; gz-ia get s; grep 1 a; git reset --hard HEAD~; echo z > z; commit z; gz-ia get s`);

  expect(contents(repo)).toBe("a:1 z:z");
});

test("the reflog is neither written to nor needed", () => {
  const repo =
    after(`run s 'echo a > a'; echo stray > stray; commit stray; inside s 'git merge main'; git reset --hard HEAD~
    git reflog > ../before; gz-ia get s --only-session --no-commit; git reflog | cmp - ../before; echo mine >> a; commit mine`);
  const review = repo.json("read", "s");

  repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now");

  expect(repo.json("read", "s")).toEqual(review);
  expect(review.files).toEqual([]);
});

test.for([
  ["a merge onto another branch", "git branch other; gz-ia get s; git switch other"],
  ["a squash onto another branch", "git branch other; gz-ia get s --squash; git switch other"],
  ["a merge that was reset away", "gz-ia get s; git reset --hard HEAD~"],
])("after %s, the developer's change to the same lines is a conflict", ([, script]) => {
  const repo = after(`run s 'sed -i 2s/$/!/ f; echo a > a'; ${script}; sed -i 2s/$/?/ f; commit mine`);

  expect(repo.json("get", "s").error).toMatchObject({ code: "conflict", files: ["f"] });
});

test("the developer's edit of a merge that they have rebased is no conflict", () => {
  const repo = after(`git branch up; run s 'sed -i 2s/$/!/ f'; gz-ia get s; git switch up; echo u > u; commit u
    git rebase up main; sed -i 2s/!/?/ f; commit mine`);

  expect(repo.json("read", "s").files).toEqual([]);
});

test.for([
  ["deleted a file and wrote it anew", "rm f", "echo new > f", "--squash", ":"],
  ["took a line back and changed the next", "sed -i 2s/$/!/ f", 'sed -i "2s/!//; 3s/$/!/" f', "--squash", ":"],
  [
    "changed a line twice, on a branch that was then squashed",
    "sed -i 2s/$/!/ f",
    "sed -i 2s/!/?/ f",
    "--into topic",
    "git merge --squash topic; commit theirs",
  ],
])("a session that %s can take that back", ([, first, second, flags, then]) => {
  const repo = after(`run s '${first}'; gz-ia get s ${flags}; inside s '${second}'; gz-ia get s ${flags}; ${then}`);
  expect(repo.json("read", "s").files).toEqual([]);

  repo.sh("gz-ia exec s -- sh -c 'seq 8 > f'; gz-ia get s");

  expect(repo.sh("xargs < f")).toBe("1 2 3 4 5 6 7 8");
});

test("a session's own commits are not taken for the developer's once a get and a sync are undone", () => {
  const repo = after("run s 'echo a > a; git add a; git commit -m a'; gz-ia get s; gz-ia sync s");
  for (const { id } of repo.json("history").operations) repo.gz("undo", id);

  expect(repo.json("get", "s").results).toMatchObject([{ outcome: "integrated" }]);
});
