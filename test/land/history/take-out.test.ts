import { expect, test } from "vitest";
import { contents, withSessions } from "../integrate/support.ts";
import { summariesOf } from "./support.ts";

const withFiles = (...names) => withSessions(Object.fromEntries(names.map((name) => [name, `echo ${name} > ${name}`])));

test.for(["", "--squash --delete"])("undo <session> takes one out of get %s, and can be redone", (flags) => {
  const repo = withFiles("a", "b", "c");
  repo.git("tag", "before");
  repo.gzEach(`get a b c ${flags}`);

  expect(repo.gz("undo", "b")).toContain("get of b into main");
  expect([contents(repo), repo.json("show", "b").state]).toEqual(["a:a c:c", "done"]);
  expect(repo.tryGz("undo", "b").status).toBe(4);
  repo.gz("redo");
  expect(contents(repo)).toBe("a:a b:b c:c");

  repo.gzEach("undo a", "undo");
  expect(repo.git("rev-parse", "HEAD")).toBe(repo.git("rev-parse", "before"));
  repo.gz("redo");
  expect(contents(repo)).toBe("b:b c:c");
  repo.gz("get", "a");
  expect(contents(repo)).toBe("a:a b:b c:c");
});

test("what remains is checked, and lines that later work changed are a conflict", () => {
  const repo = withFiles("a", "d", "b");
  repo.gz("get", "a", "d");
  repo.gz("check", "b", "--command", "test -e a");
  repo.gz("get", "b");
  repo.commit({ d: "mine\n" }, "mine");

  expect(repo.json("undo", "a").error.code).toBe("check-failed");
  expect(repo.json("undo", "d").error).toMatchObject({ code: "conflict", files: ["d"] });
  expect(contents(repo)).toBe("a:a b:b d:mine");
  repo.gz("undo", "a", "--no-check");
  expect(contents(repo)).toBe("b:b d:mine");
});

test("the check of a session that stays counts even if that session has been deleted", () => {
  const repo = withFiles("a", "b");
  repo.tryGz("check", "b", "--command", "test -e a");
  repo.gz("get", "a", "b", "--delete");

  expect(repo.json("undo", "a").error.code).toBe("check-failed");
});

test("an undo whose last step fails takes back the steps before it", () => {
  const repo = withFiles("a", "b");
  repo.gz("get", "a", "b", "--delete");
  repo.write(".git/refs/heads/main.lock", "");

  expect(repo.tryGz("undo").status).toBe(1);

  expect([contents(repo), repo.json("list").sessions]).toEqual(["a:a b:b", []]);
  repo.sh("rm .git/refs/heads/main.lock");
  repo.gz("undo");
  expect([contents(repo), summariesOf(repo)[0]]).toEqual(["", "undo of the get of a, b into main with --delete"]);
});
