import { expect, test } from "vitest";
import { after, contents } from "./support.ts";

const REMOTE = "git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q origin";
const KEY = `run s 'echo a > a; echo KEY >> a; git add a; git commit -qm "Add a" -m "Because."; echo b > b; git add b; git commit -qm "Add b"'`;
const everythingIn = (repo, ref) => repo.git("log", "-m", "-p", "--text", "--format=", ref);

test.for([
  ["the reviewer removed", `${KEY}; inside s 'sed -i /KEY/d a'`],
  ["the reviewer dropped with its file", `${KEY}; gz-ia drop s -- a`],
  ["a later commit removed", `${KEY}; inside s 'sed -i /KEY/d a; git commit -qam Oops'`],
  ["a binary file had", `${KEY}; inside s 'printf "\\0a" > a'`],
  [
    "only a merge had",
    `run s 'echo a > a; git add a; git commit -qm "Add a" -m "Because."; echo b > b; git add b; git commit -qm "Add b"'
    echo m > m; commit m; git push -q origin main
    inside s 'git merge -q --no-commit main; echo KEY >> a; git commit -qam Merge; sed -i /KEY/d a'`,
  ],
])("a key that %s reaches neither the remote nor the branch", ([, script]) => {
  const repo = after(`${REMOTE}; ${script}`);
  const said = [expect.stringMatching(/in a, so they become one commit.*--keep-commits/)];
  expect(repo.json("get", "s", "--dry-run").results[0].warnings).toEqual(said);
  expect(repo.json("publish", "s", "--dry-run").warnings).toEqual(said);

  repo.sh("gz-ia get s; gz-ia publish s");

  expect(everythingIn(repo, "main") + everythingIn(repo.at("../remote"), "s")).not.toContain("KEY");
  expect(repo.git("log", "--format=%B", "main^..main^2")).toMatch(/\* Add a\n {2}Because\.\n\* Add b/);
  expect(repo.json("show", "s").state).toBe("integrated");
});

test("commits that only add, move and delete lines keep their ids", () => {
  const repo =
    after(`run s 'sed -i 2d f; git commit -qam Cut; git mv f g; git commit -qm Move; echo 2 >> g; git commit -qam Add'
    git -C "$(gz-ia path s)" rev-parse HEAD > ../tip; gz-ia get s`);

  expect(repo.git("rev-parse", "main^2")).toBe(repo.read("../tip").trim());
});

test("--keep-commits keeps them, even after a get that did not, and a later publish still does not", () => {
  const repo = after(
    `${REMOTE}; ${KEY}; inside s 'sed -i /KEY/d a'; gz-ia get s; gz-ia undo; gz-ia get s --keep-commits; gz-ia publish s`,
  );

  expect(everythingIn(repo, "main")).toContain("KEY");
  expect(everythingIn(repo.at("../remote"), "s")).not.toContain("KEY");
});

test("an amend after a push does not bring out the commits under it", () => {
  const repo = after(`${REMOTE}; ${KEY}; inside s 'sed -i /KEY/d a; git commit -qam Oops'; gz-ia publish s
    inside s 'echo c > c; git add c; git commit -q --amend -m Amended'; gz-ia publish s; gz-ia get s`);

  expect(everythingIn(repo, "main") + everythingIn(repo.at("../remote"), "s")).not.toContain("KEY");
  expect(repo.git("rev-parse", "main^2")).toBe(repo.git("rev-parse", "origin/s"));
});

test("a session that landed as one commit goes on, and its later commits are kept", () => {
  const repo = after(`${KEY}; inside s 'sed -i /KEY/d a'; gz-ia get s; echo m > m; commit m; gz-ia sync s`);
  expect(repo.json("show", "s").state).toBe("integrated");

  repo.sh("gz-ia exec s -- sh -c 'echo c > c; git add c; git commit -qm Later'; gz-ia get s");

  expect(repo.git("log", "--format=%s", "main^..main^2")).toBe("Later");
  expect(everythingIn(repo, "main")).not.toContain("KEY");
});

test("a key that the developer took out of a squash does not come with the next get", () => {
  const repo = after(`run s 'echo a > a; echo KEY >> a'; gz-ia get s --squash --no-commit
    sed -i /KEY/d a; git commit -qa --no-edit; inside s 'echo b > b'; gz-ia get s`);

  expect(contents(repo)).toBe("a:a b:b");
  expect(everythingIn(repo, "main")).not.toContain("KEY");
});

test("commits that a remote has are not copied, and get says what they hold", () => {
  const repo = after(`${REMOTE}; ${KEY}; gz-ia publish s; inside s 'sed -i /KEY/d a'`);

  expect(repo.json("get", "s").results[0].warnings).toEqual([expect.stringMatching(/already has.* in a\..*--squash/)]);
  expect(repo.git("rev-parse", "main^2^")).toBe(repo.git("rev-parse", "origin/s"));
});

test("--expect pins where the diff begins", () => {
  const repo = after("run s 'echo a > a; echo b > b'; gz-ia get s -- a");
  const { snapshot, files } = repo.json("read", "s");
  expect(files).toMatchObject([{ path: "b" }]);
  repo.gz("undo");
  expect(repo.json("get", "s", "--expect", snapshot).error.message).toContain("now differs in a");

  repo.sh(`gz-ia read s; gz-ia get s --expect $1 -- a; gz-ia get s --expect $1`, snapshot);
  expect(contents(repo)).toBe("a:a b:b");
});
