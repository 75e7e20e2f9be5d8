import * as fs from "node:fs";
import { expect, test } from "vitest";
import { later } from "../../support/clock.ts";
import { eventually, processesOf, scratchRepo } from "../../support/scratch.ts";
import { configure, inodeOf, newSession, nodeProject, SPARE } from "./support.ts";

test("warm builds a spare that git does not list, and a session takes it, dependencies and all", () => {
  const repo = nodeProject();
  expect(repo.json("warm")).toMatchObject({ commit: repo.git("rev-parse", "HEAD"), built: true });
  expect(repo.json("warm").built).toBe(false);
  expect(repo.git("worktree", "list").split("\n")).toHaveLength(1);
  const parts = [`${SPARE}/node_modules/tree/package-lock.json`, `${SPARE}/dependencies/node_modules`]
    .map(repo.path)
    .map(inodeOf);

  repo.commit({ "new/file": "new" });
  const session = newSession(repo);
  expect(["package-lock.json", "node_modules"].map(session.path).map(inodeOf)).toEqual(parts);
  expect(session.read("new/file")).toBe("new");
  expect(session.git("status", "--porcelain", "--branch")).toBe(`## harness/${session.id}`);
});

test("of several sessions that start at once, exactly one gets the spare", async () => {
  const repo = nodeProject();
  repo.gz("warm");
  const spare = inodeOf(repo.path(`${SPARE}/node_modules/tree`));
  const results = await Promise.all([1, 2, 3, 4].map(() => repo.startGz(["new", "--json"]).done));
  const sessions = results.map(({ stdout }) => repo.at(JSON.parse(stdout).path));
  expect(sessions.filter(({ dir }) => inodeOf(dir) === spare)).toHaveLength(1);
  for (const session of sessions) expect(session.sh("git status --porcelain; node_modules/.bin/dep")).toBe("dep");
});

test("spare = true refills it in the background, and false drops it", async () => {
  const repo = nodeProject();
  configure(repo, "spare = true");
  newSession(repo);
  await eventually(() => repo.has(SPARE));

  configure(repo, "spare = false");
  const spare = fs.statSync(repo.path(`${SPARE}/node_modules/tree`));
  expect(fs.statSync(newSession(repo).dir).birthtimeMs).toBeGreaterThan(spare.birthtimeMs);
  await eventually(() => processesOf(repo.home).length === 0);
  expect(repo.has(SPARE)).toBe(false);
  expect(repo.tryGz("warm").status).toBe(2);
});

test("by default a slow start is followed by a spare", async () => {
  const repo = scratchRepo({ files: { ".gitattributes": "a filter=slow\n", a: "a" } });
  repo.git("config", "filter.slow.smudge", "sleep 1.1; cat");
  newSession(repo);
  await eventually(() => repo.has(SPARE));
  expect(repo.read(`${SPARE}/node_modules/tree/a`)).toBe("a");
});

test("the sweep drops a spare only once it has gone unused for a week", () => {
  const repo = scratchRepo();
  repo.gz("warm");
  repo.gz("prune");
  expect(repo.has(SPARE)).toBe(true);
  const nextWeek = later(repo, { days: 8 });
  nextWeek.gz("prune", "--dry-run");
  expect(repo.has(SPARE)).toBe(true);
  nextWeek.gz("prune");
  expect(repo.has(SPARE)).toBe(false);
});
