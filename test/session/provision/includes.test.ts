import { expect, test } from "vitest";
import { configure, newSession, nodeProject } from "./support.ts";

test("a secret is copied only when listed, and mentioned once", () => {
  const repo = nodeProject();
  repo.write(".env", "KEY=1\n");
  const first = newSession(repo);
  expect(first.has(".env")).toBe(false);
  expect(first.stderr).toMatch(/\.env was not copied[\s\S]*\.worktreeinclude/);
  expect(newSession(repo).stderr).not.toMatch(/\.env/);

  configure(repo, 'copy = ["./.env"]');
  expect(repo.session("reader", 'test "$(cat .env)" = KEY=1').state).toBe("no-changes");
});

test(".worktreeinclude takes gitignore syntax, as Windows saves it, and brings only ignored files", () => {
  const repo = nodeProject({ ".worktreeinclude": "\ufeff.env*\r\n# no\r\n\r\n!.env.prod \r\ncerts/\r\nnotes.txt\r\n" });
  const copied = [".env", "packages/lib/.env.été", "certs/deep/key.pem", "-new/.env $(x)"];
  const left = [".env.prod", "notes.txt", "debug.log"];
  for (const path of [...copied, ...left]) repo.write(path, path, 0o600);
  const session = newSession(repo);
  expect(copied.map(session.read)).toEqual(copied);
  expect(left.filter(session.has)).toEqual([]);
  expect(session.sh("ls -l .env")).toMatch(/^-rw-------/);
  expect(repo.gz("diff", session.id)).toBe("");
});

test("a pattern that matches everything copies no other session", () => {
  const repo = nodeProject({ ".worktreeinclude": "*\n" });
  repo.write("debug.log", "x");
  newSession(repo);
  const session = newSession(repo);
  expect([session.has("debug.log"), session.has(".harness")]).toEqual([true, false]);
});

test("editing a listed file that is a link in the base leaves its target alone", () => {
  const repo = nodeProject({ ".worktreeinclude": ".env\n" });
  repo.sh('echo KEY=1 > ../secrets; ln -s "$PWD/../secrets" .env');
  newSession(repo).sh("grep -q KEY=1 .env; echo KEY=2 > .env");
  expect(repo.read(".env")).toBe("KEY=1\n");
});

test("nothing is copied over a tracked file or through a tracked link", () => {
  const repo = nodeProject({ ".worktreeinclude": ".env\n" });
  repo.sh(
    'mkdir ../elsewhere; ln -s "$PWD/../elsewhere" conf; echo tracked > .env; git add -f .env conf; git commit -qm old',
  );
  repo.sh("git rm -q .env conf; git commit -qm new; mkdir conf; echo secret | tee .env > conf/.env");
  expect(newSession(repo, "--base", "HEAD~").read(".env")).toBe("tracked\n");
  expect(repo.has("../elsewhere/.env")).toBe(false);
});

test("a copy that the session's commit does not ignore is warned of, and stays out of the diff", () => {
  const repo = nodeProject({ ".worktreeinclude": "token\n" });
  repo.sh("echo token >> .gitignore; echo secret > token");
  const session = newSession(repo);
  expect(session.read("token")).toBe("secret\n");
  expect(session.stderr).toMatch(/does not ignore token/);
  expect(repo.gz("diff", session.id)).toBe("");
});

test("a build folder is never copied as it is, even when listed", () => {
  const repo = nodeProject({ ".worktreeinclude": ".venv/\n" });
  configure(repo, 'builds = "none"');
  repo.write(".venv/pyvenv.cfg", "home = /usr/bin\n");
  repo.write(".venv/bin/pip", "");
  const session = newSession(repo);
  expect(session.has(".venv")).toBe(false);
  expect(session.stderr).toMatch(/virtualenv[\s\S]*setup/);
});
