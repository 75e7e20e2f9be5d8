import { expect, test } from "vitest";
import { backgroundWorkEnds, scratchRepo } from "../../support/scratch.ts";
import { EVERY_KIND_OF_WORK, PROJECT_FILES, stateOf } from "./work.ts";

/** The worst that can happen to a deleted session: its trash is compacted, and git collects all that it can. */
async function deleteAndCollect(repo, id = "job") {
  if (id) repo.gz("delete", id);
  await backgroundWorkEnds(repo);
  repo.sh("git reflog expire --expire=now --all; git gc --quiet --prune=now");
}

const WORK = {
  "work of every kind": EVERY_KIND_OF_WORK,
  "commits on a detached HEAD": "git checkout -q --detach; echo x > x.txt; git add .; git commit -qm x; echo y > y.txt",
  "commits on another of its branches":
    'git switch -qc "harness/$GZ_IA_SESSION-try"; echo x > x.txt; git add .; git commit -qm x',
  "a branch with no commits": 'git checkout -q --orphan "harness/$GZ_IA_SESSION-new"; echo x > x.txt',
  "a repository in a subfolder": "git init -q app; echo x > app/x.txt; git init -q empty",
  "an edit to a file marked assume-unchanged": "git update-index --assume-unchanged a.txt; echo hidden > a.txt",
  "a conflicted merge": `git switch -qc "harness/$GZ_IA_SESSION-b"; echo b > a.txt; git commit -qam b
    git switch -q -; echo a > a.txt; git commit -qam a; ! git merge -`,
};

test.for(Object.keys(WORK))("delete and restore keep %s", async (kind) => {
  const repo = scratchRepo({ files: PROJECT_FILES });
  const session = repo.session("job", WORK[kind]);
  const before = stateOf(repo, session.path);
  const events = repo.events("job");

  await deleteAndCollect(repo);
  expect(repo.has(".harness/worktrees")).toBe(false);
  expect(repo.git("branch", "--list", "harness/*")).toBe("");
  expect(repo.json("list", "--deleted").sessions).toMatchObject([{ id: session.id, reason: "deleted" }]);

  expect(repo.json("restore", "job")).toMatchObject({ id: session.id, name: "job", createdAt: session.createdAt });
  expect(stateOf(repo, session.path)).toBe(before);
  expect(repo.events("job").slice(0, events.length)).toEqual(events);
  expect(repo.tryGz("exec", "job", "--", "git", "tag", "v1", "main").stderr).toContain("gz-ia: refused");
});

test("commits that the agent left behind on a detached HEAD are shown, and survive", async () => {
  const repo = scratchRepo();
  const script = 'git checkout -q --detach; git commit -q --allow-empty -m lost; git rev-parse HEAD > "$HOME/lost"';
  const session = repo.session("job", `${script}; git switch -q -`);
  const lost = repo.read(`${repo.home}/lost`).trim();

  expect(session.state).toBe("done");
  expect(repo.json("read", "job").warnings.join()).toContain(lost);
  await deleteAndCollect(repo);
  repo.gz("restore", "job");
  repo.git("gc", "--quiet", "--prune=now");
  expect(repo.git("log", "-1", "--format=%s", lost)).toBe("lost");
});

test.for(["rebase", "merge"])("edits that a stopped %s has set aside survive", async (command) => {
  const repo = scratchRepo({ files: PROJECT_FILES });
  const { path } = repo.session(
    "job",
    `git switch -qc "harness/$GZ_IA_SESSION-b"; echo b > a.txt; git commit -qam b
    git switch -q -; echo a > a.txt; git commit -qam a; echo aside > b.txt; ! git ${command} --autostash -`,
  );
  expect(repo.json("read", "job").warnings.join()).toContain("--autostash");

  await deleteAndCollect(repo);
  repo.gz("restore", "job");
  repo.gz("exec", "job", "--", "git", command, "--abort");

  expect(repo.at(path).read("b.txt")).toBe("aside\n");
});

test("a submodule's own commits and edits survive", async () => {
  const repo = scratchRepo();
  repo.sh("git clone -q . ../library; git submodule -q add ../library library; git commit -qm library");
  const session = repo.session("job", "cd library; echo x > x.txt; git add .; git commit -qm inner; echo y > a.txt");
  const before = stateOf(repo, `${session.path}/library`);

  await deleteAndCollect(repo);
  repo.gz("restore", "job");

  expect(stateOf(repo, `${session.path}/library`)).toBe(before);
});

test("an ignored file is kept even by a run that changed nothing else, and a cache is not", async () => {
  const repo = scratchRepo({ files: { ".gitignore": ".env\n__pycache__/\n" } });
  const session = repo.session("job", "echo secret > .env; mkdir __pycache__; echo x > __pycache__/x");
  expect(session.state).toBe("done");

  await deleteAndCollect(repo);
  repo.gz("restore", "job");

  expect(repo.at(session.path).sh("ls -A; cat .env")).toBe(".env\n.git\n.gitignore\nsecret");
});

test("undo takes back a delete of several, and a name that was taken meanwhile is given up", () => {
  const repo = scratchRepo();
  const [first, second] = ["first", "second"].map((name) => repo.session(name, `echo ${name} > a.txt`));
  repo.gz("delete", "first", "second");
  const usurper = repo.json("new", "--name", "first");

  expect(repo.json("undo")).toMatchObject({ undone: "delete", ids: [first.id, second.id] });

  expect(repo.json("list").sessions.map(({ name }) => name)).toEqual([null, "second", "first"]);
  expect(repo.json("show", "first").id).toBe(usurper.id);
  expect(repo.at(first.path).read("a.txt")).toBe("first\n");
  expect(repo.tryGz("undo")).toMatchObject({ status: 1, stderr: expect.stringContaining("no get or delete") });
});

test("a session can be restored from the shell that stood in it", () => {
  const repo = scratchRepo();
  const { path } = repo.session("job", "echo x > x.txt");

  expect(repo.at(path).sh("gz-ia delete job >&2; gz-ia restore job >&2; cat x.txt")).toBe("x");
});

test("git clean -xdf in the base costs nothing", () => {
  const repo = scratchRepo({ files: PROJECT_FILES });
  const session = repo.session("job", EVERY_KIND_OF_WORK);
  const before = [stateOf(repo, session.path), repo.events("job")];

  repo.git("clean", "-xdf");

  expect(repo.has(".harness/sessions")).toBe(false);
  expect(repo.json("list").sessions).toMatchObject([{ id: session.id, name: "job", state: "done" }]);
  expect([stateOf(repo, session.path), repo.events("job")]).toEqual(before);
});

test.for(["git clean -xdff", "git clean -xdff; git worktree prune; git gc -q --prune=now"])(
  "after %s, the commits and the last checkpoint come back",
  (script) => {
    const repo = scratchRepo({ files: PROJECT_FILES });
    const session = repo.session("job", EVERY_KIND_OF_WORK);

    repo.sh(script);

    expect(repo.json("show", "job").problem).toContain("gz-ia restore job");
    repo.gz("restore", "job");
    const worktree = repo.at(session.path);
    expect(worktree.sh("git log -1 --format=%s; cat a.txt deep/er/new.txt; test ! -e b.txt")).toBe(
      "By the agent\nstaged\nunstaged\nuntracked",
    );
  },
);

test("a deleted session's exact name beats a prefix of a listed one's id", () => {
  const repo = scratchRepo();
  const name = repo.session("cleaned-up", "true").id.slice(0, 2);
  const { id } = repo.session(name, "echo x > x.txt");
  repo.gz("delete", id);

  expect(repo.json("show", name).error.message).toContain("has been deleted");
  expect(repo.json("restore", name)).toMatchObject({ id });
});
