import { expect, test } from "vitest";
import { after, contents } from "../integrate/support.ts";
import { summariesOf } from "./support.ts";

const THREE = 'for name in a b c; do run $name "echo $name > $name"; done';

test.for(["", "--squash --delete"])("undo <session> takes one out of get %s, and can be redone", (flags) => {
  const repo = after(`${THREE}; git tag before; gz-ia get a b c ${flags}`);

  expect(repo.gz("undo", "b")).toContain("get of b into main");
  expect([contents(repo), repo.json("show", "b").state]).toEqual(["a:a c:c", "done"]);
  expect(repo.tryGz("undo", "b").status).toBe(4);
  repo.gz("redo");
  expect(contents(repo)).toBe("a:a b:b c:c");

  repo.sh("gz-ia undo a; gz-ia undo");
  expect(repo.git("rev-parse", "HEAD")).toBe(repo.git("rev-parse", "before"));
  repo.gz("redo");
  expect(contents(repo)).toBe("b:b c:c");
  repo.gz("get", "a");
  expect(contents(repo)).toBe("a:a b:b c:c");
});

test("what remains is checked, and lines that later work changed are a conflict", () => {
  const repo = after(`run a 'echo a > a'; run d 'echo d > d'; run b 'echo b > b'
    gz-ia get a d; gz-ia check b --command 'test -e a'; gz-ia get b; echo mine > d; commit mine`);

  expect(repo.json("undo", "a").error.code).toBe("check-failed");
  expect(repo.json("undo", "d").error).toMatchObject({ code: "conflict", files: ["d"] });
  expect(contents(repo)).toBe("a:a b:b d:mine");
  repo.gz("undo", "a", "--no-check");
  expect(contents(repo)).toBe("b:b d:mine");
});

test("the check of a session that stays counts even if that session has been deleted", () => {
  const repo = after(`run a 'echo a > a'; run b 'echo b > b'; gz-ia check b --command 'test -e a' || true
    gz-ia get a b --delete`);

  expect(repo.json("undo", "a").error.code).toBe("check-failed");
});

test("an undo whose last step fails takes back the steps before it", () => {
  const repo = after("run a 'echo a > a'; run b 'echo b > b'; gz-ia get a b --delete");
  repo.write(".git/refs/heads/main.lock", "");

  expect(repo.tryGz("undo").status).toBe(1);

  expect([contents(repo), repo.json("list").sessions]).toEqual(["a:a b:b", []]);
  repo.sh("rm .git/refs/heads/main.lock; gz-ia undo");
  expect([contents(repo), summariesOf(repo)[0]]).toEqual(["", "undo of the get of a, b into main with --delete"]);
});
