import { expect, test } from "vitest";
import { eventually, isRunning } from "../../support/scratch.ts";
import { configure, newSession, nodeProject } from "./support.ts";

function trusted(toml) {
  const repo = nodeProject();
  configure(repo, toml);
  repo.gz("trust");
  return repo;
}

test("setup is refused until approved, and again once it changes", () => {
  const repo = nodeProject();
  configure(repo, 'setup = "touch $HOME/ran"');
  expect(repo.tryGz("new")).toMatchObject({ status: 4, stderr: expect.stringMatching(/gz-ia trust/) });
  expect([repo.has(`${repo.home}/ran`), repo.git("branch", "--list", "harness/*")]).toEqual([false, ""]);

  const { stdout, stderr } = repo.tryGz("trust");
  expect(stdout + stderr).toContain("touch $HOME/ran");
  configure(repo, '# A comment needs no approval.\nspare = false\nsetup = "touch $HOME/ran"');
  newSession(repo);
  expect(repo.has(`${repo.home}/ran`)).toBe(true);

  configure(repo, 'setup = "touch $HOME/other"');
  expect(repo.json("new").error.code).toBe("untrusted");
});

test("setup runs in the provisioned worktree, visibly, and what it writes is not a change", () => {
  const repo = trusted('setup = "echo from $(node_modules/.bin/dep) at $GZ_IA_PORT; echo $GZ_IA_SESSION > generated"');
  const { stdout, stderr } = repo.tryGz("run", "--json", "--", "sh", "-c", 'test "$(cat generated)" = $GZ_IA_SESSION');
  const session = JSON.parse(stdout);
  expect(session).toMatchObject({ exitCode: 0, state: "no-changes" });
  expect(stderr).toContain(`from dep at ${session.port}`);
});

test("a failed setup does not start the agent", () => {
  const repo = trusted('setup = "echo no compiler; exit 7"');
  const { status, stderr } = repo.tryGz("run", "--", "touch", `${repo.home}/started`);
  expect([status, repo.has(`${repo.home}/started`)]).toEqual([1, false]);
  expect(stderr).toMatch(/^no compiler$[\s\S]*setup/m);
});

test("a setup that outlasts its limit is stopped with its children", async () => {
  const repo = trusted('setup = "sleep 100 & echo $! > $HOME/pid; wait"\nsetup_timeout = "4s"');
  const { status, stderr } = repo.tryGz("new");
  expect(status).not.toBe(0);
  expect(stderr).toMatch(/setup_timeout/);
  await eventually(() => !isRunning(repo.read(`${repo.home}/pid`).trim()), 5000);
});

test("teardown runs in the worktree before it goes, and the space is reclaimed afterwards", async () => {
  const repo = trusted('teardown = "echo down $GZ_IA_SESSION $(node_modules/.bin/dep)"');
  const session = newSession(repo);
  expect(repo.tryGz("delete", session.id).stderr).toContain(`down ${session.id} dep`);
  expect(repo.has(session.dir)).toBe(false);
  await eventually(() => repo.run(["find", ".git/gz-ia", "-name", "cli.sh"]).stdout === "");
});

test("teardown runs for a check that is interrupted", () => {
  const repo = trusted('spare = false\nteardown = "touch $HOME/down"');
  repo.session("s", "touch new");

  repo.sh(`gz-ia check s --command 'touch $HOME/checking; sleep 60' & check=$!
    until [ -e $HOME/checking ]; do sleep 0.1; done; kill $check; wait $check || true`);

  expect(repo.has(`${repo.home}/down`)).toBe(true);
});

test("sessions hold different ports", () => {
  const repo = nodeProject();
  const ports = [1, 2].map(() => Number(repo.gz("exec", newSession(repo).id, "--", "sh", "-c", "echo $GZ_IA_PORT")));
  expect(Math.abs(ports[0] - ports[1])).toBeGreaterThanOrEqual(10);
});

test("--with-changes brings the uncommitted work, from a spare too, and leaves the originals", () => {
  const repo = nodeProject();
  repo.gz("warm");
  repo.sh("echo edit >> packages/lib/index.js; echo new > new.txt; rm package-lock.json");
  const before = repo.git("status", "--porcelain");
  const session = newSession(repo, "--with-changes");
  expect([session.read("new.txt"), session.has("package-lock.json")]).toEqual(["new\n", false]);
  expect(session.read("packages/lib/index.js")).toBe(repo.read("packages/lib/index.js"));
  expect(repo.git("status", "--porcelain")).toBe(before);
  expect(repo.session("idle", "true", "--with-changes").state).toBe("no-changes");
});

test("worktrees can live outside the repository", () => {
  const repo = trusted('worktrees = "~/trees/{repo}"');
  repo.gz("warm");
  const session = newSession(repo);
  expect(session.dir).toBe(`${repo.home}/trees/repo/${session.id}`);
  expect(session.sh("node -p 'require.resolve(\"lib\")'")).toBe(session.path("packages/lib/index.js"));
  repo.gz("delete", session.id);
  expect(repo.has(session.dir)).toBe(false);
});

test.for([
  ["trees", "is not ignored"],
  [".git/trees", "the repository's own"],
  ["../link/trees", "is not ignored"],
  ["/dev/null/trees", "not a folder that you can write to"],
])("worktrees = %s is refused before anything is made", ([folder, why]) => {
  const repo = trusted(`worktrees = "${folder}"`);
  repo.sh('ln -s "$PWD" ../link');

  expect(repo.tryGz("new")).toMatchObject({ status: 2, stderr: expect.stringContaining(why) });
  expect(repo.tryGz("list", "--json")).toMatchObject({ stdout: expect.stringContaining("[]"), stderr: "" });
});
