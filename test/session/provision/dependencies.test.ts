import * as fs from "node:fs";
import { expect, test } from "vitest";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { configure, contentsOf, inodeOf, newSession, nodeProject } from "./support.ts";

test("a session gets real copies of every node_modules, which are not a change", () => {
  const repo = nodeProject();
  const before = contentsOf(repo.path("node_modules"));
  const session = newSession(repo);
  expect(contentsOf(session.path("node_modules"))).toEqual(before);
  expect(session.has("packages/lib/node_modules/inner/index.js")).toBe(true);
  expect(inodeOf(session.path("node_modules/dep/index.js"))).not.toBe(inodeOf(repo.path("node_modules/dep/index.js")));
  expect(session.sh("node_modules/.bin/dep")).toBe("dep");
  expect(repo.gz("diff", session.id)).toBe("");

  const run = repo.session("wrecker", "echo x >> node_modules/dep/index.js; rm -rf node_modules");
  expect(run.state).toBe("no-changes");
  expect(contentsOf(repo.path("node_modules"))).toEqual(before);
});

test("links into the base lead into the session, and links out of it still work", () => {
  const repo = nodeProject();
  repo.write("../outside/index.js", 'module.exports = "outside";\n');
  repo.sh('ln -s "$PWD/packages/lib" node_modules/absolute; ln -s ../../outside node_modules/outside');
  repo.sh("ln -s ../../repo/packages/lib node_modules/roundabout");
  const session = newSession(repo);
  session.write("packages/lib/index.js", 'module.exports = "session";\n');
  const script = '["lib", "absolute", "roundabout", "outside"].map(require).join()';
  expect(session.sh('node -p "$1"', script)).toBe("session,session,session,outside");
});

test("pnpm's layout is kept, and its launchers use the session's packages", () => {
  const repo = nodeProject();
  repo.write("node_modules/.pnpm/tool@1/node_modules/tool/index.js", "");
  repo.sh("ln -s ../../../node_modules/.pnpm/tool@1/node_modules/tool packages/lib/node_modules/tool");
  const launcher = `#!/bin/sh\n  export NODE_PATH="${repo.dir}/node_modules/.pnpm/node_modules"\necho "$NODE_PATH"\n`;
  repo.write("node_modules/.bin/tool", launcher, 0o755);
  const session = newSession(repo);
  expect(fs.realpathSync(session.path("packages/lib/node_modules/tool"))).toBe(
    session.path("node_modules/.pnpm/tool@1/node_modules/tool"),
  );
  expect(session.sh("node_modules/.bin/tool")).toBe(session.path("node_modules/.pnpm/node_modules"));
  expect(repo.read("node_modules/.bin/tool")).toBe(launcher);
});

test("a node_modules that is a link in the base becomes a folder of the session's own", () => {
  const repo = nodeProject();
  repo.sh("mv node_modules ../shared; ln -s ../shared node_modules");
  const session = newSession(repo);
  session.sh("rm node_modules/dep/index.js");
  expect(repo.has("node_modules/dep/index.js")).toBe(true);
});

test('dependencies = "none" copies none', () => {
  const repo = nodeProject();
  configure(repo, 'dependencies = "none"');
  expect(newSession(repo).has("node_modules")).toBe(false);
});

test("a lock file that differs from the base's is reported with the install command", () => {
  const repo = nodeProject();
  repo.commit({ "package-lock.json": '{"v":2}\n' });
  expect(newSession(repo).stderr).not.toMatch(/stale/);
  expect(newSession(repo, "--base", "HEAD~").stderr).toMatch(/stale[\s\S]*npm ci/);
  repo.write("package-lock.json", '{"v":3}\n');
  expect(newSession(repo).stderr).toMatch(/stale/);
  expect(newSession(repo, "--with-changes").stderr).not.toMatch(/stale/);
});

test("so is the lock file of a virtualenv", () => {
  const repo = nodeProject({ "uv.lock": "version = 1\n" });
  repo.write(".venv/pyvenv.cfg", "home = /usr/bin\n");
  repo.write("uv.lock", "version = 2\n");
  expect(newSession(repo).stderr).toMatch(/stale[\s\S]*uv sync/);
});

test("a restored session has its dependencies again", () => {
  const repo = nodeProject();
  const session = repo.session("work", "echo new > new.txt");
  repo.gz("delete", "work");
  repo.gz("restore", session.id);
  expect(contentsOf(`${session.path}/node_modules`)).toEqual(contentsOf(repo.path("node_modules")));
  expect(repo.json("read", "work").files.map(({ path }) => path)).toEqual(["new.txt"]);
});

test("a test runner that will pick up the sessions is named once, and a compiler that will not is not", () => {
  const repo = nodeProject({ "package.json": '{"devDependencies": {"jest": "29"}}', "tsconfig.json": "{}" });
  const { stderr } = newSession(repo);
  expect(stderr).toMatch(/Jest may scan[\s\S]*modulePathIgnorePatterns/);
  expect(stderr).not.toContain("TypeScript");
  expect(newSession(repo).stderr).not.toContain("Jest");
});

test("no test runner is named for a sandboxed session, which lies outside the project", (t) => {
  const manifest = '{"scripts": {"test": "node --test"}, "devDependencies": {"jest": "29"}}';
  const repo = sandboxRepo(t, { files: { "package.json": manifest } });
  expect(repo.tryGz("new", "--sandbox").stderr).not.toContain("warning");
  expect(repo.tryGz("new").stderr).toContain("Jest may scan");
});
