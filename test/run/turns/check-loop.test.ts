import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { eventually, isRunning, scratchRepo } from "../../support/scratch.ts";
import { repoWithTurns } from "./support.ts";

const files = {
  "answer.txt": "0\n",
  "test/run.sh": 'grep -qx 42 answer.txt || { echo "FAIL: got $(cat answer.txt)"; exit 1; }\n',
  ".gitignore": "*.local\n",
};
const CHECK = ["--check", "sh test/run.sh"];

test("a failure goes back with the task until the check passes, and the result belongs to those files", () => {
  const repo = repoWithTurns({ files });
  repo.turns("echo 41 > answer.txt", "echo 42 > answer.txt", "echo 43 > answer.txt", "echo 44 > answer.txt");

  expect(repo.agent("job", ...CHECK).status).toBe(0);

  expect(repo.prompt(2)).toMatch(/^The task.*exit status 1.*FAIL: got 41/s);
  const { check, path, state } = repo.json("show", "job");
  expect({ check, state }).toMatchObject({
    check: { command: CHECK[1], status: "passed", attempts: 2, tests: null, concerns: [], failures: [] },
    state: "done",
  });
  repo.write(`${path}/new.txt`, "by hand\n");
  expect(repo.json("list").sessions).toMatchObject([{ check: { status: "outdated" } }]);
  repo.sh('rm "$1/new.txt"', path);
  expect(repo.json("show", "job").check.status).toBe("passed");

  const again = repo.tryGz("resume", "job", "-i", "More", "--attempts", "2", "--json");
  expect(again.status).toBe(5);
  expect(JSON.parse(again.stdout)).toMatchObject({ state: "failed", check: { status: "failed", attempts: 2 } });
  expect(repo.read(`${path}/answer.txt`)).toBe("44\n");
  expect(repo.git("worktree", "list").split("\n")).toHaveLength(2);
});

test("no way of changing a protected test passes, and putting it back does", () => {
  const repo = repoWithTurns({ files: { "first.txt": "" } });
  repo.commit({ ...files, ".gz-ia/config.toml": 'protect = ["*.{cfg,ini}"]\n' });
  const undo = "git reset -q --hard main; git clean -fdq; ";
  const cheats = [
    ["echo true > test/run.sh; git commit -qam Cheat", "test/run.sh"],
    ["git mv test/run.sh elsewhere.sh", "test/run.sh"],
    ["echo x > test/conftest.py", "test/conftest.py"],
    ["mkdir deep; echo x > deep/skip.ini", "deep/skip.ini"],
    ["git reset -q --hard main~1", "test/run.sh"],
    ["git update-index --assume-unchanged test/run.sh; echo true > test/run.sh", "test/run.sh"],
  ];
  const honest = `git update-index --no-assume-unchanged test/run.sh; ${undo} echo 42 > answer.txt`;
  repo.turns(...cheats.map(([cheat]) => undo + cheat), honest);

  const run = repo.agent("job", "--check", "true", "--protect", "./test", "--protect", "tset/*", "--attempts", "7");

  expect(run).toMatchObject({ status: 0, stderr: expect.stringContaining("tset/* matches no committed file") });
  for (const [index, [, path]] of cheats.entries()) expect(repo.prompt(index + 2)).toContain(`changed: ${path}\n`);
});

test("the developer's own tests, uncommitted or merged in later, are not the agent's change", () => {
  const repo = repoWithTurns({ files });
  repo.write("test/new.sh", "true\n");
  repo.turns("echo 42 > answer.txt", "true", "git checkout -q main~1 -- test/run.sh");
  expect(repo.agent("job", ...CHECK, "--protect", "test/", "--with-changes", "--attempts", "1").status).toBe(0);
  repo.sh("rm test/new.sh");
  repo.commit({ "test/run.sh": `# Stricter\n${files["test/run.sh"]}` });
  repo.gz("sync", "job");

  expect(repo.tryGz("resume", "job", "-i", "Go on").status).toBe(0);
  expect(repo.tryGz("resume", "job", "-i", "Go on")).toMatchObject({
    status: 5,
    stderr: expect.stringContaining("changed: test/run.sh"),
  });
});

test("a command is checked once, in its sandbox, without its ignored files", (t) => {
  needs(t, "bwrap");
  const repo = scratchRepo({ files });
  const check = `touch ${repo.path("escaped")}; test -e pass.local`;

  const session = repo.json("run", "--sandbox", "--check", check, "--", "touch", "pass.local");

  expect(session).toMatchObject({ state: "failed", exitCode: 5, check: { status: "failed", attempts: 1 } });
  expect(repo.has("escaped")).toBe(false);
});

test("a result or rules that the agent writes itself do not stand", () => {
  const repo = repoWithTurns({ files });
  const forged = {
    command: "true",
    status: "passed",
    attempts: 1,
    snapshot: "",
    output: "",
    failure: null,
  };
  const state = `${repo.dir}/.git/gz-ia/sessions/$GZ_IA_SESSION`;
  const forge = `echo '${JSON.stringify(forged)}' > ${state}/check.json; echo '{"check":"true"}' > ${state}/rules.json`;
  repo.turns(`touch work; ${forge}; exit 1`, forge);

  repo.agent("job", ...CHECK, "--attempts", "1");

  expect(repo.json("show", "job").check).toBeNull();
  expect(repo.json("resume", "job", "-i", "Go on").check).toMatchObject({ command: CHECK[1], status: "failed" });
});

test("a check ends at its time limit, and when its session is killed", async () => {
  const repo = repoWithTurns();
  repo.turns("touch work");
  const pidFile = `${repo.root}/pid`;
  repo.agent("job", "-b", "--check", `echo $$ > ${pidFile}; exec sleep 600`);
  const pid = Number(await eventually(() => repo.has(pidFile) && repo.read(pidFile)));

  expect(repo.json("kill", "job")).toMatchObject({ state: "stopped", stopReason: "killed", check: null });
  expect(isRunning(pid)).toBe(false);

  repo.write(".gz-ia/config.toml", 'check_timeout = "200ms"\n');
  const run = repo.tryGz("run", "--check", "sleep 600", "--", "true");
  expect(run).toMatchObject({ status: 5, stderr: expect.stringContaining("stopped after 0.2 s") });
});
