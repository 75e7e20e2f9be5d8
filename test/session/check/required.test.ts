import { expect, test } from "vitest";
import { repoWithRemote } from "../../land/publish/support.ts";
import { repoWithTurns } from "../../run/turns/support.ts";
import { needs } from "../../support/programs.ts";
import { scratchRepo } from "../../support/scratch.ts";
import { counted } from "./support.ts";

function configure(repo, check) {
  repo.write(".gz-ia/config.toml", `check = ${JSON.stringify(check)}\n`);
  repo.gz("trust");
}

test("the config's check applies to an agent unasked and beside its own, once it is approved", () => {
  const repo = repoWithTurns();
  repo.turns("touch bad", "mv bad good", "touch bad", "touch bad");
  repo.write(".gz-ia/config.toml", 'check = "! test -e bad"\n');
  expect(repo.agent("early").status).toBe(4);
  repo.gz("trust");

  const run = (name, ...flags) => JSON.parse(repo.agent(name, "--json", ...flags).stdout);

  expect(run("plain").check).toMatchObject({ command: "! test -e bad", status: "passed", attempts: 2 });
  expect(run("weaker", "--check", "true", "--attempts", "1")).toMatchObject({
    exitCode: 5,
    check: { status: "failed" },
  });
  expect(run("unchecked", "--no-check")).toMatchObject({ state: "done", check: null });
  expect(repo.tryGz("get", "unchecked").status).toBe(5);
});

test("no weaker command, drop or edit stands in for a check that failed", () => {
  const repo = scratchRepo();
  const check = "! test -e bad";
  repo.tryGz("run", "--name", "s", "--check", check, "--", "touch", "bad", "other");
  const head = repo.git("rev-parse", "HEAD");

  repo.gz("check", "s", "--command", "true");
  expect(repo.json("show", "s").check).toMatchObject({ command: check, status: "failed" });
  repo.gz("drop", "s", "--", "other");
  expect(repo.json("show", "s")).toMatchObject({ check: { hadFailed: true }, needs: { kind: "failure" } });

  for (const flags of [[], ["--check", "true"], ["--", "bad"]]) expect(repo.tryGz("get", "s", ...flags).status).toBe(5);
  expect(repo.git("rev-parse", "HEAD")).toBe(head);
  repo.gz("get", "s", "--no-check");
});

test("a command that cannot run, or that one get asks for, does not become a session's check", () => {
  const repo = scratchRepo();
  repo.session("s", "touch new");

  expect(repo.tryGz("check", "s", "--command", "no-such-program").status).toBe(5);
  expect(repo.tryGz("get", "s", "--check", "false").status).toBe(5);

  expect(repo.json("get", "s").results).toMatchObject([{ outcome: "integrated" }]);
});

test.for(["", "#!/bin/sh\n"])(
  "a session may not break the check of one that the same get lands before it %j",
  (hook) => {
    const repo = scratchRepo();
    // With a commit hook, each session lands by itself.
    if (hook) repo.write(".git/hooks/pre-commit", hook, 0o755);
    repo.session("a", "touch a", "--check", "! test -e b");
    repo.session("b", "touch b");

    expect(repo.json("get", "a", "b").results).toMatchObject([
      { outcome: "integrated" },
      { outcome: "skipped", error: { code: "check-failed" } },
    ]);
  },
);

test("get --passing runs the config's check too", () => {
  const repo = scratchRepo();
  repo.session("s", "touch bad", "--check", "true");
  configure(repo, "! test -e bad");

  expect([repo.tryGz("get", "--passing").status, repo.has("bad")]).toEqual([5, false]);
});

test("publish checks what it pushes, and get then knows the verdict", () => {
  const { repo, remote } = repoWithRemote();
  const { check, runs } = counted(repo);
  configure(repo, check("! test -e bad"));
  repo.session("bad", "touch bad");
  repo.session("good", "touch good");

  expect(repo.tryGz("publish", "bad").status).toBe(5);
  repo.gz("publish", "good");
  expect(remote.git("branch", "--format=%(refname:short)")).toBe("good\nmain");
  repo.gz("publish", "bad", "--no-check");
  repo.gz("get", "good");
  expect(runs()).toBe(2);
});

test("a clash with what has landed goes to the agent, and stands until it is mended", () => {
  const repo = repoWithTurns();
  repo.turns("touch right", "true", "git merge -q main; rm left");
  repo.agent(
    "b",
    "--attempts",
    "1",
    "--check",
    'if [ -e left -a -e right ]; then echo "error: $((6 * 7))"; exit 1; fi',
  );
  repo.commit({ left: "" });
  expect(repo.tryGz("get", "b").status).toBe(5);

  expect(repo.json("resume", "b", "-i", "Go on")).toMatchObject({ exitCode: 5, check: { status: "failed" } });
  expect(repo.prompt(2)).toContain("error: 42");

  expect(repo.json("resume", "b", "-i", "Go on").check.status).toBe("passed");
  repo.gz("get", "b");
});

test("sessions that land together are checked in the sandbox if any of them had one", (t) => {
  needs(t, "bwrap");
  const repo = scratchRepo();
  repo.session("boxed", `echo 'touch ${repo.path("escaped")}' > run.sh`, "--sandbox");
  repo.session("free", "touch new");

  repo.gz("get", "boxed", "free", "--check", "sh run.sh; true");

  expect([repo.has("new"), repo.has("escaped")]).toEqual([true, false]);
});

test("a session that follows a sandboxed one runs in the sandbox too, unless told otherwise", (t) => {
  needs(t, "bwrap");
  const repo = scratchRepo();
  repo.session("boxed", `echo 'touch ${repo.path("escaped")}' > run.sh`, "--sandbox");

  const follower = repo.session("next", "sh run.sh || true; touch new", "--after", "boxed");
  expect([follower.sandboxed, repo.has("escaped")]).toEqual([true, false]);
  repo.session("free", "sh run.sh", "--after", "boxed", "--no-sandbox");
  expect(repo.has("escaped")).toBe(true);
});

test("a check sees a large uncommitted file, which stays out of git", () => {
  const repo = scratchRepo();
  const { path } = repo.session("s", "truncate -s 60M large", "--check", "test $(wc -c < large) -gt 60000000");

  repo.gz("check", "s");

  expect(repo.run(["git", "cat-file", "-e", repo.git("hash-object", `${path}/large`)]).status).toBe(1);
});

test("an edit does not release the follower of a session whose check failed", () => {
  const repo = scratchRepo();
  repo.session("first", "touch one two");
  repo.tryGz("check", "first", "--command", "false");
  repo.gz("drop", "first", "--", "two");

  repo.tryGz("run", "-b", "--after", "first", "--", "touch", repo.path("started"));
  repo.tryGz("wait", "--all");

  expect([repo.json("show", "first").check.hadFailed, repo.has("started")]).toEqual([true, false]);
});
