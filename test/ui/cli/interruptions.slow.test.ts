import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { eventually, isRunning, scratchRepo } from "../../support/scratch.ts";
import { openDashboard } from "../dashboard/open.ts";

// Says that it has begun, and then outlasts the test. Ctrl-C makes it report success.
const slow = (repo) => `trap 'exit 0' INT TERM; touch ${repo.root}/begun; sleep 100 & wait`;

function repoWithTwo() {
  const repo = scratchRepo();
  for (const name of ["one", "two"]) repo.session(name, `echo ${name} > ${name}`);
  return { ...repo, configure: (text) => repo.write(`${repo.home}/.config/gz-ia/config.toml`, text) };
}

/** Signals the whole group, as the terminal does. */
async function interrupt(repo, args) {
  const { child, done } = repo.startGz(args, { detached: true });
  await eventually(() => repo.has("../begun"));
  process.kill(-child.pid, "SIGINT");
  return done;
}

test("Ctrl-C during a check integrates neither that session nor the next", async () => {
  const repo = repoWithTwo();

  const { signal, stdout } = await interrupt(repo, ["get", "one", "two", "--json", "--check", slow(repo)]);

  expect(signal).toBe("SIGINT");
  expect(JSON.parse(stdout).results).toMatchObject(Array(2).fill({ error: { code: "interrupted" } }));
  expect(repo.git("log", "--format=%s")).toBe("first");
  expect(repo.git("worktree", "list").split("\n")).toHaveLength(3);
});

test.for([
  ["pre-commit", "test -e two || exit 0; touch ../begun; sleep 100", /Integrated one.*Skipped two: Interrupted/s],
  ["post-merge", "touch ../begun; sleep 100", /Integrated one.*Integrated two/s],
])("Ctrl-C in a %s hook reports what was integrated, and stops there", async ([hook, script, report]) => {
  const repo = repoWithTwo();
  repo.write(`.git/hooks/${hook}`, `#!/bin/sh\n${script}\n`, 0o755);

  expect(await interrupt(repo, ["get", "one", "two", "--squash"])).toMatchObject({
    signal: "SIGINT",
    stdout: expect.stringMatching(report),
  });
  expect([repo.has("one"), repo.has("two"), repo.git("status", "--porcelain")]).toEqual([
    true,
    hook === "post-merge",
    "",
  ]);
});

test.for([
  ["teardown", ["delete", "one", "two"]],
  ["setup", ["run", "--", "touch", "../../../../ran"]],
])("Ctrl-C during %s leaves the sessions as they were", async ([role, args]) => {
  const repo = repoWithTwo();
  repo.configure(`${role} = ${JSON.stringify(slow(repo))}`);

  expect(await interrupt(repo, args)).toMatchObject({
    signal: "SIGINT",
    stderr: expect.stringContaining(`Interrupted during the ${role}`),
  });
  expect(repo.json("list").sessions.map(({ name }) => name)).toEqual(["one", "two"]);
  expect(repo.has("../ran")).toBe(false);
});

test("a signal that ends a sandboxed command counts as a stop", (context) => {
  needs(context, "bwrap");

  const session = scratchRepo().json("run", "--sandbox", "--", "sh", "-c", "touch new; kill -INT $$");

  expect(session).toMatchObject({ state: "stopped", exitCode: 130 });
});

test("kill ends a run that is paused", async () => {
  const repo = scratchRepo();
  const { child, done } = repo.startGz(
    ["run", "--name", "job", "--", "sh", "-c", "touch new ../../../../begun; sleep 100"],
    { detached: true },
  );
  await eventually(() => repo.has("../begun") && repo.sh("cat .git/gz-ia/runs/*.json").includes("pid"));
  process.kill(-child.pid, "SIGSTOP");

  expect(repo.json("kill", "job").state).toBe("stopped");
  await done;
});

test.for(["pre-commit", "commit-msg"])(
  "TERM to gz-ia alone stops a %s hook, and leaves the checkout as it was",
  async (hook) => {
    const repo = repoWithTwo();
    repo.write(`.git/hooks/${hook}`, "#!/bin/sh\necho $$ > ~/../pid; touch ~/../begun; sleep 1000\n", 0o755);
    const { child, done } = repo.startGz(["get", "one", "--squash", "--check", "true"]);
    await eventually(() => repo.has("../begun"));

    child.kill("SIGTERM");

    expect(await done).toMatchObject({ signal: "SIGTERM", stderr: expect.stringContaining("as it was") });
    expect(isRunning(repo.read("../pid"))).toBe(false);
    expect(repo.sh("git status --porcelain; git log --format=%s; find .git -name index.lock")).toBe("first");
  },
);

test("logs -f ends when its reader does, though the session says nothing more", () => {
  const repo = scratchRepo();
  repo.gz("run", "-b", "--name", "job", "--", "sh", "-c", "echo hello; sleep 1000");

  expect(repo.sh("gz-ia logs job -f | head -1; gz-ia logs job -f --output | head -1")).toMatch(/^.+\nhello$/);
  expect(repo.json("show", "job").state).toBe("working");
});

test("a run's background jobs end with it, and one that exec started lives on", () => {
  const repo = scratchRepo();
  const leave = (name) => `touch new; sleep 1000 >/dev/null 2>&1 & echo $! > "$HOME/${name}"`;

  expect(repo.tryGz("run", "--name", "job", "--", "sh", "-c", leave("run")).stderr).toContain("Stopped the jobs");
  repo.gz("exec", "job", "--", "sh", "-c", leave("exec"));

  expect(["run", "exec"].map((name) => isRunning(repo.read(`${repo.home}/${name}`)))).toEqual([false, true]);
});

async function dashboardAtQuestion(context) {
  const repo = repoWithTwo();
  repo.write(
    ".git/hooks/pre-commit",
    "#!/bin/sh\ntouch ../begun\nuntil [ -e ../typed ]; do sleep 0.2; done\nhead -1 < /dev/tty > ../answer\n",
    0o755,
  );
  const terminal = await openDashboard(context, repo);
  await terminal.shows("+one");
  terminal.type("gs");
  await eventually(() => repo.has("../begun"));
  return { repo, terminal };
}

test("in the dashboard, a hook's question can be answered", async (context) => {
  const { repo, terminal } = await dashboardAtQuestion(context);

  await terminal.shows("Integrating");
  // The hook reads only after this has been typed, so a dashboard that reads too would have it all.
  terminal.type("yes\r");
  repo.write("../typed", "");

  await terminal.shows(/> one .* integrated/);
  expect(repo.read("../answer")).toBe("yes\n");
  terminal.type("q");
  await terminal.shows("status");
});

test("in the dashboard, Ctrl-C cancels a get that is waiting on a hook", async (context) => {
  const { repo, terminal } = await dashboardAtQuestion(context);

  terminal.press("C-c");

  await terminal.shows(/your checkout is as it was.*status/s);
  expect([repo.has("one"), repo.read("../tty-after")]).toEqual([false, repo.read("../tty-before")]);
});
