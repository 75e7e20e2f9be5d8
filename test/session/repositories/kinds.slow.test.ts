import { expect, test } from "vitest";
import { backgroundWorkEnds, scratchRepo } from "../../support/scratch.ts";
import { EVERY_KIND_OF_WORK, PROJECT_FILES, stateOf } from "../../upkeep/recovery/work.ts";

/** A session's whole life in the checkout `base`, which is left as gz-ia found it. */
async function expectWholeLife(repo, base) {
  const config = () => base.git("config", "--list", "--local").split("\n").sort();
  const [before, configBefore] = [stateOf(base), config()];
  const session = base.session(
    "job",
    `${EVERY_KIND_OF_WORK}; ! git tag v9; ! git -C "$GZ_IA_BASE" commit --allow-empty -m x`,
  );
  const work = stateOf(base, session.path);
  expect(stateOf(base)).toBe(before);
  const { snapshot, files } = base.json("read", "job");
  expect(files.map(({ path }) => path)).toEqual(["a.txt", "b.txt", "committed.txt", "deep/er/new.txt", "link"]);

  base.gz("delete", "job");
  await backgroundWorkEnds(repo);
  base.git("gc", "--quiet", "--prune=now");
  base.gz("restore", "job");
  expect(stateOf(base, session.path)).toBe(work);

  for (const flags of [[], ["--squash", "--check", "test -e committed.txt"]]) {
    base.gz("get", "job", ...flags);
    expect(base.sh("git status --porcelain; git rev-parse HEAD^{tree}")).toBe(snapshot);
    expect(base.json("show", "job").state).toBe("integrated");
    base.gz("undo");
    expect(stateOf(base)).toBe(before);
  }
  base.gz("uninstall", "--force");
  expect([stateOf(base), config()]).toEqual([before, configBefore]);
}

/** Each script runs in a repository with two commits, and makes ../base. */
const CHECKOUTS = {
  "a linked worktree": "git worktree add -q -b side ../base",
  "a detached HEAD": "git clone -q . ../base; git -C ../base switch -qd",
  "a shallow clone": 'git clone -q --depth 1 "file://$PWD" ../base',
  "a partial clone": 'git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" ../base',
  "a worktree of a bare repository":
    "git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../base main",
  "a separate git directory": "git clone -q --separate-git-dir ../elsewhere . ../base",
  "a submodule": "git init -q ../outer; git -C ../outer submodule -q add ../repo inner; ln -s outer/inner ../base",
  "a path with spaces, quotes and accents": `name="l'été [1] \\"q\\" \\$x %s"; git clone -q . "../$name"; ln -s "$name" ../base`,
};

test.for(Object.keys(CHECKOUTS))("the base can be %s", async (kind) => {
  const repo = scratchRepo({ files: PROJECT_FILES });
  repo.commit({ "c.txt": "second\n" });
  repo.sh(CHECKOUTS[kind]);

  await expectWholeLife(repo, repo.at("../base"));
});

test("the repository can use SHA-256", async () => {
  const repo = scratchRepo({ files: PROJECT_FILES, init: ["--object-format=sha256"] });
  await expectWholeLife(repo, repo);
});

test("the repository can use reftable, where git has it, and otherwise gz-ia gives git's reason", async () => {
  const probe = scratchRepo();
  if (probe.run(["git", "init", "-q", "--ref-format=reftable", "../probe"]).status === 0) {
    const repo = scratchRepo({ files: PROJECT_FILES, init: ["--ref-format=reftable"] });
    return expectWholeLife(repo, repo);
  }
  probe.sh("git config core.repositoryFormatVersion 1; git config extensions.refStorage reftable");
  expect(probe.tryGz("run", "--", "touch", "stray")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("refstorage"),
  });
  expect(probe.has("stray")).toBe(false);
});

test("no setting or language of the user's changes a result", async () => {
  const repo = scratchRepo({ files: PROJECT_FILES });
  const settings = `color.ui=always diff.noprefix=true diff.renames=copies diff.external=false diff.relative=true
    diff.ignoreSubmodules=all status.showUntrackedFiles=no status.renames=false log.showSignature=true
    log.decorate=full format.pretty=oneline core.quotePath=true core.abbrev=4 core.splitIndex=true core.untrackedCache=true
    core.logAllRefUpdates=false index.version=4 merge.ff=only merge.autoStash=true merge.conflictStyle=diff3
    pull.rebase=true branch.autoSetupMerge=always commit.cleanup=scissors commit.verbose=true core.commentChar=G
    i18n.logOutputEncoding=UTF-16 submodule.recurse=true worktree.guessRemote=true worktree.useRelativePaths=false
    safe.bareRepository=explicit column.ui=always alias.status=!false`;
  for (const setting of settings.split(/\s+/)) repo.git("config", "--global", ...setting.split("="));
  Object.assign(repo.env, { LANGUAGE: "de", GIT_DIFF_OPTS: "-u0", GIT_PAGER: "false" });

  await expectWholeLife(repo, repo);
});

test("any legal file name goes through review, delete, restore and get", async () => {
  const repo = scratchRepo();
  const names = [
    "-rf",
    "--",
    "a b",
    "new\nline",
    "tab\t",
    'q"uote',
    "back\\slash",
    ":(glob)*",
    "*",
    "é",
    "e\u0301",
    "日本/語",
    " ",
  ];
  const script = `mkdir 日本; for name; do echo x > "./$name"; done; echo x > "$(printf 'latin1-\\351')"`;
  const { path } = repo.json("run", "--name", "job", "--", "sh", "-ec", script, "sh", ...names);
  const before = stateOf(repo, path);
  const { files, snapshot } = repo.json("read", "job");

  repo.gz("delete", "job");
  await backgroundWorkEnds(repo);
  repo.gz("restore", "job");
  expect(stateOf(repo, path)).toBe(before);
  repo.gz("get", "job");

  expect(files.map((file) => file.path).sort()).toEqual([...names, "latin1-\ufffd"].sort());
  expect(repo.sh("git status --porcelain; git rev-parse HEAD^{tree}")).toBe(snapshot);
  repo.gz("undo");
  expect(repo.gz("diff", "job", "--stat", "--", "*")).toContain("1 file changed");
});

test.for([
  ["has no commits", "git switch -q --orphan empty", {}, "git commit"],
  ["belongs to another user", "true", { GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" }, "safe.directory"],
  ["has a broken config", "echo '[' >> .git/config", {}, "bad config"],
])("where the repository %s, nothing runs and the fix is given", ([, script, env, fix]) => {
  const repo = scratchRepo();
  repo.sh(script);

  const result = repo.run(["gz-ia", "run", "--", "touch", "stray"], { env });

  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining(fix) });
  expect(repo.has("stray")).toBe(false);
});

test("a repository that was moved takes its sessions along, guarded", () => {
  const repo = scratchRepo();
  const [one, two] = ["one", "two"].map((name) => repo.session(name, `echo x > ${name}.txt`));
  repo.sh("mv ../repo ../moved");
  const moved = repo.at("../moved");

  expect(moved.tryGz("exec", "one", "--", "git", "tag", "v1").stderr).toContain("gz-ia: refused");
  expect(moved.gz("doctor")).toMatch(/lost track of the worktree of session two.*\n.*doctor --fix/);
  moved.gz("doctor", "--fix");

  expect(moved.at(`.harness/worktrees/${two.id}`).run(["git", "tag", "v1"]).stderr).toContain("gz-ia: refused");
  expect(moved.git("worktree", "list")).not.toContain("prunable");
  moved.gz("get", one.id, two.id, "--delete");
  expect(moved.sh("cat one.txt two.txt")).toBe("x\nx");
});
