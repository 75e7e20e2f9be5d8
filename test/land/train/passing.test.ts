import { expect, test } from "vitest";
import { contents, withSessions } from "../integrate/support.ts";

const outcomes = ({ results }) => results.map(({ name, outcome }) => `${name} ${outcome}`);

test("--passing lands what passed and still does, in an order that works, as one operation", () => {
  const repo = withSessions({});
  repo.session("left", "echo l > left", "--check", "! test -e right");
  repo.session("right", "echo r > right", "--check", "! test -e left");
  repo.tryGz("run", "--name", "failing", "--check", "false", "--", "sh", "-ec", "echo x > x");
  repo.at(repo.session("edited", "echo e > e", "--check", "true").path).sh("echo more >> e");
  repo.session("unchecked", "echo u > u");
  const first = repo.session("first", "echo 1 > one; git add one; git commit -m one", "--check", "true");
  repo.session("second", "echo 2 >> one", "--check", "true", "--base", repo.at(first.path).git("rev-parse", "HEAD"));

  const { status, stdout, stderr } = repo.tryGz("get", "--passing", "--squash", "--json");

  expect(stderr.match(/\w+(?= is left out)/g).sort()).toEqual(["failing", "unchecked"]);
  expect(outcomes(JSON.parse(stdout))).toEqual([
    "left integrated",
    "edited integrated",
    "first integrated",
    "second integrated",
    "right skipped",
  ]);
  expect([status, contents(repo)]).toEqual([5, "e:e e:more left:l one:1 one:2"]);
  repo.gz("undo");
  expect(contents(repo)).toBe("");
});

test("of two attempts at one task, --passing lands one, also when it is run again", () => {
  const repo = withSessions({});
  repo.write(
    `${repo.home}/.config/gz-ia/config.toml`,
    `[providers.script]\ncommand = ["sh", "-c", "touch $GZ_IA_SESSION", "{prompt}"]`,
  );
  for (const name of ["one", "two"])
    repo.gz("run", "--name", name, "-p", "script", "-i", "## The task", "--check", "true");
  expect(repo.json("list").sessions.map(({ task }) => task)).toEqual(["The task", "The task"]);

  expect(outcomes(repo.json("get", "--passing"))).toEqual(["one integrated"]);
  expect(repo.git("log", "-1", "--format=%s", "HEAD^2")).toBe("The task");
  expect(repo.json("get", "--passing").results).toEqual([]);
});

test("--passing tells apart tasks that begin alike, and does not bring back what was reverted", () => {
  const repo = withSessions({});
  repo.session("reverted", "echo r > r", "--check", "true");
  repo.gz("get", "reverted", "--squash");
  repo.git("revert", "--no-edit", "HEAD");
  repo.write(`${repo.home}/.config/gz-ia/config.toml`, `[providers.script]\ncommand = ["sh", "-c", "{prompt}"]`);
  for (const name of ["one", "two"])
    repo.gz("run", "--name", name, "-p", "script", "-i", `: Fix this\necho 1 > ${name}`, "--check", "true");

  const { stderr } = repo.tryGz("get", "--passing");

  expect(stderr).toMatch(/reverted is left out.*gz-ia get reverted/s);
  expect(contents(repo)).toBe("one:1 two:1");
});
