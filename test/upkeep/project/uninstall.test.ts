import { expect, test } from "vitest";
import { backgroundWorkEnds, scratchRepo } from "../../support/scratch.ts";

const TRACES = `cat .git/config .git/info/exclude; git for-each-ref; git worktree list; git status --porcelain --ignored
  find . -name '*gz-ia*' -o -name '*harness*' -o -name config.worktree`;

test("it refuses while work is not integrated, and then leaves everything as it was", async () => {
  const repo = scratchRepo();
  repo.write(".git/info/exclude", "mine\r\nno-newline");
  const before = repo.sh(TRACES);
  repo.session("job", "echo x > x.txt");
  repo.session("deleted", "echo y > y.txt");
  for (const args of [["delete", "deleted"], ["warm"], ["integrate", "claude"], ["read", "job"]]) repo.gz(...args);

  expect(repo.tryGz("uninstall")).toMatchObject({
    status: 4,
    stderr: expect.stringMatching(/not integrated: job\n.*--force/s),
  });
  repo.gz("get", "job");
  repo.gz("uninstall");

  await backgroundWorkEnds(repo);
  repo.git("reset", "-q", "--hard", "HEAD^");
  expect(repo.sh(TRACES)).toBe(before);
});

test("--force stops what runs, and keeps a worktree extension that the user had turned on", async () => {
  const repo = scratchRepo();
  repo.git("config", "extensions.worktreeConfig", "true");
  const before = repo.sh(TRACES);
  repo.gz("run", "-b", "--", "sleep", "600");

  expect(repo.tryGz("uninstall").status).toBe(4);
  repo.gz("uninstall", "--force");

  await backgroundWorkEnds(repo);
  expect(repo.sh(TRACES)).toBe(before);
});

test("it refuses to erase ignored files that a session made, but not caches or copies", async () => {
  const repo = scratchRepo({ files: { ".gitignore": "*.db\n.env\n__pycache__\n", ".worktreeinclude": ".env\n" } });
  repo.write(".env", "copied");
  const { path } = repo.session(
    "job",
    "echo x > x.txt; echo rows > made.db; mkdir -p p/__pycache__; touch p/__pycache__/c",
  );
  const idle = repo.session("idle", "echo rows > only.db");
  repo.gz("get", "job");
  await backgroundWorkEnds(repo);

  const { error } = repo.json("uninstall");
  expect(error.files).toEqual([`${path}/made.db`, `${idle.path}/only.db`]);
  repo.sh('rm "$@"', ...error.files);
  repo.gz("uninstall");
});
