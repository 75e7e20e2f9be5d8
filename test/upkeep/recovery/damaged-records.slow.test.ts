import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { stateOf } from "./work.ts";

function twoSessions() {
  const repo = scratchRepo();
  const [{ id }] = ["hurt", "sound"].map((name) => repo.session(name, "echo x > x.txt"));
  return { repo, id, record: `.harness/sessions/${id}.json`, copy: `.git/gz-ia/sessions/${id}/record.json` };
}

test("a torn last event is reported, and does not swallow the next", () => {
  const { repo, id } = twoSessions();
  repo.sh(`printf '{"time":"2026-' >> .harness/sessions/${id}.events.jsonl`);

  repo.gz("exec", id, "--", "echo", "after the tear");

  expect(repo.tryGz("logs", id)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("after the tear"),
    stderr: expect.stringContaining("1 damaged line"),
  });
});

test("a corrupt record is reported, read from its copy, and repaired by doctor", () => {
  const { repo, record } = twoSessions();
  repo.write(record, '{"formatVersion": 1, "id"');

  expect(repo.tryGz("list")).toMatchObject({
    stdout: expect.stringMatching(/hurt.*sound/s),
    stderr: expect.stringMatching(/corrupt.*doctor --fix/s),
  });
  repo.gz("doctor", "--fix");
  expect(repo.tryGz("list").stderr).toBe("");
});

test("with the copy corrupt too, only that session is affected, and its work is left alone", () => {
  const { repo, id, record, copy } = twoSessions();
  for (const file of [record, copy]) repo.write(file, "\0\0\0");

  expect(repo.json("show", id).error).toMatchObject({ code: "bad-record" });
  repo.gz("get", "sound", "--delete");
  expect(repo.tryGz("prune").stderr).toContain(id);
  expect(repo.read(`.harness/worktrees/${id}/x.txt`)).toBe("x\n");
});

test("a record of a newer format is refused by name, and never rewritten", () => {
  const { repo, id, record } = twoSessions();
  const newer = JSON.stringify({ ...JSON.parse(repo.read(record)), formatVersion: 99 });
  repo.write(record, newer);

  for (const command of ["show", "get", "delete"]) {
    expect(repo.json(command, id).error.message).toMatch(new RegExp(`${id}\\.json has format version 99`));
  }
  expect(repo.json("list").sessions).toMatchObject([{ name: "sound" }]);
  for (const command of [["prune"], ["doctor", "--fix"], ["uninstall", "--force"]]) repo.tryGz(...command);
  expect(repo.read(record)).toBe(newer);
});

test("a damaged index is named, with a repair that keeps the work", () => {
  const { repo, id } = twoSessions();
  repo.write(`.git/worktrees/${id}/index`, "");

  const { stderr } = repo.tryGz("read", "hurt");
  repo.sh(stderr.match(/changes no file: (.*)/)[1]);

  expect(repo.json("read", "hurt").files).toMatchObject([{ path: "x.txt" }]);
});

test.for(["get", "sync", "rewind"])("the index lock of a killed agent stops %s before it changes anything", (name) => {
  const { repo, id } = twoSessions();
  const path = repo.gz("path", id);
  repo.gz("exec", id, "--", "sh", "-c", 'echo y > y.txt; touch "$(git rev-parse --git-dir)/index.lock"');
  repo.sh("git commit -q --allow-empty -m later");
  const command = name === "rewind" ? [name, id, "1"] : [name, id];
  const before = stateOf(repo, path);

  const { status, stderr } = repo.tryGz(...command);
  expect(status).toBe(4);
  expect(stateOf(repo, path)).toBe(before);

  repo.sh(stderr.match(/is running: (.*)/)[1]);
  expect(repo.tryGz(...command).status).toBe(0);
});
