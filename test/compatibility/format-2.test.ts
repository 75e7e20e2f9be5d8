import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { later } from "../support/clock.ts";
import { at, PROJECT, scratchFolder } from "../support/scratch.ts";

/** test/fixtures/README.md says what the archive holds. The clock is set back, since history and trash expire. */
function unpack() {
  const { root, env } = scratchFolder();
  at(root, env).sh('tar -xzf "$1" --no-same-owner', `${PROJECT}/test/fixtures/format-2.tar.gz`);
  const repo = at(`${root}/project`, env);
  return later(repo, { minutes: Math.ceil((statSync(repo.path(".harness/sessions")).mtimeMs - Date.now()) / 60_000) });
}

const byName = (repo) => Object.fromEntries(repo.json("list").sessions.map((session) => [session.name, session]));

test("checks, comments, marks and pull requests stored in format 2 open whole", () => {
  const repo = unpack();

  expect(byName(repo)).toMatchObject({
    passed: { check: { command: "test -e passed.txt", status: "passed", attempts: 1 } },
    reviewed: { check: { status: "failed" } },
    published: { pullRequest: { number: 1, state: "open", checks: "failed" } },
  });
  expect(repo.json("comments", "reviewed").comments).toMatchObject([
    { path: "notes.txt", line: 2, text: "Say more", state: "open" },
    { text: "Rename it", state: "resolved" },
  ]);
  expect(repo.json("comments", "published").comments).toMatchObject([
    { author: "gitea:rev", path: "published.txt", line: 1, text: "Why seven?" },
    { text: expect.stringContaining('"tests" failed') },
  ]);
  const marks = `const harness = await (await import(process.argv[1])).openHarness();
    console.log(JSON.stringify((await harness.reviewMarks("reviewed")).viewed))`;
  expect(repo.sh('node --input-type module -e "$1" "$2"', marks, `${PROJECT}/dist/index.js`)).toBe(
    '[["notes.txt","1"]]',
  );

  repo.gz("exec", "passed", "--", "rm", "b.txt");
  const { status, stdout, stderr } = repo.tryGz("check", "passed");
  expect([status, stdout + stderr]).toEqual([5, expect.stringMatching(/protect.*b\.txt/is)]);

  repo.gz("doctor", "--fix");
  const { findings } = repo.json("doctor");
  expect(findings.filter(({ topic, status }) => status !== "ok" && /sessions|repository/.test(topic))).toEqual([]);
});

test("so does the history, and each kind of step can still be taken back", () => {
  const repo = unpack();
  const { operations } = repo.json("history");
  expect(operations.map(({ kind }) => kind)).toEqual(["publish", "undo", "get", "delete", "drop", "sync", "get"]);
  const undo = (kind) => repo.gz("undo", operations.find((operation) => operation.kind === kind).id);

  expect(repo.json("read", "partial").files).toMatchObject([{ path: "left.txt" }]);
  undo("delete");
  repo.gz("redo");
  repo.gz("restore", "deleted");
  undo("undo");
  expect(repo.read("synced.txt")).toBe("3\n");
  undo("get");
  undo("drop");
  undo("sync");
  expect(repo.gz("exec", "synced", "--", "ls")).toBe("a.txt\nb.txt\ndropped.txt\nsynced.txt");
  repo.gz("get", "partial", "deleted");
  expect(repo.sh("cat taken.txt left.txt deleted.txt")).toBe("1\n2\n5");
});

test("so does the queue, which goes on where it was cut off", () => {
  const repo = unpack();
  expect(byName(repo)).toMatchObject({
    paused: { state: "paused", provider: "codex", resumeAt: expect.any(String) },
    interrupted: { state: "stopped", stopReason: "interrupted", change: { files: 1 } },
    queued: { state: "queued" },
  });

  repo.gz("delete", "paused");
  repo.write("../home/restarted", "");
  repo.gz("resume", "--all");
  repo.gz("wait", "--all");

  const { queued } = byName(repo);
  expect(queued).toMatchObject({ state: "done", check: { status: "passed" } });
  expect(repo.read(`${queued.path}/copy.txt`)).toBe("9\n");
});

test("so does a session on a runner, at both ends", () => {
  const repo = unpack();
  expect(byName(repo).far).toMatchObject({ runner: "other", state: "done", change: { files: 1, commits: 1 } });

  repo.gz("exec", "far", "--", "git", "stash", "pop");
  repo.gz("get", "far");

  expect(repo.sh("cat far.txt loose.txt")).toBe("8\nuntracked");
});

test.each([
  ["before its commit", false],
  ["after its commit", true],
])("a get of format 2 that was killed %s is recovered", (_, isCommitted) => {
  const repo = unpack();
  // The entry is written before anything opens the repository, so the session is found in the old files.
  const id = repo.sh(`basename "$(grep -l '"name": *"passed"' .harness/sessions/*.json)" .json`);
  // Its work is uncommitted in the archive, and a get would have committed it by this point.
  const inSession = `git --git-dir .git/worktrees/${id} --work-tree .harness/worktrees/${id} -c core.hooksPath=/dev/null`;
  repo.sh(`${inSession} add -A; ${inSession} commit -qm Saved`);
  const [head, fromTree] = repo.git("rev-parse", "HEAD", "HEAD^{tree}").split("\n");
  const [commit, footing] = [repo.git("rev-parse", `harness/${id}`), repo.git("merge-base", "HEAD", `harness/${id}`)];
  repo.git("merge", "-q", "--no-ff", isCommitted ? "--no-edit" : "--no-commit", commit);
  expect(repo.has("passed.txt")).toBe(true);
  const [ref, tree] = ["refs/heads/main", repo.git("write-tree")];
  const integration = { commit, branch: ref, footing, from: footing, onto: head, tree, conflicts: [], landed: null };
  const snapshot = repo.git("rev-parse", `${commit}^{tree}`);
  const purpose = { kind: "get", id, batch: "0123abcd", snapshot, commits: true, integration };
  const move = { kind: "move-base", phase: "applying", head, ref, fromTree, toTree: tree, heldBack: [], purpose };
  repo.write(
    ".git/gz-ia/journal/base-.json",
    JSON.stringify({ baseGitDir: "", began: 0, key: "gz-ia 89abcdef", ...move }),
  );

  expect([byName(repo).passed.state, repo.has("passed.txt")]).toEqual([
    isCommitted ? "integrated" : "done",
    isCommitted,
  ]);
  if (isCommitted) repo.gz("undo");
  expect([repo.git("rev-parse", "HEAD"), repo.has("passed.txt"), repo.has(".git/MERGE_HEAD")]).toEqual([
    head,
    false,
    false,
  ]);
});
