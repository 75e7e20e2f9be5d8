import { expect, test } from "vitest";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { scratchRepo } from "../../support/scratch.ts";

test(".worktreeinclude copies what lies around another worktree, and not the worktree", () => {
  const repo = scratchRepo({ files: { ".gitignore": ".claude/\n", ".worktreeinclude": ".claude/\n" } });
  repo.write(".claude/settings.local.json", "{}");
  repo.sh("git worktree add -q .claude/worktrees/other; git clone -q . .claude/plugin");

  const session = repo.at(repo.json("new").path);

  expect(session.sh("ls .claude")).toBe("plugin\nsettings.local.json");
});

test("a tool on the PATH runs in the sandbox though it lies in a hidden folder, whose other files stay hidden", (t) => {
  const repo = sandboxRepo(t);
  const home = repo.at(repo.home);
  for (const path of [".fly/v1/linked", ".docker/bin/direct", "../unpacked/temporary"])
    home.write(path, '#!/bin/sh\necho "${0##*/}"\n', 0o755);
  home.write(".fly/config.yml", "secret");
  home.sh(
    'ln -s v1 .fly/current; ln -s "$HOME/.fly/current/linked" ../unpacked/temporary "$HOME/.fly/config.yml" ../bin',
  );
  repo.env.PATH += `:${repo.home}/.docker/bin`;

  expect(repo.sandboxed().sh("linked; direct; temporary; ! cat ~/.fly/config.yml")).toBe("linked\ndirect\ntemporary");
});

test("git refuses to remove a linked base while it holds sessions, and no longer", () => {
  const repo = scratchRepo();
  repo.git("worktree", "add", "-q", "../base");
  const base = repo.at("../base");
  const { path } = base.session("one", "echo work > new.txt");
  base.gz("new", "--name", "two");
  const remove = () => repo.run(["git", "worktree", "remove", "../base"]);

  base.gz("delete", "two");
  expect(remove()).toMatchObject({ status: 128, stderr: expect.stringContaining("holds gz-ia sessions") });
  expect(repo.at(path).read("new.txt")).toBe("work\n");

  base.gz("delete", "one");
  base.gz("restore", "one");
  expect(remove().status).toBe(128);
  base.gz("uninstall", "--force");
  expect(remove().status).toBe(0);
});
