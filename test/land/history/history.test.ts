import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { later } from "../../support/clock.ts";
import { scratchRepo } from "../../support/scratch.ts";
import { stateOf } from "../../upkeep/recovery/work.ts";
import { COLLECT_GARBAGE, divergedSession, LOG, operationsOf, summariesOf, undoNewest } from "./support.ts";

const refusal = (words) => ({ status: 4, stderr: expect.stringMatching(words) });

test("history lists each kind, and undo says what it takes back and when that was done", () => {
  const repo = scratchRepo();
  const [a, b] = ["a", "b"].map((name) => repo.session(name, `echo ${name} > ${name}`).id);
  repo.gzEach("get a", "sync b", "rewind b 1", "delete b", "restore b", "prune");
  const [pruned, , , , , got] = operationsOf(repo);
  const written = repo.read(LOG);

  expect(repo.gz("undo", "--dry-run")).toMatch(
    new RegExp(`^Would take back the get of a into main .*${got.id}, done 2`),
  );
  expect(repo.read(LOG)).toBe(written);
  expect(repo.tryGz("undo", got.id)).toMatchObject(refusal(`prune of a.*same session[^]*gz-ia undo ${pruned.id}`));
  expect(repo.gz("complete", "--", "undo", "")).toContain(`${got.id}\tget of a into main`);
  expect(repo.gz("undo")).toMatch(/^Took back the get of a into main \(operation \w+, done \d{4}-/);
  expect(repo.tryGz("undo", got.id.slice(0, 7))).toMatchObject(refusal("taken back already"));
  expect(repo.json("redo")).toMatchObject({ undone: "undo", ids: [a] });

  const operations = operationsOf(repo);
  expect(operations.map(({ kind, sessions, summary, undoes }) => [kind, sessions, summary, undoes])).toEqual([
    ["undo", [a], "redo of the get of a into main", operations[1].id],
    ["undo", [a], "undo of the get of a into main", got.id],
    ["prune", [a], "prune of a", null],
    ["restore", [b], "restore of b", null],
    ["delete", [b], "delete of b", null],
    ["rewind", [b], "rewind of b to checkpoint 1", null],
    ["sync", [b], "sync of b with main", null],
    ["get", [a], "get of a into main", null],
  ]);
  expect(repo.read(LOG).startsWith(written)).toBe(true);
  expect(repo.json("list", "--deleted").sessions).toMatchObject([{ id: a, reason: "integrated" }]);
  expect(summariesOf(repo, "a")).toHaveLength(4);
  expect(repo.gz("history")).toMatch(new RegExp(`${got.id} .* next to undo +get of a into main`));
  for (const args of [["redo"], ["undo", "nope"], ["history", "nope"]]) expect(repo.tryGz(...args).status).toBe(1);
  expect(repo.tryGz("exec", "b", "--", "gz-ia", "redo")).toMatchObject(refusal("is for the developer"));
});

test.for([
  ["sync", { "c.txt": "later\n" }, 0],
  ["sync with conflicts", { "a.txt": "ours\n" }, 3],
])("a %s is undone and redone exactly, also after git gc", ([, files, status]) => {
  const { repo, path } = divergedSession(files);
  const before = stateOf(repo, path);
  expect(repo.tryGz("sync", "job").status).toBe(status);
  const after = stateOf(repo, path);

  repo.sh(COLLECT_GARBAGE);
  undoNewest(repo);
  expect(stateOf(repo, path)).toBe(before);
  repo.sh(COLLECT_GARBAGE);
  repo.gz("redo");
  expect(stateOf(repo, path)).toBe(after);

  repo.write(`${path}/newer`, "work\n");
  expect(repo.tryGz("undo", operationsOf(repo).at(-1).id)).toMatchObject(refusal("has changed since"));
});

test.for([["--squash --delete"], ["--leave-conflicts"], ["--squash --no-commit"]])(
  "redo brings back get %s as it was, also after git gc",
  ([flags]) => {
    const { repo } = divergedSession({ [flags.includes("conflicts") ? "a.txt" : "c.txt"]: "ours\n" });
    const state = () => [stateOf(repo), repo.sh("cat .git/*_MSG 2>&1 || true"), repo.json("list").sessions[0]?.state];
    const before = state();
    repo.tryGz("get", "job", ...flags.split(" "));
    const after = state();

    repo.gz("undo");
    expect(state()).toEqual(before);
    repo.sh(COLLECT_GARBAGE);
    repo.gz("redo");
    expect(state()).toEqual(after);
  },
);

test("what redo needs is kept for 30 days, and a branch that has moved is refused", () => {
  const repo = scratchRepo();
  repo.session("s", "echo n > n");
  repo.gzEach("get s --squash", "undo");
  repo.sh("git commit -q --allow-empty -m moved");
  expect(repo.tryGz("redo")).toMatchObject(refusal("main has moved"));
  repo.git("reset", "-q", "--hard", "HEAD^");
  // The session holds the commit too, for as long as it exists.
  repo.sh(
    "git for-each-ref --format='delete %(refname)' 'refs/gz-ia/sessions/*/integrations/*' | git update-ref --stdin",
  );

  later(repo, { days: 29 }).gzEach("exec s -- true", "prune");
  repo.sh(COLLECT_GARBAGE);
  later(repo, { days: 29 }).gz("redo", "--dry-run");
  later(repo, { days: 31 }).gz("prune");
  repo.sh(COLLECT_GARBAGE);

  expect(repo.tryGz("redo")).toMatchObject(refusal("too old"));
});

test("undo takes back a staged squash after git commit <path>", () => {
  const repo = scratchRepo();
  repo.session("s", "echo n > n; echo more >> a.txt");
  repo.gz("get", "s", "--squash", "--no-commit");
  repo.sh("git commit -qm part n");
  const { error } = repo.json("undo");
  expect(error).toMatchObject({ code: "refused", files: ["a.txt"] });
  repo.sh(`${error.hints[0].split(": ")[1]}; echo mine > b.txt; git commit -qm mine b.txt`);

  repo.gz("undo");

  expect(repo.sh("git status --porcelain; git log --format=%s; cat *")).toBe("mine\nfirst\none\nmine");
});

test("edits in the way stop an undo before it has restored anything, and a dry run finds them", () => {
  const repo = scratchRepo();
  repo.session("s", "echo n > n");
  repo.gz("get", "s", "--delete");
  repo.sh("echo edited > n");

  for (const flags of [["--dry-run"], []])
    expect(repo.tryGz("undo", ...flags)).toMatchObject(refusal("overwrite edits"));
  expect(summariesOf(repo)).toEqual(["get of s into main with --delete"]);
});

test("torn and damaged lines do no harm", () => {
  const repo = scratchRepo();
  for (const name of ["a", "b"]) repo.session(name, `echo ${name} > ${name}`);
  repo.gz("get", "a");
  const step = JSON.parse(repo.read(LOG));
  const newer = { ...step, operation: "0000aaaa", kind: "publish", effect: { type: "remote" } };
  appendFileSync(repo.path(LOG), `null\n{"other":1}\r\n${JSON.stringify(newer)}\n${repo.read(LOG).slice(0, 80)}`);
  repo.gz("delete", "b");

  expect(summariesOf(repo)).toEqual(["delete of b", "get of a into main"]);
  expect([repo.json("undo").undone, repo.json("undo").undone]).toEqual(["delete", "get"]);
});

test("a batch with another get in the middle of it is taken back in the order that it landed", () => {
  const repo = scratchRepo();
  const ids = ["a", "b", "c"].map((name) => repo.session(name, `echo ${name} > ${name}`).id);
  repo.gzEach("get a", "get b", "get c");
  const [last, , first] = operationsOf(repo);
  repo.write(LOG, repo.read(LOG).replace(last.id, first.id));

  expect(repo.tryGz("undo", first.id)).toMatchObject(refusal("get of b.*same branch"));
  for (const id of ids.toReversed()) expect(repo.json("undo").ids).toEqual([id]);
});

test.skipIf(process.getuid() === 0)("a read-only folder leaves the worktree whole, found before or halfway", () => {
  const { repo, path } = divergedSession({ "c.txt": "later\n", "deep/er/z.txt": "z\n" });
  const before = stateOf(repo, path);
  repo.at(path).sh("chmod a-w deep/er");
  expect(repo.json("sync", "job").error.files).toEqual([`${path}/deep/er`]);
  expect(stateOf(repo, path)).toBe(before);

  repo.at(path).sh("chmod u+w deep/er");
  repo.git("config", "filter.trap.smudge", "chmod a-w deep/er; cat");
  repo.write(".git/info/attributes", "c.txt filter=trap\n");
  expect(repo.tryGz("sync", "job")).toMatchObject({ status: 1, stderr: expect.stringContaining("z.txt") });
  expect(stateOf(repo, path)).toBe(before);
  expect(summariesOf(repo)).toEqual([]);
});
