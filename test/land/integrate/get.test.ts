import { lstatSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { eventually, scratchRepo } from "../../support/scratch.ts";

const stateOf = (repo) =>
  repo.sh("git rev-parse HEAD; git status --porcelain; git diff HEAD; ls .git | grep -E 'MERGE|SQUASH|lock' || true");

test("a plain get saves uncommitted work on the session's branch and makes a merge commit", () => {
  const repo = scratchRepo();
  const { branch, path } = repo.session(
    "s",
    "echo c > c; git add c; git commit -qm committed; echo s > s; git add s; echo u >> a.txt; echo n > n",
  );
  expect(repo.json("get", "s").results).toMatchObject([
    { outcome: "integrated", commit: repo.git("rev-parse", "HEAD") },
  ]);
  expect(repo.git("rev-parse", "HEAD^2")).toBe(repo.git("rev-parse", branch));
  expect(repo.git("log", "-1", "--format=%an: %s")).toBe(`Developer: Merge branch '${branch}'`);
  expect(repo.git("log", "-1", "--format=%b")).toContain("Session s: committed");
  expect(repo.git("diff", "--name-only", "HEAD^")).toBe("a.txt\nc\nn\ns");
  expect(repo.git("status", "--porcelain") + repo.at(path).git("status", "--porcelain")).toBe("");
  expect(repo.json("get", "s").results[0].outcome).toBe("nothing-new");
});

test.for([
  [["--no-commit"], 2],
  [["--no-commit", "--squash"], 1],
])("%j stages the work, integrated once committed", ([flags, parents]) => {
  const repo = scratchRepo();
  repo.session("s", "echo n > n");
  repo.gz("get", "s", ...flags);
  expect(repo.git("status", "--porcelain")).toBe("A  n");
  expect(repo.json("show", "s").state).toBe("done");
  expect(repo.json("prune").actions).toEqual([]);
  repo.git("commit", "-q", "-m", "mine");
  expect(repo.git("log", "-1", "--format=%p").split(" ")).toHaveLength(parents);
  repo.commit({ n: "edited later\n" });
  expect(repo.json("show", "s").state).toBe("integrated");
});

test("--message is used as it is, and --dry-run changes nothing", () => {
  const repo = scratchRepo();
  const { branch } = repo.session("s", "echo n > n");
  const before = stateOf(repo) + repo.git("rev-parse", branch);
  expect(repo.gz("get", "s", "--dry-run", "--delete")).toContain("Would integrate s");
  expect(stateOf(repo) + repo.git("rev-parse", branch)).toBe(before);
  repo.gz("get", "s", "--squash", "--message", "--amend $(x)\n\n#1 é");
  expect(repo.git("log", "-1", "--format=%B")).toBe("--amend $(x)\n\n#1 é\n");
});

describe("the developer's checkout is left alone when it has", () => {
  const cases = {
    "an uncommitted edit": ["echo edit >> b.txt", "git stash"],
    "a merge under way": [
      "git switch -qc side; git commit -q --allow-empty -m s; git switch -q main; git merge -q --no-ff --no-commit side",
      "git merge --abort",
    ],
    "a rebase under way": [
      "git commit -q --allow-empty -m s; git rebase --exec false HEAD~ || true",
      "git rebase --abort",
    ],
    "an untracked file in the way": ["echo mine > n", "n"],
    "an ignored file in the way": ["echo secret > .env", ".env"],
    "a real node_modules where the agent made a symlink": [
      "mkdir node_modules; echo x > node_modules/x",
      "node_modules",
    ],
    "an ignored file where the agent made a folder": ["echo mine > folder", "folder"],
    "an edit hidden by assume-unchanged": ["git update-index --assume-unchanged a.txt; echo mine > a.txt", "a.txt"],
  };
  test.for(Object.entries(cases))("%s", ([, [setUp, named]]) => {
    const repo = scratchRepo({ files: { ".gitignore": ".env\nnode_modules/\n", "a.txt": "a\n", "b.txt": "b\n" } });
    repo.session(
      "s",
      "echo n > n; echo theirs > .env; git add -f .env; ln -s /tmp node_modules; mkdir folder; echo f > folder/f; echo s >> a.txt",
    );
    repo.sh(setUp);
    const files = () => stateOf(repo) + repo.sh("cat a.txt .env n folder node_modules/x 2>&1 || true");
    const before = files();
    const { status, stderr } = repo.tryGz("get", "s");
    expect(status).toBe(4);
    expect(stderr).toContain(named);
    expect(files()).toBe(before);
  });
});

test("untracked files elsewhere do not block, and a file may become a folder or a symlink", () => {
  const repo = scratchRepo({ files: { file: "f\n", "folder/inner": "i\n", "gone/inner": "g\n" } });
  repo.session("s", "rm file; mkdir file; echo x > file/x; rm -r folder gone; echo y > folder; ln -s file gone");
  repo.write("notes", "mine\n");
  repo.gz("get", "s");
  expect(repo.sh("cat file/x folder notes; git status --porcelain")).toBe("x\ny\nmine\n?? notes");
  expect(lstatSync(repo.path("gone")).isSymbolicLink()).toBe(true);
});

describe("a conflict", () => {
  function conflicted() {
    const repo = scratchRepo();
    const session = repo.session("s", "echo theirs > a.txt; echo n > n");
    repo.commit({ "a.txt": "ours\n" });
    return { repo, worktree: repo.at(session.path), before: stateOf(repo) };
  }

  test.for([[[]], [["--squash"]]])("with %j is predicted, and leaves both sides intact", ([flags]) => {
    const { repo, worktree, before } = conflicted();
    expect(repo.json("list").sessions[0].change).toMatchObject({ merge: "conflicts", conflicts: ["a.txt"], behind: 1 });
    const { status, stdout } = repo.tryGz("get", "s", "--json", ...flags);
    expect(status).toBe(3);
    expect(JSON.parse(stdout).error).toMatchObject({
      code: "conflict",
      files: ["a.txt"],
      hints: expect.arrayContaining([expect.stringContaining("session path s")]),
    });
    expect(stateOf(repo)).toBe(before);
    expect(worktree.read("a.txt")).toBe("theirs\n");
  });

  test.for([[[]], [["--squash"]]])(
    "left in the base with %j is undone by the command that is printed, and by undo",
    ([flags]) => {
      const { repo, before } = conflicted();
      const { error } = repo.json("get", "s", "--leave-conflicts", ...flags);
      expect(repo.git("status", "--porcelain")).toBe("UU a.txt\nA  n");
      expect(repo.read("a.txt")).toMatch(/^<{7}.*\nours\n={7}\ntheirs\n>{7}/);
      repo.sh(error.hints.at(-1).replace("Or give up: ", ""));
      expect(repo.git("status", "--porcelain")).toBe("");
      repo.tryGz("get", "s", "--leave-conflicts", ...flags);
      repo.gz("undo");
      expect(stateOf(repo)).toBe(before);
    },
  );

  test("resolved by hand in a squash counts as integrated", () => {
    const { repo } = conflicted();
    repo.tryGz("get", "s", "--leave-conflicts", "--squash");
    repo.sh("echo both > a.txt; git add a.txt; git commit -q --no-edit");
    expect(repo.json("show", "s").state).toBe("integrated");
  });

  test("moves into the worktree with sync, and blocks get until it is resolved", () => {
    const { repo, worktree, before } = conflicted();
    expect(repo.tryGz("sync", "s").status).toBe(3);
    expect(stateOf(repo)).toBe(before);
    expect(worktree.git("status", "--porcelain")).toBe("UU a.txt");
    expect(repo.json("get", "s").error.message).toContain("unresolved conflicts");
    worktree.git("add", "a.txt");
    expect(repo.json("get", "s").error.message).toContain("unresolved conflicts");
    worktree.write("a.txt", "both\n");
    expect(repo.json("read", "s").diff).toContain("-ours\n+both");
    repo.gz("get", "s", "--squash");
    expect(repo.sh("cat a.txt n")).toBe("both\nn");
  });
});

describe("the developer's hooks and signing", () => {
  test.for([[[]], [["--squash"]]])("can reject the final commit of %j, and the base is as it was", ([flags]) => {
    const repo = scratchRepo();
    const { branch } = repo.session("s", "echo n > n; rm b.txt; echo more >> a.txt");
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho formatted >> a.txt; echo no way >&2; exit 1\n", 0o755);
    const before = stateOf(repo);
    const { status, stderr } = repo.tryGz("get", "s", ...flags);
    expect(status).toBe(1);
    expect(stderr).toContain("no way");
    expect(stateOf(repo)).toBe(before);
    expect(repo.git("show", `${branch}:n`)).toBe("n");
    expect(repo.git("show", `${stderr.match(/refs\/gz-ia\/rescued\/\S+/)[0]}:a.txt`)).toContain("formatted");
  });

  test("a broken signer and no identity do not stop work being saved", () => {
    const repo = scratchRepo();
    const { branch } = repo.session("s", "echo n > n");
    repo.sh(
      "git config commit.gpgSign true; git config gpg.program false; git config --global --remove-section user; git config user.useConfigOnly true",
    );
    expect(repo.tryGz("get", "s").status).toBe(1);
    expect(repo.has("n")).toBe(false);
    expect(repo.git("show", `${branch}:n`)).toBe("n");
    repo.gz("delete", "s");
  });

  test("signs the merge", () => {
    const repo = scratchRepo();
    repo.session("s", "echo n > n");
    const signer = `#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n'\n`;
    repo.write("../signer", signer, 0o755);
    repo.sh('git config commit.gpgSign true; git config gpg.program "$1"', repo.path("../signer"));
    repo.gz("get", "s");
    expect(repo.git("cat-file", "commit", "HEAD")).toContain("gpgsig");
  });

  test("run as they were, not as the agent rewrote them", () => {
    const repo = scratchRepo();
    repo.write("hooks/pre-commit", '#!/bin/sh\necho old >> "$HOME/ran"\n', 0o755);
    repo.commit({});
    repo.git("config", "core.hooksPath", "hooks");
    repo.session(
      "s",
      "sed -i.bak s/old/new/ hooks/pre-commit; rm hooks/*.bak; cp -p hooks/pre-commit hooks/post-merge",
    );
    repo.gz("get", "s");
    expect(repo.read(`${repo.home}/ran`)).toBe("old\n");
    expect(repo.read("hooks/post-merge")).toContain("new");
    expect(repo.git("status", "--porcelain")).toBe("");
  });
});

test("a repository that the agent made in a subfolder is refused, with a fix that works", () => {
  for (const extra of ["true", "git add f; git commit -qm inner; cd ..; git add app 2>/dev/null"]) {
    const repo = scratchRepo();
    repo.session("s", `git init -q app; cd app; echo f > f; ${extra}`);
    expect(repo.json("read", "s").warnings.join()).toContain("app is a git repository of its own");
    const { error } = repo.json("get", "s");
    expect(error).toMatchObject({ code: "refused", files: ["app"] });
    repo.sh(error.hints[0].replace(/^.*?history: /, ""));
    repo.gz("get", "s");
    expect(repo.read("app/f")).toBe("f\n");
  }
});

describe("a session that began from commits which the target lacks", () => {
  function fromFeature() {
    const repo = scratchRepo();
    repo.sh("git switch -qc feature; echo f > f; git add f; git commit -qm 'feature work'; git switch -q main");
    repo.session("s", "echo n > n", "--base", "feature");
    return repo;
  }

  test("is stopped, and --only-session leaves them out for good", () => {
    const repo = fromFeature();
    const { status, stderr } = repo.tryGz("get", "s");
    expect(status).toBe(4);
    expect(stderr).toMatch(/feature work[\s\S]*--only-session[\s\S]*--with-ancestors/);
    repo.gz("get", "s", "--only-session");
    repo.gz("exec", "s", "--", "sh", "-c", "echo more >> n");
    repo.gz("get", "s");
    expect([repo.read("n"), repo.has("f")]).toEqual(["n\nmore\n", false]);
    repo.git("merge", "-q", "feature");
    expect(repo.has("f")).toBe(true);
  });

  test("--with-ancestors takes them too", () => {
    const repo = fromFeature();
    repo.gz("get", "s", "--with-ancestors");
    expect(repo.sh("cat f n")).toBe("f\nn");
  });

  test("is what an amend in the base makes", () => {
    const repo = scratchRepo();
    repo.commit({ "b.txt": "mistake\n" });
    repo.session("s", "echo n > n");
    repo.sh("echo right > b.txt; git commit -qa --amend -m fixed");
    expect(repo.tryGz("get", "s").status).toBe(4);
    repo.gz("get", "s", "--only-session");
    expect(repo.sh("cat b.txt n")).toBe("right\nn");
  });
});

test.for([[[]], [["--squash"]], [["--squash", "--message", "mine"]]])(
  "after %j, a second get brings only the new work",
  ([flags]) => {
    const repo = scratchRepo({ files: { "a.txt": "1\n2\n3\n4\n5\n6\n7\n8\n" } });
    repo.session("s", "sed -i.bak 's/1/one/; s/8/eight/' a.txt; rm a.txt.bak; echo t > temporary");
    repo.gz("get", "s", ...flags);
    repo.commit({ "a.txt": repo.read("a.txt").replace("eight", "EIGHT") });
    repo.gz("exec", "s", "--", "sh", "-c", "sed -i.bak s/one/uno/ a.txt; rm a.txt.bak temporary");
    expect(repo.json("show", "s")).toMatchObject({ state: "done", change: { merge: "clean", files: 2 } });
    expect(repo.json("prune").actions).toEqual([]);
    repo.gz("get", "s", ...flags);
    expect([repo.read("a.txt"), repo.has("temporary")]).toEqual(["uno\n2\n3\n4\n5\n6\n7\nEIGHT\n", false]);
    repo.gz("sync", "s");
    expect(repo.at(repo.gz("path", "s")).read("a.txt")).toBe(repo.read("a.txt"));
    expect(repo.json("show", "s").state).toBe("integrated");
  },
);

test("a working session is refused without --force", async () => {
  const repo = scratchRepo();
  const { path } = repo.json("run", "-b", "--name", "s", "--", "sh", "-c", "echo n > n; sleep 300");
  await eventually(() => repo.has(`${path}/n`) && repo.read(`${path}/n`));
  expect(repo.tryGz("get", "s").status).toBe(4);
  repo.gz("get", "s", "--force");
  expect(repo.read("n")).toBe("n\n");
});

test("get integrates what was reviewed", () => {
  const repo = scratchRepo();
  repo.session("s", "echo 1 > one");
  const { snapshot } = repo.json("read", "s");
  repo.gz("exec", "s", "--", "sh", "-c", "echo 2 > two");
  repo.git("gc", "-q", "--prune=now");
  expect(repo.tryGz("get", "s", "--expect", snapshot).status).toBe(4);
  expect(repo.tryGz("get", "s", "--dry-run").stderr).toContain("changed since you last read it");
  const since = repo.json("read", "s", "--since-read");
  expect(since.files).toMatchObject([{ path: "two" }]);
  expect(repo.json("get", "s", "--expect", since.snapshot).results).toMatchObject([
    { outcome: "integrated", warnings: [] },
  ]);
});
