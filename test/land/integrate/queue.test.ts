import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const edit = (from, to) => `sed -i.bak s/${from}/${to}/ a.txt; rm a.txt.bak`;

test("conflicts finds real conflicts, not mere overlap, and suggests an order", () => {
  const repo = scratchRepo({ files: { "a.txt": LINES, "b.txt": "b\n" } });
  const ids = {
    both: repo.session("both", `${edit(1, "x")}; ${edit(9, "x")}`).id,
    top: repo.session("top", `${edit(1, "top")}; git commit -qam top`).id,
    end: repo.session("end", edit(9, "end")).id,
    middle: repo.session("middle", edit(5, "middle")).id,
    stale: repo.session("stale", "echo theirs > b.txt").id,
  };
  repo.gz("new");
  repo.commit({ "b.txt": "ours\n" });
  expect(repo.json("conflicts")).toEqual({
    withBase: [{ id: ids.stale, files: ["b.txt"] }],
    pairs: [
      { ids: [ids.both, ids.top], files: ["a.txt"] },
      { ids: [ids.both, ids.end], files: ["a.txt"] },
    ],
    order: [ids.middle, ids.top, ids.end, ids.both, ids.stale],
  });
  expect(repo.gz("conflicts")).toContain("gz-ia get middle top end both stale");

  // What is remembered gives way to an edit, and survives the loss of its commits.
  repo.git("gc", "-q", "--prune=now");
  repo.at(repo.gz("path", "middle")).sh(edit(9, "mine"));
  expect(repo.json("conflicts").pairs.map((pair) => pair.ids)).toEqual([
    [ids.both, ids.top],
    [ids.both, ids.end],
    [ids.both, ids.middle],
    [ids.end, ids.middle],
  ]);
});

test("a batch skips what conflicts or fails its check, and one undo takes it all back", () => {
  const repo = scratchRepo({ files: { "a.txt": LINES } });
  repo.session("first", `${edit(1, "first")}; touch left`);
  repo.session("breaks", "touch right");
  repo.session("clashes", edit(1, "clashes"));
  repo.session("last", edit(9, "last"));
  const before = repo.git("rev-parse", "HEAD");
  const planned = repo.json("get", "first", "clashes", "last", "--dry-run");
  expect(planned.results.map(({ outcome }) => outcome)).toEqual(["planned", "skipped", "planned"]);

  const check = "! { test -e left && test -e right; }";
  const { status, stdout } = repo.tryGz(
    "get",
    "first",
    "breaks",
    "clashes",
    "last",
    "--check",
    check,
    "--delete",
    "--json",
  );
  expect(status).toBe(5);
  expect(JSON.parse(stdout).error.code).toBe("check-failed");
  expect(JSON.parse(stdout).results).toMatchObject([
    { outcome: "integrated", deleted: true },
    { outcome: "skipped", error: { code: "check-failed" }, deleted: false },
    { outcome: "skipped", error: { code: "conflict", files: ["a.txt"] } },
    { outcome: "integrated", deleted: true },
  ]);
  expect(repo.read("a.txt")).toMatch(/^first\n[\s\S]*last\n$/);
  expect(repo.git("worktree", "list").split("\n")).toHaveLength(3);

  repo.gz("undo");
  expect(repo.git("rev-parse", "HEAD") + repo.git("status", "--porcelain")).toBe(before);
  expect(repo.json("list").sessions.map(({ state }) => state)).toEqual(["done", "done", "done", "done"]);
});

test("the configured check needs trust, runs provisioned, and sees the base unmoved", () => {
  const repo = scratchRepo({ files: { ".gitignore": "node_modules/\n" } });
  repo.write("node_modules/dep/index.js", "");
  repo.write(
    ".gz-ia/config.toml",
    `check = 'echo checking; test -e n && test -e node_modules/dep/index.js && ! test -e "$GZ_IA_BASE/n"'\n`,
  );
  repo.session("s", "touch n");
  expect(repo.json("get", "s").error.code).toBe("untrusted");
  repo.gz("trust");
  expect(repo.tryGz("get", "s")).toMatchObject({ status: 0, stderr: expect.not.stringContaining("checking") });
  repo.session("t", "touch t");
  expect(repo.tryGz("get", "t")).toMatchObject({ status: 5, stderr: expect.stringMatching(/^checking$/m) });
  repo.gz("get", "t", "--no-check");
});

test("if the branch moves during the check, the result is not used", () => {
  const repo = scratchRepo();
  repo.session("s", "touch n");
  const asDeveloper = `cd "$GZ_IA_BASE"; echo more >> b.txt; env -i PATH="$PATH" HOME="$HOME" git commit -qam meanwhile`;
  expect(repo.json("get", "s", "--check", asDeveloper).error.message).toContain("moved");
  expect(repo.git("log", "-1", "--format=%s") + repo.git("status", "--porcelain")).toBe("meanwhile");
});

test("sync merges the base in, and keeps uncommitted work", () => {
  const repo = scratchRepo();
  const worktree = repo.at(repo.session("s", "echo n > n").path);
  const idle = repo.gz("new");
  repo.commit({ "b.txt": "newer\n" });
  expect(repo.json("sync", "s")).toMatchObject({ outcome: "merged", session: { change: { behind: 0, files: 1 } } });
  expect(worktree.sh("cat b.txt n; git status --porcelain")).toBe("newer\nn");
  expect(repo.json("sync", "s").outcome).toBe("up-to-date");
  expect(repo.json("sync", idle).session.change.merge).toBe("unchanged");
});

test.for([[[]], [["--squash"]], [["--no-commit"]], [["--no-commit", "--squash"]]])(
  "undo takes back get %j, and keeps unrelated edits",
  ([flags]) => {
    const repo = scratchRepo();
    repo.session("s", "echo n > n; echo more >> a.txt");
    const before = repo.git("rev-parse", "HEAD");
    repo.gz("get", "s", ...flags);
    repo.write("b.txt", "unrelated\n");
    repo.gz("undo");
    expect(repo.git("rev-parse", "HEAD")).toBe(before);
    expect(repo.git("status", "--porcelain")).toBe(" M b.txt");
    expect(repo.has(".git/MERGE_HEAD")).toBe(false);
    expect(repo.json("show", "s")).toMatchObject({ state: "done", change: { files: 2 } });
    expect(repo.tryGz("undo").status).toBe(1);
  },
);

test("undo refuses to overwrite newer edits or drop newer commits, and says what to run", () => {
  const repo = scratchRepo();
  repo.session("s", "echo n > n");
  repo.gz("get", "s");
  repo.write("n", "newer\n");
  expect(repo.tryGz("undo").status).toBe(4);
  expect(repo.read("n")).toBe("newer\n");
  repo.git("checkout", "n");
  repo.commit({ later: "l\n" });
  const { error } = repo.json("undo");
  repo.sh(error.hints[0].replace(/^.*?commit: /, ""));
  expect([repo.has("n"), repo.has("later")]).toEqual([false, true]);
});

test("after a get of a lock file, the developer is told to install", () => {
  const repo = scratchRepo({ files: { "package-lock.json": "{}" } });
  repo.session("s", "echo '{ }' > package-lock.json");

  expect(repo.tryGz("get", "s").stderr).toContain("update your dependencies: npm ci");
});

test("a squash is not named after the merge that a sync needed", () => {
  const repo = scratchRepo();
  repo.session("s", "echo theirs > a.txt");
  repo.commit({ "a.txt": "ours\n" });
  repo.tryGz("sync", "s");
  repo.gz("exec", "s", "--", "sh", "-c", "echo both > a.txt; git commit -a --no-edit");

  repo.gz("get", "s", "--squash");

  expect(repo.git("log", "-1", "--format=%s")).toBe("s: change a.txt");
});
