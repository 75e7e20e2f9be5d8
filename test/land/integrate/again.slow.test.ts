import { expect, test } from "vitest";
import { after, contents } from "./support.ts";

test.for([
  [
    "a sync that was rewound",
    "run s 'echo a > a'; echo dev > dev; commit dev; gz-ia sync s; gz-ia get s --squash; gz-ia rewind s 1; inside s 'echo b > b'",
    "a:a b:b dev:dev",
  ],
  [
    "a squash that the developer touched up",
    "run s 'echo a > a'; gz-ia get s --squash --no-commit; echo mine >> a; commit mine; inside s 'echo b > b'",
    "a:a a:mine b:b",
  ],
  [
    "an amended squash with a message of its own",
    "run s 'echo a > a'; gz-ia get s --squash --message mine; echo mine >> a; git commit -a --amend --no-edit; inside s 'echo b > b'",
    "a:a a:mine b:b",
  ],
  [
    "a squash of which the developer kept a part",
    "run s 'echo a > a; echo b > b'; gz-ia get s --squash --no-commit; git rm -f b; git commit --no-edit",
    "a:a b:b",
  ],
  [
    "a squash that was dropped, though its message was used",
    "run s 'echo a > a'; gz-ia get s --squash --no-commit; git restore -SW .; echo z > z; git add z; git commit --no-edit",
    "a:a z:z",
  ],
  [
    "the agent amending its merged commit",
    "run s 'echo a > a; git add a; git commit -m a'; gz-ia get s; inside s 'echo a2 > a; git commit -a --amend -m a'",
    "a:a2",
  ],
  [
    "a merged turn that was rewound",
    "run s 'echo a > a'; inside s 'echo bad > bad'; gz-ia get s; gz-ia rewind s 1",
    "a:a",
  ],
  [
    "a squash, an edit by the developer, and a sync",
    "run s 'echo a > a'; gz-ia get s --squash; echo dev > a; commit dev; gz-ia sync s; inside s 'echo more >> a'",
    "a:dev a:more",
  ],
  [
    "--with-changes, once the developer has committed them",
    "echo v1 > n; echo x > debug; run s 'echo v2 >> n; rm debug' --with-changes; commit wip",
    "n:v1 n:v2",
  ],
  [
    "--with-changes, once the developer has committed them and taken them out again",
    "echo wip > wip; run s 'echo n > n' --with-changes; commit wip; rm wip; commit gone",
    "n:n",
  ],
  [
    "a squash whose conflict was resolved under the developer's own message",
    "echo 0 > a; commit a; run s 'echo theirs > a'; echo ours > a; commit ours; gz-ia get s --squash --leave-conflicts || echo both > a; commit mine; inside s 'echo b > b'",
    "a:both b:b",
  ],
  [
    "a squash that was touched up, and then rebased",
    "git branch up; run s 'echo a > a'; gz-ia get s --squash --no-commit; echo mine >> a; commit mine; git switch up; echo u > u; commit u; git rebase up main; inside s 'echo b > b'",
    "a:a a:mine b:b u:u",
  ],
  [
    "the first of two squashes was dropped",
    "run s 'echo a > a'; gz-ia get s --squash; inside s 'echo b > b'; gz-ia get s --squash; git rebase --onto HEAD~2 HEAD~",
    "a:a b:b",
  ],
  [
    "a get onto a second branch",
    "git branch side; run s 'echo a > a; echo b > b'; gz-ia get s --squash; inside s 'rm b'; git switch side; gz-ia get s --squash; git switch main",
    "a:a",
  ],
  [
    "a rebase onto other changes to the same file",
    "seq 5 > a; commit a; git branch up; run s 'sed -i s/1/one/ a; echo b > b'; gz-ia get s; git switch up; sed -i s/5/up/ a; commit up; git rebase up main; inside s 'seq 5 > a'",
    "a:1 a:2 a:3 a:4 a:up b:b",
  ],
  [
    "an amended squash was collected as garbage",
    "run s 'echo a > a'; gz-ia get s --squash; git commit --amend -m mine; git reflog expire --expire=now --all; git gc --prune=now; inside s 'echo b > b'",
    "a:a b:b",
  ],
  [
    "a new file in a provisioned folder that is no longer ignored",
    "echo gen/ | tee .worktreeinclude >> .git/info/exclude; mkdir gen; echo old > gen/old; echo .worktreeinclude >> .git/info/exclude; run s 'echo !gen/ > .gitignore; echo new > gen/new'; rm -r gen",
    ".gitignore:!gen/ gen/new:new",
  ],
])("only the new work arrives after %s", ([, script, expected]) => {
  const repo = after(script);
  expect(repo.json("show", "s")).toMatchObject({ state: "done", change: { merge: "clean" } });

  repo.gz("get", "s");

  expect(contents(repo)).toBe(expected);
  expect(repo.json("show", "s").state).toBe("integrated");
});

test("a session that was only tried is not taken for integrated when a similar one lands", () => {
  const repo = after(
    "run s 'seq 9 > a'; run t 'seq 10 > a'; gz-ia get s --no-commit; git merge --abort; gz-ia get t --squash",
  );

  expect(repo.json("show", "s").change.merge).toBe("conflicts");
});

test.for([
  ["another session", "gz-ia get s --no-commit; git merge --abort; gz-ia get t"],
  ["another session's squash", "gz-ia get s --squash --no-commit; git restore -SW .; gz-ia get t --squash --message t"],
  ["the developer", "gz-ia get s --squash --no-commit; git reset --hard; sed -i '1,2s/$/!/' f; commit mine"],
  ["the developer, after a reset", "gz-ia get s --squash; git reset --hard HEAD~; sed -i '1,2s/$/!/' f; commit mine"],
])("a get that was given up still offers its work when %s makes most of the same change", ([, script]) => {
  const repo = after(`run s "sed -i '1,2s/$/!/; 8s/$/!/' f"; run t "sed -i '1,2s/$/!/' f"; ${script}`);

  repo.gz("get", "s");

  expect(repo.read("f")).toBe("1!\n2!\n3\n4\n5\n6\n7\n8!\n");
});

test.for([
  ["undone", "gz-ia get s; gz-ia sync s; gz-ia undo"],
  ["undone with a batch", "run t 'echo stray > stray'; gz-ia get s t --squash; gz-ia sync s; gz-ia undo"],
  ["reset away", "gz-ia get s --squash; gz-ia sync s; git reset --hard HEAD~"],
])("--only-session keeps a session's own work, which it merged back in before the get was %s", ([, script]) => {
  const repo = after(`run s 'echo a > a'; ${script}; inside s 'echo b > b'`);

  repo.gz("get", "s", "--only-session");
  expect(contents(repo)).toBe("a:a b:b");

  repo.sh("gz-ia exec s -- sh -c 'echo again > a'; gz-ia get s");
  expect(contents(repo)).toBe("a:again b:b");
});

test("a conflict with an amended commit stays resolved", () => {
  const repo = after(`echo old > a; commit a; run s 'echo theirs > a'; echo amended > a; git commit -a --amend -m a
    gz-ia sync s || inside s 'echo both > a; git add a'`);

  expect(repo.json("read", "s").diff).toContain("-amended\n+both");
  repo.gz("get", "s", "--only-session");

  expect(contents(repo)).toBe("a:both");
});

test("conflict markers that the agent committed are warned of", () => {
  const repo = after(`run s 'echo theirs > f; git commit -am theirs'; echo ours > f; commit ours
    inside s 'git merge main || git commit -am merged'`);

  expect(repo.json("read", "s").warnings).toEqual(["Adds conflict markers to f."]);
});

test.for(["gz-ia sync s", "inside s 'git commit -am a; git rebase main'"])(
  "a submodule's checkout that %s left behind does not take the developer's bump back",
  (catchUp) => {
    const repo = after(`git clone . ../m; git submodule add ../m m; commit m; run s 'echo a > a; git add a'
    git -C m commit --allow-empty -m newer; commit bump; ${catchUp}`);

    expect(repo.json("get", "s").results).toMatchObject([{ files: [{ path: "a" }], warnings: [] }]);
    expect(repo.git("status", "--porcelain")).toBe("");
  },
);

test.for([
  [
    "on purpose",
    "run s 'git -C m commit --allow-empty -m newer'; git -C m fetch \"$(gz-ia path s)/m\"; gz-ia get s; git submodule update; inside s 'git -C m checkout HEAD~'",
  ],
  [
    "by a revert",
    "run s 'echo a > a'; git -C m commit --allow-empty -m newer; commit bump; gz-ia sync s; inside s 'git revert --no-edit main'",
  ],
])("a submodule that is moved back %s is shown, with a warning", ([, script]) => {
  const repo = after(`git clone . ../m; git submodule add ../m m; commit m; ${script}`);

  expect(repo.json("read", "s")).toMatchObject({
    files: expect.arrayContaining([expect.objectContaining({ path: "m" })]),
    warnings: ["Moves submodule m back to an older commit."],
  });
});

test("an old pin that was committed along with everything after a sync does not land", () => {
  const repo = after(`git clone . ../m; git submodule add ../m m; commit m; run s 'echo a > a'
    git -C m commit --allow-empty -m newer; commit bump; gz-ia sync s; inside s 'echo b > b; git add -A; git commit -m all'`);

  expect(repo.json("get", "s").results).toMatchObject([
    { files: [{ path: "a" }, { path: "b" }], warnings: [expect.stringContaining("m stays at your commit")] },
  ]);
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(repo.json("show", "s").change.merge).toBe("integrated");
});

test("the checkout of a submodule that the developer has removed neither stops a get nor comes back", () => {
  const repo = after(`git clone . ../m; git submodule add ../m m; commit m; run s 'echo a > a'
    git rm m; commit drop; gz-ia sync s`);

  expect(repo.json("get", "s").results).toMatchObject([{ outcome: "integrated", files: [{ path: "a" }] }]);
  expect(repo.has("m")).toBe(false);
});

test("get --delete keeps the only copy of a submodule's commit, and the batch goes on", () => {
  const repo = after(
    "git clone . ../m; git submodule add ../m m; commit m; run s 'git -C m commit --allow-empty -m x'; run t 'echo t > t'",
  );

  expect(repo.json("get", "s", "t", "--delete").results).toMatchObject([
    { outcome: "integrated", deleted: false },
    { outcome: "integrated", deleted: true },
  ]);
});

test.for([
  ["given up", "gz-ia get s --squash --no-commit; git reset --hard; echo z > z; commit unrelated", "no longer has"],
  ["reset away", "gz-ia get s --squash; git reset --hard HEAD~", "no longer has"],
  [
    "deleted with its branch",
    "git switch -c side; gz-ia get s; git switch main; git branch -D side",
    "has been deleted",
  ],
])("undo passes over a get that was %s", ([, script, why]) => {
  const repo = after(`run s 'echo a > a'; run t 'echo t > t'; gz-ia delete t; ${script}`);

  expect(repo.tryGz("undo")).toMatchObject({ status: 4, stderr: expect.stringContaining(why) });
  expect(repo.json("undo").undone).toBe("delete");
});

test.for(["gz-ia get s; git branch -m trunk", "gz-ia get s --squash --no-commit; git reset"])(
  "undo takes all back after: %s",
  (script) => {
    const repo = after(`run s 'echo a > a; echo new > f'; ${script}`);

    repo.gz("undo");

    expect(contents(repo)).toBe("");
  },
);

test("undo keeps edits to a conflict, and says how to set them aside", () => {
  const repo = after(
    "run s 'echo theirs > f'; echo ours > f; commit ours; gz-ia get s --leave-conflicts || echo both > f",
  );

  repo.sh(`${repo.json("undo").error.hints[0].split("aside: ")[1]}; gz-ia undo`);

  expect([repo.read("f"), repo.git("show", "stash:f")]).toEqual(["ours\n", "both"]);
});

test.for([
  "gz-ia get s --no-commit; git commit --no-edit",
  "gz-ia get s --squash --no-commit; commit mine",
  "gz-ia get s --squash; git commit --amend -m reworded",
])("the revert that undo suggests works after: %s", (script) => {
  const repo = after(`run s 'echo a > a'; ${script}; echo z > z; commit later`);

  repo.sh(repo.json("undo").error.hints[0].split("commit: ")[1]);

  expect(contents(repo)).toBe("z:z");
});

test.for([
  ["a get that was undone", "run t 'echo stray > stray'; gz-ia get t; gz-ia sync s; gz-ia undo"],
  ["another branch", "git switch -c experiment; echo stray > stray; commit stray; gz-ia sync s; git switch main"],
  [
    "a commit that was dropped after the agent merged it",
    "echo stray > stray; commit stray; inside s 'git merge main'; git reset --hard HEAD~",
  ],
])("what a session merged in from %s does not ride along", ([, script]) => {
  const repo = after(`run s 'echo a > a'; ${script}`);

  expect(repo.tryGz("get", "s")).toMatchObject({ status: 4, stderr: expect.stringContaining("--only-session") });
  repo.gz("get", "s", "--only-session");
  expect(contents(repo)).toBe("a:a");

  repo.gz("get", "s", "--with-ancestors");
  expect(contents(repo)).toBe("a:a stray:stray");
});

test("sync waits for the developer's rebase, and its conflicts show until they are resolved", () => {
  const repo = after(`run s 'echo theirs > f'; git branch side; echo ours > f; commit ours
    git switch side; echo side > f; commit side; ! git rebase main`);
  expect(repo.tryGz("sync", "s").status).toBe(4);

  repo.sh("git rebase --abort; git switch main; ! gz-ia sync s; gz-ia exec s -- git add f");

  expect(repo.json("show", "s").change).toMatchObject({ merge: "conflicts", conflicts: ["f"] });
  expect(repo.json("conflicts").withBase).toMatchObject([{ files: ["f"] }]);
});

test.for([
  ["a stash entry", "run s 'echo x > f; git stash'"],
  ["a get that was undone after the sweep", "run s 'echo a > a'; gz-ia get s; gz-ia prune; gz-ia undo"],
  [
    "a submodule's commit",
    "git clone . ../m; git submodule add ../m m; commit m; run s 'git -C m commit --allow-empty -m x'; gz-ia get s",
  ],
  [
    "an archive made from another checkout",
    'git worktree add ../other; cd ../other; run s "echo a > a"; rm -r "$(gz-ia path s)"; gz-ia prune',
  ],
])("neither prune nor uninstall takes the only copy of %s", ([, script]) => {
  const repo = after(script);

  expect(repo.json("prune").actions).toEqual([]);
  expect(repo.tryGz("uninstall").status).toBe(4);
});

test("the command that the submodule's warning gives makes the session integrated", () => {
  const repo = after(
    "git clone . ../m; git submodule add ../m m; commit m; run s 'git -C m commit --allow-empty -m x'",
  );

  const { warnings } = repo.json("get", "s").results[0];
  expect(warnings).toHaveLength(1);
  repo.sh(`${warnings[0].split("fetch that: ")[1]}; git submodule update`);

  expect(repo.json("show", "s").state).toBe("integrated");
});
