import { expect, test } from "vitest";
import { eventually } from "../../support/scratch.ts";
import { BAD_MODULES, PRELUDE } from "./oddities.ts";
import { requireHealthy, sandboxRepo } from "./support.ts";

const TROUBLE = "could not be brought up to date";
const paths = (review) => review.files.map(({ path }) => path);

test("index entries that fsck would refuse stay inside, and the rest crosses", (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  const { stderr } = session.trySh(`${PRELUDE} echo x > good; git add good; git commit -qm good
    echo x > staged; git add staged
    git update-index --add --cacheinfo 100644,$(git rev-parse HEAD^{tree}),odd
    stage 100644 $(git rev-parse HEAD) z-commit; stage 100644 ${"1".repeat(40)} z-missing
    stage 100644 $(blob ${BAD_MODULES}) z/.gitmodules
    stage 100644 $(blob x) z-twice; stage 100644 $(blob y) z-twice 1
    stage 100644 $(blob x) @@@@; git update-index --skip-worktree @@@@; rename_entry ../x`);
  expect(stderr).toContain("staged for odd, z-commit, z-missing and 3 more stays in the sandbox");
  expect(session.outside.git("ls-files")).toBe("a.txt\nb.txt\ngood\nstaged");
  expect(repo.git("log", "-1", "--format=%s", session.branch)).toBe("good");
  expect(repo.tryGz("list").stderr).toBe("");
  requireHealthy(repo);

  repo.sh(stderr.match(/Unstage it: (.*)/)[1]);
  expect(session.outside.git("status", "--short")).toBe("?? staged");
  repo.gz("delete", session.id);
  requireHealthy(repo);
});

test("no ref gets an unsound commit, and none of its objects is left behind", (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  const signed = (signature) => `point $branch $(commit $(git rev-parse HEAD^{tree}) '${signature}')`;
  for (const [script, reason] of [
    [`point $branch $(commit $(tree 100644 .gitmodules $(blob ${BAD_MODULES})))`, "gitmodulesUrl"],
    [signed("A <a@example.com> 1 +051800"), "badTimezone"],
    [signed("A <a@example.com> 99999999999 +0000"), "dated later"],
    ["point $branch $(commit $(bomb 9))", "over a million paths"],
    ["point MERGE_HEAD $(blob text)", "is not a commit"],
  ]) {
    const { stdout, stderr } = session.trySh(
      `${PRELUDE} point $branch ${session.baseCommit}; ${script}; cat $dir/MERGE_HEAD || cat $dir/$branch`,
    );
    expect(stderr).toContain(reason);
    expect(repo.git("rev-parse", session.branch)).toBe(session.baseCommit);
    expect(repo.run(["git", "cat-file", "-e", stdout.trim()]).status).toBe(1);
    repo.git("fsck");
  }
  repo.gz("delete", session.id);
  requireHealthy(repo);
});

test("a commit of many files crosses as a pack, and a merge of a tag is concluded outside", (t) => {
  const repo = sandboxRepo(t);
  repo.sh("git switch -qc release; echo x > r; git add r; git commit -qm r; git tag -am v1 v1; git switch -q main");
  const session = repo.sandboxed();
  session.sh("for n in $(seq 120); do echo $n > f$n; done; git add .; git commit -qm many; git merge --no-commit v1");
  expect(repo.git("count-objects", "-v")).toMatch(/^packs: 1$/m);
  repo.gz("get", session.id);
  expect(repo.read("f120")).toBe("120\n");
  repo.git("merge-base", "--is-ancestor", "v1", "main");
  requireHealthy(repo);
});

test("in a partial clone, commits that name a blob which was never fetched cross, beside a stash", (t) => {
  const origin = sandboxRepo(t);
  origin.sh(`git config uploadpack.allowFilter true; git clone -q --filter=blob:none -n "file://$PWD" ../clone
    cd ../clone; git sparse-checkout set --no-cone /a.txt /many; git checkout -q main`);
  const clone = origin.at("../clone");
  const script = `mkdir many; for n in $(seq 120); do echo $n > many/$n; done; git add many; git commit -qm many
    echo x > a.txt; git stash -q`;
  const { stdout, stderr } = clone.tryGz("run", "--sandbox", "--json", "--", "sh", "-ec", script);
  expect(stderr).not.toContain(TROUBLE);
  expect(clone.git("log", "-1", "--format=%s", JSON.parse(stdout).branch)).toBe("many");
  clone.git("fsck");
});

test("what a side branch, a stash or a tag borrows outlives the developer's branches", (t) => {
  const repo = sandboxRepo(t);
  const names = ["stood-on", "picked", "stashed"];
  for (const name of names)
    repo.sh("git switch -qc $1 main; echo $1 > $1; git add $1; git commit -qm $1; git switch -q main", name);
  repo.sh("git tag -am note v1; git gc -q");
  const session = repo.sandboxed();
  // Its own gc drops each object that it can borrow.
  session.sh(`${PRELUDE} git checkout -q stashed -- stashed; git stash -q; echo x > a.txt; git stash -q; g tag mine v1
    git switch -qc ${session.branch}-side stood-on; git cherry-pick picked; git switch -q ${session.branch}; git gc -q`);
  repo.gz("delete", session.id);
  repo.sh(`git branch -qD ${names.join(" ")}; git tag -d v1; git reflog expire --expire=now --all`);
  requireHealthy(repo);
  repo.gz("restore", session.id);

  const side = `${session.branch}-side`;
  expect(session.sh(`git show ${side}:stood-on ${side}:picked stash@{1}:stashed`)).toBe(names.join("\n"));
  session.sh("git cat-file -e mine; git rev-list --objects --all >/dev/null");
});

test("locks are left to a running sandbox, and cleared once it is killed", async (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  const run = session.start(
    `${PRELUDE} for file in HEAD index $branch; do point $file.lock ""; done; echo ready; sleep 100`,
  );
  await eventually(() => run.output.stdout.includes("ready"));
  session.outside.commit({ outside: "x" });
  const [, lock] = repo.tryGz("read", session.id).stderr.match(/Unable to create '(.*?)'/);
  expect(repo.has(lock)).toBe(true);
  expect(repo.gz("doctor")).toContain(`gz-ia kill ${session.id}`);
  run.child.kill("SIGKILL");
  await run.done;

  expect(session.trySh("git commit -q --allow-empty -m after; git status --short; cat outside")).toMatchObject({
    status: 0,
    stdout: "x",
    stderr: expect.not.stringContaining(TROUBLE),
  });
});

test.for([
  ["a corrupt index", 'echo junk > "$dir/index"'],
  ["no permissions", 'chmod 000 "$dir"'],
  [
    "a pipe among the objects that it borrows",
    'mkdir -p $dir/x/info; mkfifo $dir/x/info/alternates; echo $dir/x >> "$dir/objects/info/alternates"',
  ],
])("a private directory with %s is warned of once, and doctor rebuilds it", ([name, damage], t) => {
  const repo = sandboxRepo(t);
  if (name === "no permissions" && process.getuid() === 0) damage += '; echo junk > "$dir/HEAD"';
  const session = repo.sandboxed();
  session.sh("echo x > early; git add early; git commit -qm early; echo stashed > a.txt; git stash -q");
  const { stderr } = session.trySh(`${PRELUDE} echo x > late; git add late; ${damage}`);
  expect(stderr.split(TROUBLE)).toHaveLength(2);
  expect(stderr).toContain("gz-ia doctor --fix");
  expect(stderr).not.toContain("/run/gz-ia");
  expect(repo.tryGz("list").stderr).toBe("");
  expect(repo.json("read", session.id).warnings.join()).toContain("sandbox");
  expect(repo.gz("doctor")).toContain("cannot leave its sandbox");

  const [, wreck] = repo.tryGz("doctor", "--fix").stderr.match(/never came out, in (.*)/);
  expect(repo.has(wreck)).toBe(true);
  expect(repo.gz("doctor")).not.toContain("cannot leave its sandbox");
  if (name === "a corrupt index")
    expect(session.sh('git fetch -q "$1" refs/stash; git show FETCH_HEAD:a.txt', wreck)).toBe("stashed");
  session.sh("git add late; git commit -qm late");
  const review = repo.json("read", session.id);
  expect([review.commits.length, paths(review), review.warnings]).toEqual([2, ["early", "late"], []]);
});

test("with its notes of the last exchange torn, a session's commits on both sides are still joined", (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  session.sh("echo x > inside; git add inside; git commit -qm inside");
  repo.sh('for file in "$(cat .git/gz-ia/outside)"/sandboxes/*/agreed/session/*.json; do : > "$file"; done');
  session.outside.sh("echo x > outside; git add outside; git commit -qm outside");

  expect(paths(repo.json("read", session.id))).toEqual(["inside", "outside"]);
  expect(session.sh("git log --format=%s -2")).toBe("outside\ninside");
});
