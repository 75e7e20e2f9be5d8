import { spawn } from "node:child_process";
import { expect, test } from "vitest";
import { later } from "../../support/clock.ts";
import { needs } from "../../support/programs.ts";
import { isRunning, scratchRepo } from "../../support/scratch.ts";

const names = (repo, ...flags) => repo.json("list", ...flags).sessions.map(({ name }) => name);

test("prune removes what is unchanged or integrated, and nothing that exists only in a session", () => {
  const repo = scratchRepo();
  repo.gz("new", "--name", "unchanged");
  for (const name of ["merged", "squashed", "went-on"]) repo.session(name, `echo x > ${name}.txt`);
  repo.gz("get", "merged");
  repo.gz("get", "squashed", "went-on", "--squash");
  repo.gz("exec", "went-on", "--", "touch", "more.txt");
  repo.session("clean-status", "echo x > x.txt; git add .; git commit -qm x; git revert --no-edit HEAD");
  repo.gz("run", "-b", "--name", "working", "--", "sleep", "600");

  expect(repo.json("prune", "--older-than", "1h").actions).toEqual([]);
  expect(repo.json("prune", "--dry-run").actions).toHaveLength(3);
  expect(names(repo)).toHaveLength(6);
  repo.gz("prune");

  expect(names(repo)).toEqual(["went-on", "clean-status", "working"]);
  expect(names(repo, "--deleted")).toEqual(["unchanged", "merged", "squashed"]);
  expect(repo.json("show", "went-on")).toMatchObject({ state: "done", change: { files: 1 } });
});

test("a deleted session expires after 30 days, and an archived one never does", () => {
  const repo = scratchRepo();
  const [deleted, idle] = ["deleted", "idle"].map((name) => repo.session(name, `echo ${name} > a.txt`));
  repo.gz("delete", "deleted");

  expect(later(repo, { days: 29 }).json("prune").actions).toEqual([]);
  expect(later(repo, { days: 31 }).json("prune").actions).toMatchObject([
    { id: idle.id, action: "archived" },
    { id: deleted.id, action: "expired" },
  ]);
  expect(later(repo, { days: 3650 }).json("prune").actions).toEqual([]);

  expect(repo.git("for-each-ref", "refs/gz-ia")).not.toContain(deleted.id);
  expect(repo.json("list", "--deleted").sessions).toMatchObject([{ name: "idle", expiresAt: null }]);
  repo.git("gc", "--quiet", "--prune=now");
  repo.gz("restore", "idle");
  expect(repo.at(idle.path).read("a.txt")).toBe("idle\n");
});

test("other people's worktrees, branches and locks are never touched", () => {
  const repo = scratchRepo();
  const session = repo.json("new", "--name", "locked");
  repo.git("worktree", "lock", "--reason", "pid 999999", session.path);
  repo.git("worktree", "add", "-q", "-b", "harness/0badc0de", ".harness/worktrees/0badc0de");
  repo.git("branch", "harness/mine");

  expect(repo.json("prune").actions).toMatchObject([{ id: session.id, action: "kept" }]);
  expect(repo.tryGz("delete", "locked")).toMatchObject({ status: 4, stderr: expect.stringContaining("pid 999999") });
  repo.git("worktree", "unlock", session.path);
  repo.gz("doctor", "--fix");
  repo.gz("uninstall", "--force");

  expect(repo.git("branch", "--format=%(refname:short)")).toBe("harness/0badc0de\nharness/mine\nmain");
  expect(repo.read(".harness/worktrees/0badc0de/a.txt")).toBe("one\n");
});

test("a record that names the base checkout, or a branch checked out there, does not get it removed", () => {
  const repo = scratchRepo();
  const [wrong, taken] = ["wrong", "taken"].map((name) => repo.session(name, "echo x > x.txt; git switch -qd"));
  const record = `.harness/sessions/${wrong.id}.json`;
  repo.write(record, JSON.stringify({ ...JSON.parse(repo.read(record)), path: repo.dir }));
  repo.git("switch", "-q", taken.branch);

  expect(repo.tryGz("delete", "wrong").status).toBe(4);
  expect(repo.tryGz("delete", "taken")).toMatchObject({ status: 0, stderr: expect.stringContaining("so it stays") });

  expect(repo.sh("git status --porcelain --branch; cat a.txt")).toBe(`## ${taken.branch}\none`);
});

test("a folder that cannot be moved stops the removal, with nothing removed", (t) => {
  const repo = scratchRepo();
  const session = repo.session("job", "echo x > x.txt");
  const asRoot = process.getuid() === 0;
  if (asRoot) needs(t, "setpriv");
  repo.sh("chmod a-w .harness/worktrees");

  const result = repo.run([...(asRoot ? ["setpriv", "--bounding-set=-dac_override"] : []), "gz-ia", "delete", "job"]);

  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("Nothing was removed") });
  expect(repo.json("list").sessions).toMatchObject([{ id: session.id, change: { files: 1 } }]);
  expect(names(repo, "--deleted")).toEqual([]);
});

test("a process that has been given a dead run's id is not signalled, and the run's lock is reclaimed", () => {
  const repo = scratchRepo();
  const { id, path } = repo.session("job", "echo x > x.txt");
  const bystander = spawn("sleep", ["600"], { env: repo.env });
  const run = { key: `${id}-00000000`, id, main: true, child: { pid: bystander.pid, started: "1" } };
  repo.write(`.git/gz-ia/runs/${run.key}.json`, JSON.stringify(run));
  repo.git("worktree", "lock", "--reason", "gz-ia: a command is running in this session", path);

  repo.gz("kill", "job");

  expect(repo.git("worktree", "list", "--porcelain")).not.toContain("locked");
  repo.gz("delete", "job");
  expect(isRunning(bystander.pid)).toBe(true);
});
