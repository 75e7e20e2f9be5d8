import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { tryLock } from "../../src/base/system/lock.ts";
import { processInfo } from "../../src/base/system/process-table.ts";
import { contents, unpack } from "./archives.ts";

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

test("format 1's undo history is listed, undone and redone", () => {
  const repo = unpack(1);
  const entries = JSON.parse(repo.read(".git/gz-ia/history/main.json"));
  const before = repo.git("rev-parse", "HEAD");

  expect(repo.json("history").operations).toMatchObject(
    entries.map(({ batch, kind }) => ({ id: batch, kind })).reverse(),
  );
  repo.gzEach("undo", "undo");
  repo.sh("test ! -e squashed.txt");
  repo.gzEach("redo", "redo");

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
