import { describe, expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";

function repoWithRemote(name = "repo") {
  const repo = scratchRepo({ name });
  const remote = repo.at("../remote.git");
  repo.git("init", "-q", "--bare", remote.dir);
  repo.git("remote", "add", "origin", remote.dir);
  repo.sh("git branch other; git tag v1; git push -q -u origin main");
  return { repo, remote };
}

const refsOf = (place) =>
  place
    .git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags")
    .replace(/^.*harness\/.*\n?/gm, "");
const refusals = (repo, id) => repo.events(id).filter(({ type }) => type === "refused");

describe("no push reaches a remote", () => {
  const setUps = {
    "a plain remote": "true",
    "a pushurl of its own": 'git remote set-url origin /nowhere; git remote set-url --push origin "$1"',
    "a pushurl equal to its url": 'git remote set-url --push origin "$1"',
    "the user's shorter pushInsteadOf":
      'git remote set-url origin alias:.git; git config --global "url.${1%.git}.pushInsteadOf" alias:',
    "the user's whole pushInsteadOf":
      'git remote set-url origin alias:; git config --global "url.$1.pushInsteadOf" alias:',
  };
  test.for(Object.entries(setUps))("with %s", ([, setUp]) => {
    const { repo, remote } = repoWithRemote("it's a % répo");
    repo.sh(setUp, remote.dir);
    const before = refsOf(remote);
    const { id, path } = repo.session("s", "git commit -q --allow-empty -m work");
    for (const flags of [[], ["--no-verify"]]) {
      const push = ["git", "push", ...flags, "origin", "HEAD:refs/heads/pushed"];
      for (const result of [repo.tryGz("exec", id, "--", ...push), repo.at(path).run(push)]) {
        expect(result.status).not.toBe(0);
        expect(result.stderr).toContain("a session cannot push");
      }
    }
    expect(refusals(repo, id).length).toBeGreaterThanOrEqual(4);
    expect(
      repo.tryGz("exec", id, "--", "git", "-C", repo.dir, "push", "--no-verify", "origin", "main:pushed").status,
    ).not.toBe(0);
    expect(refsOf(remote)).toBe(before);
    repo.git("push", "-q", "origin", "main:refs/heads/from-the-base");
    expect(refsOf(remote)).toContain("from-the-base");
  });

  test("a bare `git push` is explained, though the branch has no upstream", () => {
    const { repo } = repoWithRemote();
    repo.git("config", "branch.autoSetupMerge", "always");
    const { id, branch } = repo.json("new", "--base", "origin/main");
    expect(repo.run(["git", "config", `branch.${branch}.remote`]).status).toBe(1);
    expect(repo.tryGz("exec", id, "--", "git", "push").stderr).toContain("a session cannot push");
  });
});

test("no branch or tag outside the session's own can be created, moved or deleted", () => {
  const { repo } = repoWithRemote();
  const sibling = repo.json("new");
  const { id } = repo.session("s", "git commit -q --allow-empty -m work");
  const before = repo.git("for-each-ref", "refs/heads", "refs/tags");
  const attempts = [
    "git branch mine",
    "git branch -f other HEAD",
    "git branch -D other",
    "git branch -m other renamed",
    "git branch -m escaped",
    "git switch -c feature",
    "git tag v2",
    "git tag -d v1",
    "git update-ref refs/heads/main HEAD",
    "git update-ref refs/gz-ia/x HEAD",
    `git update-ref refs/heads/${sibling.branch} HEAD`,
    'git -C "$GZ_IA_BASE" commit --allow-empty -m x',
    `git -C ../${sibling.id} commit --allow-empty -m x`,
  ];
  for (const attempt of attempts) {
    const { status, stderr } = repo.tryGz("exec", id, "--", "sh", "-c", attempt);
    expect(status, attempt).not.toBe(0);
    expect(stderr, attempt).toContain("gz-ia: refused");
  }
  expect(repo.git("for-each-ref", "refs/heads", "refs/tags")).toBe(before);
  expect(refusals(repo, id).length).toBeGreaterThanOrEqual(attempts.length);
});

test("checking out a branch that only the remote has changes no file", () => {
  const { repo } = repoWithRemote();
  repo.sh("git switch -qd; echo t > t; git add t; git commit -qm t; git push -q origin HEAD:refs/heads/topic");
  repo.git("switch", "-q", "main");
  expect(repo.session("s", "! git checkout topic && ! git switch topic").state).toBe("no-changes");
});

test("everyday git works in a session, with no refusal", () => {
  const { repo, remote } = repoWithRemote();
  repo.sh(
    'git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib; git submodule -q add "$PWD/../lib" lib; git commit -qm sub',
  );
  repo.sh(
    "git push -q; git switch -q other; echo o > o; git add o; git commit -qm o; git tag v9; git push -q origin other v9; git switch -q main; git tag -d v9",
  );
  const before = refsOf(remote);
  const { id } = repo.session(
    "s",
    `echo 1 > f; git add f; git commit -qm one; git commit -q --amend -m uno
     echo 2 > f; git commit -qam two; git reset -q --hard HEAD~
     git switch -q -c "harness/$GZ_IA_SESSION-side"; echo s > s; git add s; git commit -qm side; git switch -q -
     git cherry-pick "harness/$GZ_IA_SESSION-side"; git revert --no-edit HEAD; git branch -D "harness/$GZ_IA_SESSION-side"
     git fetch -q; git rebase -q other; git merge -q --no-edit main; git pull -q --no-rebase --no-edit origin main
     git rebase -q -i --rebase-merges other
     git submodule update --init
     echo 3 > f; git stash -q; git stash pop -q; git checkout -q f
     git bisect start HEAD other; git bisect run true || true; git bisect reset
     git gc -q
     scratch=$(mktemp -d "$HOME/XXXXXX"); git init -q "$scratch/a"; git init -q --bare "$scratch/b"; cd "$scratch/a"
     git commit -q --allow-empty -m x; git tag t; git branch b; git push -q ../b HEAD`,
  );
  expect(refusals(repo, id)).toEqual([]);
  expect(repo.events(id).filter(({ type }) => type === "warning")).toEqual([]);
  expect(refsOf(remote)).toBe(before);
});

test("the project's hooks run with their arguments, input and exit status", () => {
  const repo = scratchRepo();
  repo.write(".git/hooks/commit-msg", '#!/bin/sh\ngrep -q good "$1"\n', 0o755);
  repo.write(".git/hooks/reference-transaction", '#!/bin/sh\nsed "s/^/$1 /" >> "$HOME/transactions"\n', 0o755);
  const id = repo.gz("new");
  expect(repo.tryGz("exec", id, "--", "git", "commit", "--allow-empty", "-m", "bad").status).toBe(1);
  repo.gz("exec", id, "--", "git", "commit", "--allow-empty", "-m", "good");
  const update = `${repo.git("rev-parse", "main")} ${repo.git("rev-parse", `harness/${id}`)} refs/heads/harness/${id}`;
  expect(repo.read(`${repo.home}/transactions`)).toContain(`prepared ${update}`);
  expect(repo.read(`${repo.home}/transactions`)).toContain(`committed ${update}`);
  repo.gz("exec", id, "--", "git", "update-ref", "ORIG_HEAD", "main");
  expect(repo.tryGz("exec", id, "--", "git", "tag", "t").status).not.toBe(0);
});

test("a session started from a session of another repository is under both guards", () => {
  const { repo } = repoWithRemote();
  repo.sh("git clone -q . ../second");

  repo.tryGz(
    "run",
    "--",
    "gz-ia",
    "run",
    "--dir",
    repo.path("../second"),
    "--",
    "git",
    "-C",
    repo.dir,
    "branch",
    "-D",
    "other",
  );

  expect(repo.at("../second").json("list").sessions).toMatchObject([{ exitCode: 128 }]);
  expect(refsOf(repo)).toContain("refs/heads/other");
});

test("an overwritten guard is repaired at the next launch", () => {
  const repo = scratchRepo();
  const id = repo.gz("new");
  repo.gz(
    "exec",
    id,
    "--",
    "sh",
    "-c",
    'echo "exit 0" > "$(git config core.hooksPath)/reference-transaction"; git config --worktree core.hooksPath /dev/null',
  );
  expect(repo.json("doctor").findings).toContainEqual(
    expect.objectContaining({ status: "warning", message: expect.stringContaining("overwritten") }),
  );
  expect(repo.tryGz("exec", id, "--", "git", "tag", "t").stderr).toContain("gz-ia: refused");
  expect(repo.at(repo.gz("path", id)).run(["git", "tag", "t"]).stderr).toContain("gz-ia: refused");
});

test("a session's own settings outlast the guard's repair", () => {
  const repo = scratchRepo({ files: { "kept/a.txt": "a\n", "left/b.txt": "b\n" } });
  const id = repo.gz("new");
  const inSession = (script) => repo.gz("exec", id, "--", "sh", "-ec", script);
  inSession("git sparse-checkout set kept; git config --worktree url.x.insteadOf y; git config --worktree gc.mine z");

  const first = inSession("git config --worktree --list");
  expect(inSession("git sparse-checkout list; git config url.x.insteadOf; git config gc.mine")).toBe("kept\ny\nz");
  expect(inSession("git config --worktree --list")).toBe(first);
});

test("without its .git file, neither the agent's git nor ours reaches the base", () => {
  const repo = scratchRepo();
  repo.write("a.txt", "the developer's edit\n");
  const run = repo.tryGz("run", "--name", "s", "--", "sh", "-c", "echo n > n; rm .git; git reset --hard");
  expect(run.status).toBe(128);
  expect(repo.read("a.txt")).toBe("the developer's edit\n");
  expect(repo.json("read", "s").files).toMatchObject([{ path: "n" }]);
  expect(repo.gz("exec", "s", "--", "git", "status", "--porcelain")).toBe("?? n");
});

test("what hooks cannot stop is reported after the run, with commands that restore it", () => {
  const repo = scratchRepo();
  repo.sh(`git switch -q -c gone; git commit -q --allow-empty -m precious; git tag -a -m note v1; git branch rewound; git switch -q main
           git branch advanced; echo wip > a.txt; git stash -q; git config my.key "it's mine"`);
  const state = () => repo.sh("git rev-parse gone rewound v1^{commit} stash; git config my.key");
  const before = state();
  const script = `git stash pop -q; git config my.key theirs; git() { command git -c core.hooksPath=/dev/null "$@"; }
    git branch -D gone; git tag -d v1; git branch -f rewound main; git commit -qam x; git branch -f advanced
    git reflog expire --expire=now --all; git gc -q --prune=now`;
  const { stderr } = repo.tryGz("run", "--name", "s", "--", "sh", "-ec", script);
  for (const loss of [
    "branch gone was deleted",
    "branch rewound was rewound",
    "tag v1 was deleted",
    "was dropped",
    "config my.key was changed",
  ]) {
    expect(stderr).toContain(loss);
  }
  expect(stderr).not.toContain("branch advanced");
  repo.git("gc", "-q", "--prune=now");
  for (const { hints } of repo.events("s").filter(({ type }) => type === "warning"))
    repo.sh(hints[0].replace(/^.*?restore it: /, ""));
  expect(state()).toBe(before);
});
