import { expect, test } from "vitest";
import { repoWithRemote } from "../../land/publish/support.ts";
import { scratchRepo } from "../../support/scratch.ts";

test("check runs on the merged result and records it, and a session cannot record its own", () => {
  const repo = scratchRepo();
  const check = "test -e later.txt && ! test -e bad.txt";
  repo.session("good", "echo good > good.txt");
  repo.session("bad", "echo bad > bad.txt");
  repo.session("clash", "echo mine > later.txt");
  const head = repo.commit({ "later.txt": "later\n" });
  const branches = repo.git("branch", "-v");

  const run = repo.tryGz("check", "good", "bad", "clash", "--command", check, "--json");

  expect(run.status).toBe(5);
  expect(JSON.parse(run.stdout).results).toMatchObject([
    { name: "good", check: { status: "passed" } },
    { name: "bad", check: { status: "failed" } },
    { name: "clash", check: null, error: { code: "conflict" } },
  ]);
  expect([repo.git("rev-parse", "HEAD"), repo.git("branch", "-v")]).toEqual([head, branches]);
  expect(repo.tryGz("exec", "bad", "--", "gz-ia", "check", "bad", "--command", "true").status).toBe(4);
  expect(repo.tryGz("exec", "bad", "--", "sh", "-c", "rm bad.txt; gz-ia check bad").status).toBe(0);
  expect(repo.tryGz("get", "good", "--check", "false").status).toBe(5);
  expect(repo.json("list").sessions.map((session) => session.check)).toMatchObject([
    { command: check, status: "passed", attempts: 0 },
    { command: check, status: "outdated", attempts: 0 },
    null,
  ]);
});

test("get and publish warn of a failed check, also once the files have changed", () => {
  const { repo } = repoWithRemote();
  repo.session("s", "echo new > new.txt");
  const warnings = () =>
    [repo.json("get", "s", "--dry-run").results[0], repo.json("publish", "s", "--dry-run")].map(
      (plan) => plan.warnings,
    );

  expect(repo.tryGz("check", "s", "--command", "false").status).toBe(5);
  expect(warnings()).toEqual(Array(2).fill([expect.stringContaining("last check of session s failed")]));

  repo.gz("exec", "s", "--", "touch", "more.txt");
  expect(warnings()).toEqual(Array(2).fill([expect.stringContaining("failed, before its files changed")]));
});

test("compare shows each attempt, and which of them agree on each file", () => {
  const repo = scratchRepo();
  const one = repo.session("one", "echo same > a.txt; echo x > b.txt; sleep 0.3", "--check", "true");
  const two = repo.session("two", "echo same > a.txt; echo y > b.txt; echo extra > c.txt");

  const { sessions, ...files } = repo.json("compare", "one", "two");

  expect(sessions).toMatchObject([{ check: { status: "passed" }, change: { files: 2 } }, { change: { files: 3 } }]);
  expect(sessions[0].durationMs).toBeGreaterThanOrEqual(300);
  expect(files).toEqual({
    files: [
      { path: "b.txt", versions: [[one.id], [two.id]] },
      { path: "c.txt", versions: [[two.id]] },
    ],
    same: ["a.txt"],
  });
  expect(repo.gz("compare", "one", "two")).toMatch(/one +done +passed +2 files.*b.txt +1 +2\nc.txt +- +1\n/s);
});
