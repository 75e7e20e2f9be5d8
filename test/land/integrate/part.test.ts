import { expect, test } from "vitest";
import { openHarness } from "../../../dist/index.js";
import { contents, withSessions } from "./support.ts";

const pathsOnOffer = (repo) => repo.json("read", "s").files.map(({ path }) => path);

test("a get of some paths leaves the rest on offer, and takes a rename whole", () => {
  const repo = withSessions({ s: "mkdir d; echo a > d/a; echo b > b; git mv f g; git add -A; git commit -m all" });
  expect(repo.json("get", "s", "--", "d", "nope").error).toMatchObject({
    code: "usage",
    message: expect.stringContaining("nope"),
  });

  repo.gz("get", "s", "--", "d", "g");

  expect(repo.git("show", "--format=%p", "--name-status")).toMatch(/^\w+\n\nA\td\/a\nR100\tf\tg$/);
  expect([pathsOnOffer(repo), repo.json("show", "s").state]).toEqual([["b"], "done"]);
  repo.sh("echo mine > d/a; git commit -qam mine");
  repo.gz("get", "--", "s");
  expect(repo.sh("cat d/a b")).toBe("mine\nb");
  expect(repo.json("show", "s").state).toBe("integrated");
});

test("drop takes files out of a session, committed or not, and can be undone", () => {
  const repo = withSessions({ s: "echo a > a; echo x >> f; git add -A; git commit -m 1; echo b > b; echo c > c" });

  expect(repo.json("drop", "s", "--", "a", "b", "f").paths).toEqual(["a", "b", "f"]);

  expect(pathsOnOffer(repo)).toEqual(["c"]);
  const [operation] = repo.json("history").operations;
  expect(operation.kind).toBe("drop");
  repo.gz("undo", operation.id);
  expect(pathsOnOffer(repo)).toEqual(["a", "b", "c", "f"]);
});

test("one hunk can be dropped, and only from the snapshot that was seen", async () => {
  const repo = withSessions({ s: 'sed -i "1s/$/!/; 4d; 8s/$/!/" f' });
  const harness = await openHarness({ dir: repo.dir, env: repo.env });
  const { snapshot } = await harness.read("s");

  await harness.drop("s", ["f"], { expect: snapshot, lines: { first: 2, last: 5 } });

  expect(repo.at(await harness.path("s")).sh("xargs < f")).toBe("1! 2 3 4 5 6 7 8!");
  await expect(harness.drop("s", ["f"], { expect: snapshot })).rejects.toMatchObject({ code: "refused" });
});

test("--into lands on another branch beside a dirty checkout, and undo and redo follow it there", () => {
  const repo = withSessions({ s: "sed -i 2s/$/!/ f", t: "echo t > t" });
  repo.sh("sed -i 2s/$/?/ f");
  const checkout = () => repo.sh("git rev-parse HEAD; git status --porcelain; cat f");
  const before = checkout();
  expect(repo.json("get", "s", "--into", "main").error.code).toBe("refused");
  expect(repo.json("get", "s", "--into", "a..b").error.code).toBe("usage");
  repo.git("branch", "team/mine");
  for (const [name, existing] of [
    ["main/x/y", "main"],
    ["team", "team/mine"],
  ])
    expect(repo.json("get", "s", "--into", name).error).toMatchObject({
      code: "usage",
      message: expect.stringContaining(`beside your branch "${existing}"`),
    });
  expect(repo.json("get", "s", "--into", "team/other", "--dry-run").branch).toBe("team/other");

  expect(repo.json("get", "s", "t", "--into", "topic").branch).toBe("topic");

  const tip = repo.git("rev-parse", "topic");
  expect(repo.sh("git diff --name-only main topic; git log --format=%ae topic | sort -u")).toBe(
    "f\nt\ndeveloper@example.com",
  );
  expect(checkout()).toBe(before);
  repo.gz("undo");
  expect(repo.git("branch", "--list", "topic")).toBe("");
  repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
  repo.gz("redo");
  expect(repo.git("rev-parse", "topic")).toBe(tip);

  // What main does to the same lines is no edit of work that went elsewhere.
  repo.git("commit", "-qam", "mine");
  expect(repo.json("show", "s").change.conflicts).toEqual(["f"]);
});

test("work that went into another branch counts as delivered once that is squashed onto this one", () => {
  const repo = withSessions({ s: "echo a > a" });
  repo.gz("get", "s", "--into", "topic");
  repo.commit({ z: "z\n" }, "z");
  repo.sh("git merge --squash topic; git commit -m theirs");
  repo.gz("exec", "s", "--", "sh", "-ec", "echo more >> a");
  repo.gz("get", "s");

  expect(contents(repo)).toBe("a:a a:more z:z");
});

test.for(["", "--squash"])("--allow-dirty %s leaves staged and unstaged changes just as they were", (flag) => {
  const repo = withSessions({});
  repo.commit({ both: "1\n", gone: "1\n" }, "more");
  repo.session("s", "echo a > a");
  repo.session("t", "echo t >> both");
  repo.sh(`echo staged >> both; echo new > new; git rm -q gone; git add both new
    echo unstaged >> both; echo i > intent; git add -N intent`);
  const dirt = () => repo.sh("git status --porcelain; git diff; git diff --cached");
  const before = dirt();
  expect(repo.tryGz("get", "s")).toMatchObject({ status: 4, stderr: expect.stringContaining("--allow-dirty") });
  expect(repo.json("get", "t", "--allow-dirty").error).toMatchObject({ code: "dirty-base", files: ["both"] });
  expect(repo.tryGz("get", "s", "--allow-dirty", "--no-commit").status).toBe(4);

  repo.gzEach(`get s --allow-dirty ${flag}`);

  expect([repo.git("diff", "--name-only", "HEAD^", "HEAD"), dirt()]).toEqual(["a", before]);
  repo.gz("undo");
  expect([repo.has("a"), dirt()]).toEqual([false, before]);

  repo.write(".git/hooks/pre-commit", "#!/bin/sh\ngit add -u\n", 0o755);
  expect(repo.json("get", "s", "--allow-dirty").error.message).toContain("added your own");
  expect([repo.git("log", "-1", "--format=%s"), repo.has("a"), dirt()]).toEqual(["more", false, before]);
});

test("a file and the folder that replaced it are taken or dropped together", () => {
  const repo = withSessions({ s: "rm f; mkdir f; echo k > f/k; echo x > x" });
  expect(repo.json("get", "s", "--", "f/k").error.message).toContain("also remove f,");
  repo.gz("get", "s", "--", "f");
  repo.gz("exec", "s", "--", "sh", "-c", "rm -r f; echo file > f");
  expect(repo.json("drop", "s", "--", "f/k").error.message).toContain("also remove f,");
  expect(pathsOnOffer(repo)).toEqual(["f", "f/k", "x"]);
});

test("--allow-dirty refuses a folder in the place of a file that is only in the index", () => {
  const repo = withSessions({ s: "mkdir e; echo n > e/n" });
  repo.sh("echo mine > e; git add e; rm e");

  expect(repo.json("get", "s", "--allow-dirty").error).toMatchObject({ code: "dirty-base", files: ["e"] });
  expect(repo.git("show", ":e")).toBe("mine");
});

test("--into refuses another name for the branch that is checked out, and a branch that is being rebased", () => {
  const repo = withSessions({ s: "echo a > a" });
  repo.sh("git symbolic-ref refs/heads/master refs/heads/main");
  expect(repo.json("get", "s", "--into", "master").error.message).toContain("main is checked out");

  repo.sh("git commit -q --allow-empty -m more; ! git rebase --exec false HEAD~");
  expect(repo.json("get", "s", "--into", "main").error.message).toBe("main is being rebased.");
});

test("files that were taken earlier are not said to be hidden in the session's commits", () => {
  const repo = withSessions({ s: "echo a > a; echo b > b; git add -A; git commit -m both" });
  repo.gzEach("get s -- a", "sync s");

  expect(repo.json("get", "s").results).toMatchObject([{ files: [{ path: "b" }], warnings: [] }]);
});
