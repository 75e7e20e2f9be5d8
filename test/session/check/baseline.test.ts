import { expect, test } from "vitest";
import { repoWithTurns } from "../../run/turns/support.ts";
import { counted } from "./support.ts";

function list(repo, ...flags) {
  repo.write(`${repo.root}/tasks.md`, "- One\n- Two\n");
  return repo.tryGz("run", "--tasks", `${repo.root}/tasks.md`, "-p", "sh", "--jobs", "1", ...flags);
}

test("a check that cannot run stops the list before any agent", () => {
  const repo = repoWithTurns();
  repo.turns("touch one", "touch two");

  expect(list(repo, "--check", "no-such-program")).toMatchObject({
    status: 5,
    stderr: expect.stringMatching(/not found.*cannot run.*--no-baseline/s),
  });
  expect([repo.json("list").sessions, repo.prompt(1)]).toEqual([[], null]);
});

test.for([
  ["npm test", "{}"],
  ["npm test", JSON.stringify({ scripts: { test: 'echo "Error: no test specified" && exit 1' } })],
  ["npm run e2e", JSON.stringify({ scripts: { test: "true" } })],
  ["npm test", null],
])("so does %s, where package.json is %s", ([command, manifest]) => {
  const repo = repoWithTurns();
  if (manifest) repo.write("package.json", manifest);
  repo.sh("git add -A; git commit -q --allow-empty -m manifest");

  expect(list(repo, "--check", command)).toMatchObject({
    status: 5,
    stderr: expect.stringMatching(/cannot run.*has a working "(test|e2e)" script/),
  });
  expect(repo.json("list").sessions).toEqual([]);
});

test("a base that fails is said at once and checked once, and the list goes on", () => {
  const repo = repoWithTurns();
  const { check, runs } = counted(repo);
  repo.turns("touch one", "touch mended", "touch mended");

  const { status, stderr } = list(repo, "--check", check("test -e mended"));
  expect([status, stderr]).toEqual([0, expect.stringContaining("The base already fails")]);
  repo.gz("wait", "--all");

  expect(repo.prompt(2)).toContain("also fails without your change");
  expect(repo.json("list").sessions.map(({ check }) => check.status)).toEqual(["passed", "passed"]);
  expect(runs()).toBe(4);
});

test("--no-baseline never checks the base", () => {
  const repo = repoWithTurns();
  const { check, runs } = counted(repo);
  repo.turns("touch one", "touch two");

  expect(list(repo, "--check", check("no-such-program"), "--no-baseline", "--attempts", "1").status).toBe(0);
  repo.tryGz("wait", "--all");

  expect(runs()).toBe(2);
});

test("an agent is told only once of a check that cannot run without its work either", () => {
  const repo = repoWithTurns();
  repo.turns("touch one", "touch two", "touch three");

  const run = repo.agent("job", "--check", "no-such-program", "--attempts", "5", "--json");

  expect(JSON.parse(run.stdout)).toMatchObject({ exitCode: 5, check: { status: "failed", attempts: 2 } });
});

test("an agent that changes nothing has not passed, costs no run, and keeps its follower from starting", () => {
  const repo = repoWithTurns();
  const { check, runs } = counted(repo);
  repo.turns("true", "touch follows");

  repo.agent("first", "-b", "--check", check("true"));
  repo.agent("second", "-b", "--after", "first");
  repo.tryGz("wait", "--all");

  expect(repo.json("show", "first")).toMatchObject({ state: "no-changes", check: null });
  expect([runs(), repo.prompt(2)]).toEqual([0, null]);
});
