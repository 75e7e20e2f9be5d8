import { join } from "node:path";
import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { eventually } from "../../support/scratch.ts";
import { sandboxRepo } from "./support.ts";

const COMMIT = 'echo "$1" > "$1"; git add -f "$1"; git commit -qm "$1"';
const subjects = (review) => review.commits.map(({ subject }) => subject);
const paths = (review) => review.files.map(({ path }) => path);

test.for([[], ["--object-format=sha256"]])("commits and the index come back, and no other ref does %s", (flag, t) => {
  const repo = sandboxRepo(t, { init: [flag].flat(), files: { "a.txt": "one\n", ".gitignore": "*.log\n" } });
  const session = repo.sandboxed();
  const refs = () => repo.git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/tags", "refs/stash");
  const before = refs();
  session.sh(`${COMMIT}; echo x > a.txt; git stash -q; git -c core.hooksPath=/dev/null tag mine`, "kept.log");
  session.sh("git config my.key 1; echo x > staged.log; git add -f staged.log");

  expect(repo.git("log", "-1", "--format=%s %an", session.branch)).toBe("kept.log Developer");
  expect(session.outside.git("status", "--short")).toBe("A  staged.log");
  expect(paths(repo.json("read", session.id))).toEqual(["kept.log", "staged.log"]);
  expect(refs()).toBe(before);
  expect(repo.read(".git/config")).not.toContain("[my]");
  expect(session.sh("git config my.key; git stash list | wc -l")).toBe("1\n1");
  repo.git("fsck", "--strict");
});

test("commits cross in both directions while the agent runs, and after its supervisor is killed", async (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  const waitFor = (subject) => `until git log --all --format=%s | grep -qx ${subject}; do sleep 0.1; done`;
  const run = session.start(
    `${COMMIT}; ${waitFor("outside")}; ${waitFor("base")}; until test -e go; do sleep 0.1; done
    rm go; git commit -q --allow-empty -m last; echo ready; sleep 100`,
    "inside",
  );
  await eventually(() => repo.git("log", "-1", "--format=%s", session.branch) === "inside");
  await eventually(() => session.outside.git("status", "--short", "--untracked-files=no") === "");
  session.outside.commit({ "developer.txt": "x" }, "outside");
  repo.commit({ "base.txt": "x" }, "base");
  expect(subjects(repo.json("read", session.id))).toEqual(["inside", "outside"]);
  session.outside.write("go", "");
  await eventually(() => run.output.stdout.includes("ready"));
  run.child.kill("SIGKILL");
  await run.done;

  expect(subjects(repo.json("read", session.id))).toEqual(["inside", "outside", "last"]);
  expect(session.sh("git status --short")).toBe("");
  repo.gz("get", session.id);
  expect(repo.read("inside")).toBe("inside\n");
});

test("when both sides commit unseen by each other, both commits are kept", async (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  const run = session.start(`echo ready; read go; ${COMMIT}; echo done; read go`, "inside");
  await eventually(() => run.output.stdout.includes("ready"));
  run.child.kill("SIGSTOP");
  session.outside.commit({ outside: "x" }, "outside");
  run.child.stdin.write("\n");
  await eventually(() => run.output.stdout.includes("done"));
  run.child.kill("SIGCONT");
  run.child.stdin.end("\n");
  expect((await run.done).status).toBe(0);

  expect(subjects(repo.json("read", session.id))).toEqual(expect.arrayContaining(["inside", "outside"]));
  expect(session.sh("git status --short; git ls-tree --name-only HEAD")).toBe("a.txt\nb.txt\ninside\noutside");
});

test("a conflict that sync leaves is resolved inside, and another session's branch merges", (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  session.sh("echo agent > a.txt");
  repo.commit({ "a.txt": "developer\n" });
  expect(repo.tryGz("sync", session.id).status).toBe(3);
  expect(session.sh("git status --short")).toBe("UU a.txt");
  session.sh("echo both > a.txt; git commit -qa --no-edit");
  repo.git("merge-base", "--is-ancestor", "main", session.branch);
  expect(session.outside.run(["git", "rev-parse", "-q", "--verify", "MERGE_HEAD"]).status).toBe(1);

  const child = repo.sandboxed();
  child.sh(COMMIT, "child");
  session.sh(`git merge -q --no-edit ${child.branch}`);
  repo.gz("get", session.id);
  expect([repo.read("a.txt"), repo.read("child")]).toEqual(["both\n", "child\n"]);
});

test("a stash or side branch keeps a session, and survives delete and restore", (t) => {
  const repo = sandboxRepo(t);
  const side = 'git switch -qc "harness/$GZ_IA_SESSION-side"; git commit -q --allow-empty -m side; git switch -q -';
  for (const [name, script, look] of [
    ["stash", "echo x > a.txt; git stash -qm stash", "git stash list --format=%s"],
    ["side", side, "git log --all --format=%s"],
  ]) {
    expect(repo.session(name, script, "--sandbox").state).toBe("done");
    expect(repo.json("read", name).warnings.join()).toMatch(/sandbox/);
    repo.gz("delete", name);
    repo.gz("restore", name);
    expect(repo.gz("exec", name, "--", "sh", "-c", `${look}; git status --short`).split("\n")).toContainEqual(
      expect.stringMatching(`${name}$`),
    );
  }
  expect(repo.session("idle", "git status; git log", "--sandbox").state).toBe("no-changes");
});

test("a scratch worktree's commit keeps a session, and a merge's autostash is warned of", (t) => {
  const repo = sandboxRepo(t);
  const scratch = "git worktree add -qd /tmp/scratch; git -C /tmp/scratch commit -q --allow-empty -m scratch";
  expect(repo.session("scratch", scratch, "--sandbox").state).toBe("done");

  repo.sh("git switch -qc other; git commit -q --allow-empty -m other; git switch -q main");
  const session = repo.sandboxed();
  session.sh("echo precious > b.txt; git merge -q --autostash --no-ff --no-commit other");
  session.outside.git("commit", "-qm", "merged");
  expect(repo.json("read", session.id).warnings.join()).toMatch(/sandbox holds/);
  expect(session.sh("git stash apply -q MERGE_AUTOSTASH; cat b.txt")).toBe("precious");
});

test("commits on a detached HEAD are reviewed and integrated", (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  session.sh(`git checkout -q --detach; ${COMMIT}; echo x > loose`, "detached");
  expect(subjects(repo.json("read", session.id))).toEqual(["detached"]);
  repo.gz("get", session.id);
  expect([repo.has("detached"), repo.has("loose")]).toEqual([true, true]);
});

test("nothing that the agent wrote runs during read, list, get or delete", (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  const marker = join(repo.root, "ran");
  session.sh(
    `arm() {
      dir=$(git rev-parse --absolute-git-dir); mkdir -p "$dir/hooks"
      printf '#!/bin/sh\\ntouch %s\\n' "$1" > "$dir/trap"; chmod +x "$dir/trap"
      for hook in reference-transaction post-index-change pre-commit post-merge; do cp "$dir/trap" "$dir/hooks/$hook"; done
      for key in core.fsmonitor core.pager filter.x.clean diff.x.textconv diff.external merge.x.driver core.alternateRefsCommand
      do git config $key "$dir/trap"; done
      echo '* filter=x diff=x merge=x' > .gitattributes
    }
    git commit -q --allow-empty -m work; git init -q nested
    (cd nested; echo x > f; git add f; git commit -qm f; echo y > f); git add nested 2>/dev/null
    (cd nested; arm "$1"); arm "$1"; echo changed > a.txt`,
    marker,
  );
  repo.commit({ "b.txt": "moved on\n" });
  expect(subjects(repo.json("read", session.id))).toEqual(["work"]);
  for (const command of ["show", "diff", "get"]) repo.tryGz(command, session.id);
  repo.gz("list");
  repo.gz("conflicts");
  repo.gz("delete", session.id);
  repo.gz("restore", session.id);
  expect(repo.has(marker)).toBe(false);
  expect(session.trySh("echo 'gitdir: nested/.git' > .git || rm .git").status).not.toBe(0);
});

test.for([
  ["emptied", 'rm -rf "$dir"/*'],
  ["with a pipe for its refs", 'rm "$dir/packed-refs"; mkfifo "$dir/packed-refs"'],
  ["with its refs linked to the base's", 'rm -r "$dir/refs"; ln -s "$GZ_IA_BASE/.git/refs" "$dir/refs"'],
  [
    "with a commit that has .git in its tree",
    `tree=$(printf '100644 blob %s\\t.git\\n' $(git rev-parse HEAD:a.txt) | git mktree)
    git update-ref HEAD $(git commit-tree -p HEAD -m bad $tree)`,
  ],
])("a private directory %s loses no files and changes no branch", ([, damage], t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  session.sh(COMMIT, "early");
  const branches = repo.git("for-each-ref", "refs/heads");
  const { stderr } = session.trySh(`echo x > late; dir=$(git rev-parse --git-dir); ${damage}`);
  expect(stderr).toContain("could not be brought up to date");
  expect(repo.git("for-each-ref", "refs/heads")).toBe(branches);
  expect(paths(repo.json("read", session.id))).toEqual(["early", "late"]);
  repo.gz("delete", session.id);
});

test("submodules can be committed to, and new ones added", (t) => {
  const repo = sandboxRepo(t);
  repo.sh(`git init -q ../library; git -C ../library commit -q --allow-empty -m library
    git submodule -q add "$PWD/../library" lib; git commit -qm lib`);
  const session = repo.sandboxed();
  const commit = session.sh(`cd lib; ${COMMIT}; git rev-parse HEAD; cd ..; git commit -qam bump`, "fix");
  session.sh('git submodule -q add "$(git config submodule.lib.url)" second; git commit -qm second');
  const review = repo.json("read", session.id);
  expect(paths(review)).toEqual([".gitmodules", "lib", "second"]);
  expect(review.diff).toContain(`+Subproject commit ${commit}`);
  expect(session.outside.git("status", "--short")).toBe("");
  repo.gz("delete", session.id);
  repo.gz("restore", session.id);
  expect(session.sh("git status --short; git -C lib log --format=%s")).toBe("fix\nlibrary");
});

test("LFS objects are read from the base, and new ones come back", (t) => {
  needs(t, "git-lfs");
  const repo = sandboxRepo(t);
  repo.sh("git lfs install; git lfs track '*.bin'");
  repo.commit({ "old.bin": "old\n" });
  const session = repo.sandboxed();
  expect(session.sh(`rm old.bin; git checkout -q old.bin; cat old.bin; ${COMMIT}`, "new.bin")).toBe("old");
  session.sh("git commit -q --allow-empty -m later; git rm -q new.bin; git commit -qm gone");
  expect(repo.git("show", `${session.branch}~:new.bin`)).toContain("git-lfs");
  repo.git("checkout", `${session.branch}~`, "--", "new.bin");
  expect(repo.read("new.bin")).toBe("new.bin\n");
});

test("what a shallow base fetches later can be read inside", (t) => {
  const origin = sandboxRepo(t);
  origin.sh('git clone -q --depth 1 "file://$PWD" ../clone');
  const clone = origin.at("../clone");
  clone.session("work", "touch new", "--sandbox");
  for (const subject of ["skipped", "newest"]) origin.git("commit", "-q", "--allow-empty", "-m", subject);
  clone.git("fetch", "-q", "--depth", "1");
  expect(clone.gz("exec", "work", "--", "git", "log", "--format=%s", "origin/main")).toBe("newest");
});

test("a shallow, sparse base works, with the project's hooks, and after it is moved", (t) => {
  const origin = sandboxRepo(t, { files: { "in/a": "a", "out/b": "b" } });
  origin.commit({ "in/c": "c" });
  origin.sh('git clone -q --depth 1 --sparse "file://$PWD" ../clone; git -C ../clone sparse-checkout set in');
  const clone = origin.at("../clone");
  clone.write(".git/hooks/commit-msg", '#!/bin/sh\necho hooked > "$1"\n', 0o755);
  clone.session("work", "echo x > in/d; git add -A; git commit -qm d; test ! -e out", "--sandbox");
  origin.sh("mv ../clone ../moved");
  const moved = origin.at("../moved");
  moved.tryGz("doctor", "--fix");
  moved.gz("exec", "work", "--", "git", "commit", "--allow-empty", "-m", "again");
  const review = moved.json("read", "work");
  expect([subjects(review), paths(review)]).toEqual([["hooked", "hooked"], ["in/d"]]);
});

test("a hook in the worktree, or one that the config defines, does not run the agent's script outside", (t) => {
  const repo = sandboxRepo(t, { files: { "hook.sh": "cat >/dev/null\n" } });
  repo.git("config", "core.hooksPath", ".");
  repo.sh(`git config hook.log.command "sh hook.sh"
    for event in reference-transaction post-index-change; do git config --add hook.log.event $event; done`);

  repo.gz(
    "run",
    "--sandbox",
    "--name",
    "job",
    "--",
    "sh",
    "-c",
    "echo 'touch ~/ran || true' | tee -a hook.sh > reference-transaction; chmod +x *; git add .; git commit -m x",
  );
  repo.gz("read", "job");
  repo.gz("delete", "job");

  expect(repo.has(`${repo.home}/ran`)).toBe(false);
});

test.for(["inside", "outside"])("half a rebase begun %s the sandbox is neither integrated nor rewound", (side, t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  for (const name of ["first", "second"]) session.sh(COMMIT, name);
  (side === "inside" ? session : session.outside).sh("! git rebase --exec false HEAD~2");

  expect(repo.json("read", session.id).warnings).toContain("The worktree is in the middle of a rebase.");
  expect(repo.tryGz("rewind", session.id, "1").status).toBe(4);
  const { status, stderr } = repo.tryGz("get", session.id);
  expect(status).toBe(4);

  repo.sh(stderr.match(/give it up: (.*)/)[1]);
  repo.gz("get", session.id);
  expect(repo.read("second")).toBe("second\n");
});
