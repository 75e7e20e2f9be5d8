import { expect, test } from "vitest";
import { after, contents } from "./support.ts";

/** `b` deletes one of the files that `a` added, edits another, and adds its own. */
const STACK = `git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q origin
  run a 'echo x > x; git add x; git commit -qm "Add x"; echo a > y; echo z > z'
  run b 'rm x; echo b > y; echo b > b; git add -A; git commit -qm "Work of b"' --after a
  on_forge() {
    git clone -q ../remote ../forge; (cd ../forge; echo o > o; commit other; eval "$1"; git push -q origin main :a)
    git pull -q origin main
  }`;
const SQUASH = "git merge -q --squash origin/a; commit squashed";

test.for([
  ["squashed", "gz-ia get a --squash", "z:z"],
  ["amended, and then merged", "inside a 'git rm -q z; git commit -q --amend -m Amended'; gz-ia get a", ""],
  ["merged, undone and squashed", "gz-ia get a; gz-ia undo; gz-ia get a --squash", "z:z"],
  ["squashed by hand", 'git merge --squash "$(git -C "$(gz-ia path a)" rev-parse HEAD)"; commit mine', "z:z"],
  ["squashed on a forge", `gz-ia publish a; on_forge '${SQUASH}'; git rm -q o; commit less`, "z:z"],
  ["squashed, and then cut down", "gz-ia get a --squash; git rm -q z; commit less", ""],
])("a child's work is its own, before and after a sync, when its parent was %s", ([, landParent, z]) => {
  const repo = after(`${STACK}\n${landParent}`);
  const diff = () => repo.json("read", "b").files.map(({ status, path }) => `${status} ${path}`);
  expect(diff()).toEqual(["added b", "deleted x", "modified y"]);

  repo.gz("sync", "b");
  expect(diff()).toEqual(["added b", "deleted x", "modified y"]);

  repo.gz("get", "b");
  expect(contents(repo)).toBe(`b:b y:b ${z}`.trim());
  expect(repo.json("show", "b").state).toBe("integrated");
});

test("a child is published on its parent's branch, and moves to the base once that is squashed there", () => {
  const repo = after(`${STACK}\ngz-ia publish a; gz-ia publish b --base a`);
  const remote = repo.at("../remote");
  expect(remote.git("log", "--format=%s", "a..b")).toBe("Work of b");
  expect(remote.git("rev-parse", "b^")).toBe(remote.git("rev-parse", "a"));

  repo.sh(`git clone -q ../remote ../forge; cd ../forge; git merge -q --squash origin/a; echo o > o; git add o
    git commit -qm squashed; git push -q origin main :a`);
  repo.gz("publish", "b");

  expect(remote.git("diff", "--name-status", "main...b")).toBe("A\tb\nD\tx\nM\ty");
  expect(repo.json("publish", "b").outcome).toBe("up-to-date");
});

test("a parent whose work landed with its child's brings nothing back", () => {
  const repo = after(`${STACK}\ngz-ia get b --with-ancestors --squash`);

  expect(repo.json("get", "a").results).toMatchObject([{ outcome: "nothing-new" }]);
  expect(contents(repo)).toBe("b:b y:b z:z");
});

test("a sync of a grandchild keeps the work of its parent, which has not landed, and measures from that", () => {
  const repo = after(`${STACK}\nrun c 'echo c > c' --after b; gz-ia get a --squash; gz-ia sync c`);

  expect(repo.sh('ls "$(gz-ia path c)" | xargs')).toBe("b c f y z");
  expect(repo.json("read", "c").files).toMatchObject([{ path: "c" }]);
  expect(repo.json("get", "c").error.message).toMatch(/builds on 1 commit.*Work of b/s);
});
