import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { tryLock } from "../../src/base/system/lock.ts";
import { processInfo } from "../../src/base/system/process-table.ts";
import { at, PROJECT, scratchFolder } from "../support/scratch.ts";

/** test/fixtures/README.md says what the archives hold. */
function unpack(format) {
  const { root, env } = scratchFolder();
  at(root, env).sh('tar -xzf "$1" --no-same-owner', `${PROJECT}/test/fixtures/format-${format}.tar.gz`);
  return at(`${root}/project`, env);
}

const contents = (repo) =>
  repo.sh(
    "find .git/gz-ia .harness/sessions -type f ! -path '*/locks/*' ! -name '*.tmp' ! -name 'format-*' | sort | xargs cksum",
  );

test("while an older release's run is alive, nothing is changed", () => {
  const repo = unpack(2);
  const agent = spawn("sleep", ["600"], { env: repo.env });
  onTestFinished(() => agent.kill());
  const file = repo.sh("ls .git/gz-ia/runs/*.json");
  const { pid, started } = processInfo(agent.pid);
  repo.write(file, JSON.stringify({ ...JSON.parse(repo.read(file)), child: { pid, started } }));
  const before = contents(repo);

  expect(repo.json("list").error).toMatchObject({ code: "refused", message: expect.stringContaining("interrupted") });

  expect(contents(repo)).toBe(before);
});

test("an older release's run whose command has ended gives no process to kill", () => {
  const repo = unpack(2);
  const file = repo.sh("ls .git/gz-ia/runs/*.json");
  repo.write(file, JSON.stringify({ ...JSON.parse(repo.read(file)), child: { pid: 0, started: "ended" } }));
  onTestFinished(tryLock(repo.path(file.replace(/json$/, "lock"))).release);

  const { error } = repo.json("list");

  expect(error.code).toBe("refused");
  expect(error.hints).toEqual([expect.stringContaining("Wait for it to end")]);
});

test.each([1, 2])("a migration from format %i that is killed at every step ends as one that is not", (format) => {
  const [whole, killed] = [unpack(format), unpack(format)];
  const open = `await (await import(${JSON.stringify(`${PROJECT}/dist/index.js`)})).openHarness()`;
  killed.write(
    "../kill.cjs",
    `const fs = require("fs"), rename = fs.renameSync; let left = process.env.STEPS;
    fs.renameSync = (...args) => (--left < 0 ? process.kill(process.pid, "SIGKILL") : rename(...args));
    require("module").syncBuiltinESMExports();`,
  );
  whole.run(["node", "--input-type=module", "-e", open]);

  const argv = ["node", "-r", "../kill.cjs", "--input-type=module", "-e", open];
  let kills = 0;
  // One step each time would never get past a job's file, which is written again until its record is.
  while (killed.run(argv, { env: { STEPS: String(1 + (kills % 2)) } }).signal === "SIGKILL") kills++;

  expect(kills).toBeGreaterThan(3);
  expect(contents(killed)).toBe(contents(whole));
});

test("format 1's undo history is listed, undone and redone", () => {
  const repo = unpack(1);
  const entries = JSON.parse(repo.read(".git/gz-ia/history/main.json"));
  const before = repo.git("rev-parse", "HEAD");

  expect(repo.json("history").operations).toMatchObject(
    entries.map(({ batch, kind }) => ({ id: batch, kind })).reverse(),
  );
  repo.sh("gz-ia undo; gz-ia undo; test ! -e squashed.txt; gz-ia redo; gz-ia redo");

  expect(repo.git("rev-parse", "HEAD")).toBe(before);
  expect(repo.json("list", "--deleted").sessions).toMatchObject([{ name: "deleted" }]);
});

test("format 1's journal entries are finished and logged, once", () => {
  const repo = unpack(1);
  const entries = JSON.parse(repo.read(".git/gz-ia/history/main.json"));
  const [get, deletion] = ["get", "delete"].map((kind) => entries.find((entry) => entry.kind === kind));
  const stamp = { baseGitDir: "", began: 0, key: "gz-ia 0123abcd" };
  repo.git("reset", "-q", "--hard", get.integration.onto);
  const trees = { fromTree: get.tree, toTree: repo.git("rev-parse", "HEAD^{tree}") };
  const move = { kind: "move-base", phase: "applying", head: get.after, ref: get.ref, heldBack: [], ...trees };
  const removal = { kind: "remove", id: deletion.id, keepRecord: false, undoBatch: deletion.batch };
  repo.write(
    ".git/gz-ia/journal/base-.json",
    JSON.stringify({ ...stamp, ...move, purpose: { kind: "undo", entry: get } }),
  );
  repo.write(`.git/gz-ia/journal/${deletion.id}.json`, JSON.stringify({ ...stamp, ...removal }));

  const kinds = repo.json("history").operations.map(({ kind }) => kind);

  expect(kinds.sort()).toEqual(["delete", "get", "undo"]);
  expect(repo.json("show", get.id).state).toBe("done");
  repo.gz("redo");
  expect(repo.git("rev-parse", "HEAD")).toBe(get.after);
});
