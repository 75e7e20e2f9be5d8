import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { PROJECT } from "../../support/scratch.ts";
import { repoWithRemote } from "./support.ts";

const exec = (repo, id, script) => repo.gz("exec", id, "--", "sh", "-ec", script);
const subjects = (remote, branch) => remote.git("log", "--reverse", "--format=%s", `main..${branch}`).split("\n");

test("pushes the reviewed work as the developer's own, signed, and only ever moves the branch forward", (context) => {
  needs(context, "ssh-keygen");
  const { repo, remote } = repoWithRemote();
  repo.session("fix", "echo c > c.txt; git add -A; git commit -qm 'Add c'; echo d > d.txt");
  repo.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh; git config user.signingKey ~/key");
  repo.git("config", "commit.gpgSign", "true");
  repo.write(".git/hooks/pre-push", "#!/bin/sh\ncat >> ~/pushed\n", 0o755);
  repo.write("a.txt", "my own edit\n");
  const mine = () => repo.sh("git status --porcelain; git rev-parse HEAD; git tag; git branch --format='%(refname)'");
  const before = mine();

  const planned = repo.json("publish", "fix", "--dry-run");
  expect(planned).toMatchObject({ outcome: "planned", files: ["c.txt", "d.txt"], base: "origin/main" });
  expect(remote.git("branch", "--list", "fix")).toBe("");
  const first = repo.json("publish", "fix", "--expect", planned.snapshot);
  expect(first).toMatchObject({ remote: "origin", branch: "fix", commit: remote.git("rev-parse", "fix"), url: null });
  expect(subjects(remote, "fix")).toEqual(planned.commits.map(({ subject }) => subject));
  expect(remote.git("rev-parse", "fix^{tree}")).toBe(planned.snapshot);
  expect(repo.read("../home/pushed")).toContain(`${first.commit} refs/heads/fix`);
  expect(repo.json("publish", "fix")).toMatchObject({ outcome: "up-to-date", commit: first.commit });

  exec(repo, "fix", "echo e > e.txt; git add -A; git commit --no-gpg-sign -qm 'Add e'");
  expect(repo.tryGz("publish", "fix", "--expect", planned.snapshot).status).toBe(4);
  repo.gz("publish", "fix");
  exec(
    repo,
    "fix",
    "git rm -q e.txt; echo f > f.txt; git add -A; git commit --no-gpg-sign -q --amend -m 'Add f instead'",
  );
  repo.gz("publish", "fix");
  expect(subjects(remote, "fix")).toEqual(["Add c", "fix: add d.txt", "Add e", "Add f instead"]);
  expect(remote.git("rev-parse", "fix~2")).toBe(first.commit);
  expect(remote.git("ls-tree", "--name-only", "fix")).toBe("a.txt\nb.txt\nc.txt\nd.txt\nf.txt");
  const raw = remote.git("log", "--format=raw", "main..fix");
  expect(raw.match(/^gpgsig/gm)).toHaveLength(4);
  expect(raw).not.toMatch(/gz-ia@|Gz-Ia-Saved/);
  expect(mine()).toBe(before);

  const { operations } = repo.json("history");
  expect(operations.map(({ summary }) => summary)).toEqual(Array(3).fill("publish of fix to origin/fix"));
  expect(repo.json("undo", operations[0].id).error.message).toContain("cannot be undone");
});

test("refuses what should not leave, each with the way forward", () => {
  const { repo, remote } = repoWithRemote();
  remote.git("branch", "taken", "main");
  repo.commit({ "mine.txt": "private\n" }, "My unpushed commit");
  repo.session(
    "fix",
    "echo k > .env; git add -A; git commit -qm Oops; git rm -q .env; git commit -qm Undo; echo c > c",
  );
  const refusal = (...flags) => {
    const { error } = repo.json("publish", "fix", ...flags);
    return [error.code, error.message, ...error.hints, ...(error.files ?? [])].join("\n");
  };
  expect(refusal("--branch", "main")).toMatch(/^refused\nmain is the default branch/);
  expect(refusal("--branch", "taken")).toMatch(/^refused.*did not create.*--branch/s);
  expect(refusal("--branch=--all")).toMatch(/^usage/);
  expect(refusal("--remote", "nope")).toMatch(/^usage.*It has: origin/s);
  expect(refusal("--base", "nope")).toContain("has no branch nope");
  expect(refusal()).toMatch(/^refused.*My unpushed commit.*git push origin main/s);
  repo.git("push", "-q", "origin", "main");
  expect(refusal("--keep-commits")).toMatch(/^refused.*--allow-secrets\n\.env$/s);
  expect(repo.json("publish", "fix", "--keep-commits", "--allow-secrets", "--dry-run").files).toEqual([".env", "c"]);

  repo.write(".git/hooks/pre-push", "#!/bin/sh\necho not today >&2; exit 1\n", 0o755);
  expect(refusal("--squash")).toContain("not today");
  repo.sh("rm .git/hooks/pre-push");
  repo.write(".gz-ia/config.toml", '[publish]\nremote = "origin"\nbranch = "{user}/{name}"\n');
  expect(refusal("--squash")).toMatch(/^untrusted/);
  repo.gz("trust");
  const tokens = { GITEA_TOKEN: "x", GH_TOKEN: "x", GH_ENTERPRISE_TOKEN: "x", GITLAB_TOKEN: "x", NPM_TOKEN: "x" };
  const inside = repo.run(["gz-ia", "exec", "fix", "--", "sh", "-c", "env | grep TOKEN; gz-ia publish fix"], {
    env: tokens,
  });
  expect(inside).toMatchObject({ status: 4, stdout: "NPM_TOKEN=x\n" });
  expect(remote.git("branch", "--format=%(refname:short)")).toBe("main\ntaken");

  repo.run(["gz-ia", "publish", "fix", "--squash"], { env: { USER: "me" } });
  // What a squash left out stays out.
  exec(repo, "fix", "echo d > d");
  repo.gz("publish", "fix");
  expect(remote.git("log", "--format=", "--name-only", "main..me/fix")).toBe("d\nc");
});

test("never overwrites what someone else pushed: sync brings it in", () => {
  const { repo, remote, colleague } = repoWithRemote();
  repo.session("fix", "echo mine > a.txt");
  repo.gz("publish", "fix");
  const other = colleague();
  other.git("switch", "-q", "fix");
  const theirs = other.commit({ "a.txt": "mine, improved\n" }, "Improve");
  other.git("push", "-q");
  exec(repo, "fix", "echo c > c.txt");
  expect(repo.json("publish", "fix").error).toMatchObject({
    code: "refused",
    hints: [expect.stringMatching(/sync fix/)],
  });
  // Commits that are not pushed would stop the next publish, so this sync leaves them out.
  repo.commit({ "mine.txt": "private\n" });
  expect(repo.json("sync", "fix").outcome).toBe("merged");
  repo.gz("publish", "fix");
  expect(subjects(remote, "fix")).toEqual(["fix: change a.txt", "Improve", "fix: add c.txt"]);
  expect(remote.git("rev-parse", "fix^")).toBe(theirs);

  other.git("pull", "-q");
  other.commit({ "c.txt": "theirs\n" }, "Clash");
  other.git("push", "-q");
  exec(repo, "fix", "echo ours > c.txt");
  expect(repo.json("sync", "fix").error).toMatchObject({ code: "conflict", files: ["c.txt"] });
  exec(repo, "fix", "echo both > c.txt; git add c.txt");
  repo.gz("publish", "fix");
  expect(remote.git("show", "fix:c.txt")).toBe("both");
  expect(subjects(remote, "fix").slice(3)).toEqual(["Clash", "fix: change c.txt"]);
});

test("knows its branch after being killed between the push and writing that down", () => {
  const { repo, remote } = repoWithRemote();
  repo.session("fix", "echo c > c.txt");
  remote.write("hooks/post-receive", '#!/bin/sh\nrm "$0"; kill -KILL "$(cat ~/pid)"\n', 0o755);
  expect(repo.run(["sh", "-c", "echo $$ > ~/pid; exec gz-ia publish fix"]).signal).toBe("SIGKILL");
  expect(repo.json("publish", "fix")).toMatchObject({ outcome: "up-to-date", commit: remote.git("rev-parse", "fix") });
  expect(repo.json("history").operations).toHaveLength(1);
});

test.for([
  ["merge", "git merge -q --no-ff origin/fix -m Merged"],
  ["squash", "git merge -q --squash origin/fix; git commit -qm Squashed"],
  ["rebase", "git cherry-pick main..origin/fix"],
])("a %s on the remote makes the session integrated once the base has it", ([, merge]) => {
  const { repo, remote, colleague } = repoWithRemote();
  repo.session("fix", "echo changed > a.txt; git commit -qam 'Change a'; echo c > c.txt");
  repo.gz("publish", "fix");
  const other = colleague();
  other.commit({ "b.txt": "moved on\n" });
  other.sh("git push -q");
  repo.git("pull", "-q", "origin", "main");
  expect(repo.json("show", "fix")).toMatchObject({ state: "done", change: { files: 2 } });
  other.sh(merge);
  other.commit({ "a.txt": "changed again\n" });
  other.git("push", "-q");
  repo.git("pull", "-q", "origin", "main");
  expect(repo.json("show", "fix").state).toBe("integrated");

  exec(repo, "fix", "echo d > d.txt");
  repo.gz("sync", "fix");
  repo.gz("publish", "fix", "--branch", "more");
  expect(remote.git("log", "--format=", "--name-only", "main..more")).toBe("d.txt");
});

test("refuses unpushed commits that were merged into the session by hand", () => {
  const { repo } = repoWithRemote();
  const { path } = repo.session("fix", "echo c > c.txt; git add -A; git commit -qm 'Add c'");
  repo.commit({ "mine.txt": "private\n" }, "My unpushed commit");
  repo.git("-C", path, "merge", "-q", "--no-edit", "main");
  expect(repo.json("publish", "fix").error.message).toContain("My unpushed commit");
});

test("what was dropped stays on this machine, also after a branch that had it is deleted", () => {
  const { repo, remote } = repoWithRemote();
  repo.session(
    "fix",
    "touch c dump notes scrap; git add -A; git commit -qm Work; git rm -q scrap; git commit -qm Tidy",
  );
  repo.gz("drop", "fix", "--", "dump");
  repo.gz("publish", "fix");
  expect(remote.git("log", "--format=", "--name-only", "main..fix")).toBe("c\nnotes");
  remote.git("branch", "-D", "fix");
  repo.gz("drop", "fix", "--", "notes");
  repo.gz("publish", "fix");
  expect(remote.git("log", "--format=", "--name-only", "main..fix")).toBe("c");
});

test("a rewind past a sync does not revert what someone else pushed", () => {
  const { repo, remote, colleague } = repoWithRemote();
  repo.session("fix", "echo c > c.txt");
  repo.gz("publish", "fix");
  const other = colleague();
  other.git("switch", "-q", "fix");
  other.commit({ "theirs.txt": "theirs\n" }, "Their work");
  other.git("push", "-q");
  repo.gz("sync", "fix");
  exec(repo, "fix", "echo d > d.txt");
  repo.gz("publish", "fix");
  repo.gz("rewind", "fix", "1");

  expect(repo.json("publish", "fix").error.message).toContain("a push would revert");
  repo.gz("sync", "fix");
  repo.gz("publish", "fix");
  expect(remote.git("ls-tree", "--name-only", "fix")).toBe("a.txt\nb.txt\nc.txt\ntheirs.txt");
});

test("refuses a branch of the developer's that the agent merged, until the remote has it", () => {
  const { repo, remote } = repoWithRemote();
  repo.sh("git switch -qc private; echo p > p; git add p; git commit -qm 'My experiment'; git switch -q main");
  repo.session("fix", "git merge -q private; echo c > c.txt");
  expect(repo.json("publish", "fix").error).toMatchObject({ message: expect.stringContaining("My experiment") });

  repo.git("push", "-q", "origin", "private");
  repo.gz("publish", "fix");
  expect(remote.git("rev-parse", "fix^")).toBe(repo.git("rev-parse", "private"));
});

test("refuses a submodule's commit that its remote lacks, with commands that work", () => {
  const { repo } = repoWithRemote();
  repo.sh('git clone -q --bare . ../m; git submodule -q add "$PWD/../m" m; git commit -qm m; git push -q origin main');
  repo.session("fix", "git -C m commit -q --allow-empty -m inner");
  const { error } = repo.json("publish", "fix");
  expect(error.code).toBe("refused");

  for (const hint of error.hints) repo.sh(hint.slice(hint.indexOf(": ") + 2));
  expect(repo.json("publish", "fix")).toMatchObject({ outcome: "pushed", files: ["m"] });
});

test("goes where git push would, and is measured against the branch that is pulled from", () => {
  const { repo, remote } = repoWithRemote();
  repo.sh("git clone -q --bare . ../fork; git remote add mine ../fork; git config branch.main.pushRemote mine");
  repo.commit({ "newer.txt": "the fork is behind\n" });
  repo.git("push", "-q", "-u", "origin", "main");
  repo.session("fix", "echo c > c.txt");

  expect(repo.json("publish", "fix")).toMatchObject({ remote: "mine", base: "origin/main", outcome: "pushed" });
  expect(remote.git("branch", "--list", "fix")).toBe("");
  expect(repo.gz("show", "fix")).toMatch(/mine\/fix/);
});

test("pre-push sees the files that are pushed, which are only those that were chosen", () => {
  const { repo, remote } = repoWithRemote();
  repo.session("fix", "echo c > c.txt; echo d > d.txt");
  repo.write(".git/hooks/pre-push", "#!/bin/sh\nls > ~/seen\n", 0o755);
  repo.write("mine.txt", "untracked\n");
  const script = `const harness = await (await import(process.argv[1])).openHarness({ dir: "." });
    await harness.publish("fix", { paths: ["c.txt"] });`;
  repo.sh('node --input-type=module -e "$1" "$2"', script, `${PROJECT}/dist/index.js`);

  expect(repo.read("../home/seen")).toBe("a.txt\nb.txt\nc.txt\n");
  expect(remote.git("log", "--format=", "--name-only", "main..fix")).toBe("c.txt");
});
