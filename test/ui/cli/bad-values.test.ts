import { expect, test } from "vitest";
import { remedyFor } from "../../../src/runners/bubblewrap/remedies.ts";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { scratchRepo } from "../../support/scratch.ts";

test("a value that cannot work is a usage error that names it, and makes no session", () => {
  const repo = scratchRepo();
  repo.commit({ "c.txt": "three\n" }, "second");
  const values = {
    "--base": ["HEAD~..HEAD", "HEAD~...HEAD", "^HEAD", "@{upstream}", "HEAD@{99}", "HEAD:a.txt"],
    "--network": ["none,open", "example.com,none", "None", "example.com:70000", "a..b"],
  };
  for (const [flag, list] of Object.entries(values)) {
    for (const value of list)
      expect(repo.json("new", flag, value).error).toMatchObject({
        code: "usage",
        message: expect.stringContaining(`"${value}"`),
      });
  }
  for (const [setting, named] of [
    ['worktrees = "/proc/x"', "/proc/x"],
    ['sandbox.network = ["none"]', "sandbox.network"],
  ]) {
    repo.write(`${repo.home}/.config/gz-ia/config.toml`, setting);
    expect(repo.tryGz("new")).toMatchObject({ status: 2, stderr: expect.stringContaining(named) });
  }
  repo.write(`${repo.home}/.config/gz-ia/config.toml`, "");
  expect(repo.json("list").sessions).toEqual([]);
  expect(repo.at(repo.json("new", "--base", ":/first").path).git("log", "--format=%s")).toBe("first");
});

test("a writable folder that cannot be made is named", (t) => {
  const repo = sandboxRepo(t);
  repo.write(`${repo.home}/.config/gz-ia/config.toml`, 'sandbox.writable = ["/proc/x/y"]');

  expect(repo.tryGz("run", "--sandbox", "--", "true").stderr).toContain("/proc/x");
});

test("a git that is too old is told with the way to a newer one", () => {
  const repo = scratchRepo();
  const script = `#!/bin/sh\ncase "$*" in *version) echo git version 2.34.1 ;; *) exec ${repo.sh("command -v git")} "$@" ;; esac\n`;
  repo.write("../bin/git", script, 0o755);

  expect(repo.tryGz("new").stderr).toMatch(/2\.38 or newer.*2\.34\.1.*ppa:git-core/s);
});

const APPARMOR = { "kernel.apparmor_restrict_unprivileged_userns": "1" };

test.for([
  ["setting up uid map: Permission denied", false, APPARMOR, "bwrap-userns-restrict"],
  ["setting up uid map: Permission denied", true, APPARMOR, "--security-opt"],
  ["No space left on device", false, { ...APPARMOR, "user.max_user_namespaces": "0" }, "max_user_namespaces"],
  ["unexpected argument '--default-signal' found", true, APPARMOR, "gnu-coreutils"],
])(
  "the sandbox's complaint %s (in a container: %s) gets its own remedy",
  ([complaint, isContainer, switches, remedy]) => {
    expect(remedyFor(complaint, { isContainer, sysctl: (name) => switches[name] })).toContain(remedy);
  },
);

test("an empty path is not the whole session, and a path counts from any session's worktree", () => {
  const repo = scratchRepo();
  repo.session("job", "mkdir sub; echo uno > sub/new.txt");
  const other = repo.session("other", "mkdir sub; touch sub/else.txt");

  for (const command of ["get", "drop"]) expect(repo.tryGz(command, "job", "--", "").status).toBe(2);
  expect(repo.at(`${other.path}/sub`).gz("diff", "job", "--", "new.txt")).toContain("+uno");
});

test("a flag is not taken out of the middle of a command or a text in silence", () => {
  const repo = scratchRepo();
  repo.session("job", "echo uno > a.txt");
  const told = (...args) => repo.tryGz(...args).stderr;

  expect(told("exec", "job", "echo", "--json", "topic")).toContain("which leaves: echo topic");
  expect(told("exec", "job", "echo", "test", "--", "--watch")).toContain("which leaves: echo test --watch");
  expect(told("comment", "job", "a.txt", "use", "--json", "here")).toContain("which leaves: use here");
  expect(told("comment", "job", "a.txt", "- first point")).toContain("put -- before");
  expect(told("comment", "job", "a.txt", "two", "words", "--json")).toBe("");
});
