import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { at, backgroundWorkEnds, eventually } from "../../support/scratch.ts";
import { sandboxRepo } from "./support.ts";

const PLANT =
  'for folder in . ~ "$(git rev-parse --git-dir)" /run/gz-ia/cache; do touch "$folder/planted.test.js"; done';
const planted = (repo) => repo.sh("find -L . -name planted.test.js");

test("nothing that a sandbox writes lies in the checkout, deleted or not, and uninstall takes it all", async (t) => {
  const repo = sandboxRepo(t);
  const { path } = repo.session("job", PLANT, "--sandbox");
  expect(repo.gz("path", "job")).toBe(path);
  repo.gz("check", "job", "--command", PLANT);
  repo.at(path).git("init", "-q", "nested");
  expect(repo.at(`${path}/nested`).json("list").sessions).toMatchObject([{ name: "job" }]);
  expect(planted(repo)).toBe("");

  repo.gz("delete", "job");
  expect(planted(repo)).toBe("");
  await backgroundWorkEnds(repo);
  repo.at(repo.sh('echo "$(dirname "$1")"/.trash/*', path)).gz("restore", "job");
  repo.gz("exec", "job", "--", "sh", "-c", "ls planted.test.js ~/planted.test.js");

  repo.gz("uninstall", "--force");
  expect(repo.sh("find ~ -mindepth 1 ! -name .gitconfig ! -name .local ! -name share")).toBe("");
});

test("`worktrees` puts a sandboxed session back in the checkout", (t) => {
  const repo = sandboxRepo(t);
  repo.write(join(repo.home, ".config/gz-ia/config.toml"), 'worktrees = ".harness/worktrees"');
  const [session, other] = [repo.sandboxed(), repo.sandboxed()];
  expect(session.path).toBe(repo.path(`.harness/worktrees/${session.id}`));
  session.sh('git commit -q --allow-empty -m works; test ! -e "$1"', other.path);
});

test("a session that is resumed with --sandbox moves out, and its old path still works inside", (t) => {
  const repo = sandboxRepo(t);
  repo.write(
    "../agent",
    '#!/bin/sh\ntest -e first || exec sh -c "pwd > first"\ntouch "$(cat first)/planted.test.js"',
    0o755,
  );
  repo.write(join(repo.home, ".config/gz-ia/config.toml"), `[providers.shell]\ncommand = ["${repo.path("../agent")}"]`);
  const before = repo.json("run", "--name", "job", "-p", "shell", "-i", "Begin");
  const after = repo.json("resume", "job", "--sandbox", "-i", "Go on");
  expect([before.path.startsWith(repo.dir), after.path.startsWith(repo.dir)]).toEqual([true, false]);
  expect(planted(repo)).toBe("");
  expect(repo.at(after.path).sh("ls")).toBe("a.txt\nb.txt\nfirst\nplanted.test.js");
});

test("a moved repository keeps its sessions, and a copy never touches the original's", async (t) => {
  const repo = sandboxRepo(t);
  const { id, path } = repo.session("job", "echo one > work; git add work; git commit -qm work", "--sandbox");
  repo.session("deleted", "echo two > work", "--sandbox");
  repo.gz("delete", "deleted");
  await backgroundWorkEnds(repo);
  const running = repo.startGz(["exec", id, "--", "sh", "-c", "echo ready; read -r _; echo survived"]);
  await eventually(() => running.output.stdout.includes("ready"));

  repo.sh("cp -a . ../copy");
  const copy = repo.at("../copy");
  copy.gz("delete", "job");
  for (const name of ["job", "deleted"]) copy.gz("restore", name);
  expect(copy.gz("exec", "job", "--", "cat", "work")).toBe("one");
  expect(copy.gz("exec", "deleted", "--", "cat", "work")).toBe("two");
  copy.gz("uninstall", "--force");
  running.child.stdin.end("\n");
  expect((await running.done).stdout).toContain("survived");
  await backgroundWorkEnds(repo);

  const moved = at(join(repo.root, "moved"), repo.env);
  repo.sh('mv "$PWD" ../moved');
  moved.gz("restore", "deleted");
  expect(moved.gz("exec", "job", "--", "git", "log", "-1", "--format=%s")).toBe("work");
  expect(moved.at(path).gz("path", "job")).toBe(path);
});

test("on another file system than the home folder, sessions stay on the repository's", (t) => {
  const repo = sandboxRepo(t);
  const disk = repo.sh("mktemp -d /dev/shm/gz-ia-test-XXXXXX");
  onTestFinished(() => void repo.at("/").run(["rm", "-rf", disk]));
  const { path } = JSON.parse(
    repo.run(["gz-ia", "new", "--sandbox", "--json"], { env: { XDG_DATA_HOME: disk } }).stdout,
  );
  onTestFinished(() => void repo.at("/").run(["rm", "-rf", join(path, "../..")]));
  expect(path).toMatch(/\/\.gz-ia-\d+\/repo-/);
  expect(repo.sh('stat -c %d . "$1" | uniq | wc -l', path)).toBe("1");
});
