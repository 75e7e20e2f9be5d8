import * as fs from "node:fs";
import { expect, test } from "vitest";
import { poolSize } from "../../../src/session/provision/pool/size.ts";
import { later } from "../../support/clock.ts";
import { backgroundWorkEnds, eventually, processesOf, scratchRepo } from "../../support/scratch.ts";
import { configure, inodeOf, newSession, sparesOf } from "./support.ts";

const DAY = 86_400_000;

test.for([
  // setting, the peak and its age in days, spares there, free space in spares, then wanted and most
  ["auto", 0, 0, 0, 100, 0, 0],
  ["auto", 1, 0, 0, 100, 1, 2],
  ["auto", 5, 2, 0, 100, 5, 6],
  ["auto", 5, 4, 5, 100, 0, 0],
  ["auto", 5, 0, 0, 15, 3, 3],
  ["auto", 5, 0, 3, 12, 3, 3],
  ["auto", 5, 0, 0, 4, 0, 0],
  ["auto", 40, 0, 0, 1000, 16, 17],
  [true, 5, 0, 0, 100, 1, 2],
  [4, 0, 0, 0, 100, 4, 5],
  [4, 0, 0, 0, 10, 4, 4],
  [false, 5, 0, 0, 100, 0, 0],
])("the size of the pool: %j, %j, %j, %j, %j", ([setting, peak, age, spares, free, wanted, most]) => {
  const demand = { peak, peakAt: -age * DAY, spareBytes: 10 };
  expect(poolSize(setting, demand, { time: 0, spares, freeBytes: free * 10 })).toEqual({ wanted, most });
});

test("a burst takes a spare each, a number is refilled, and what is over it goes after a day", async () => {
  const repo = scratchRepo();
  configure(repo, "spare = 2");
  expect(repo.json("warm", "--count", "3")).toMatchObject({ built: true, spares: 3 });
  const trees = sparesOf(repo).map((folder) => inodeOf(`${folder}/node_modules/tree`));

  repo.commit({ "a.txt": "moved\n" });
  const results = await Promise.all([1, 2, 3].map(() => repo.startGz(["new", "--json"]).done));
  expect(results.map(({ stdout }) => inodeOf(JSON.parse(stdout).path)).sort()).toEqual(trees.sort());
  await backgroundWorkEnds(repo);
  expect(repo.json("warm")).toMatchObject({ built: false, spares: 2 });

  repo.gz("warm", "--count", "3");
  repo.gz("prune", "--older-than", "20d");
  expect(sparesOf(repo)).toHaveLength(3);
  later(repo, { days: 2 }).gz("prune", "--older-than", "20d");
  expect(sparesOf(repo)).toHaveLength(2);
  for (const count of ["0", "1.5", "many", "65"]) expect(repo.tryGz("warm", "--count", count).status).toBe(2);
});

test("auto keeps as many spares as the last burst needed", async () => {
  const repo = scratchRepo({ files: { ".gitattributes": "a filter=slow\n", a: "a" } });
  repo.git("config", "filter.slow.smudge", "sleep 1.1; cat");
  await Promise.all([1, 2].map(() => repo.startGz(["new"]).done));
  await backgroundWorkEnds(repo);
  expect(sparesOf(repo)).toHaveLength(2);
});

test("tasks that run one at a time need one spare, and prune frees it", async () => {
  const repo = scratchRepo({ files: { ".gitattributes": "a filter=slow\n", a: "a", ".gitignore": ".gz-ia\n" } });
  repo.git("config", "filter.slow.smudge", "sleep 1.1; cat");
  configure(repo, 'providers.plain.command = ["sh", "-c", "echo done > b", "{prompt}"]');
  repo.write("../tasks.md", "- [ ] one\n- [ ] two\n- [ ] three\n");
  repo.sh("gz-ia trust; gz-ia run -p plain --tasks ../tasks.md --jobs 1; gz-ia wait --all");
  await backgroundWorkEnds(repo);
  expect(sparesOf(repo)).toHaveLength(1);
  expect(repo.gz("prune")).toContain("Removed: 1 spare checkout");
  await backgroundWorkEnds(repo);
  expect(sparesOf(repo)).toEqual([]);
});

test("one worker does a repository's chores, also those that come up while it is busy", async () => {
  const repo = scratchRepo({ files: { ".gitattributes": "a filter=gate\n", a: "a" } });
  const gate = '[ -z "$GZ_IA_WORKER" ] || until [ -e "$HOME/go" ]; do touch "$HOME/busy"; sleep 0.1; done; cat';
  repo.git("config", "filter.gate.smudge", gate);
  configure(repo, "spare = true");
  const sessions = [newSession(repo), newSession(repo)];
  await eventually(() => repo.has(`${repo.home}/busy`));
  for (const { id } of sessions) repo.gz("delete", id);
  const isWorker = (pid) => repo.run(["grep", "-qa", "worker.cjs", `/proc/${pid}/cmdline`]).status === 0;
  expect(processesOf(repo.home).filter(isWorker)).toHaveLength(1);

  repo.write(`${repo.home}/go`, "");
  await backgroundWorkEnds(repo);
  expect(repo.git("for-each-ref", "refs/gz-ia/trash").split("\n")).toHaveLength(2);
});

test("a refill stands still while a session waits for its checkout", async () => {
  const repo = scratchRepo({ files: { ".gitattributes": "a filter=gate\n", a: "a" } });
  const gate = 'who=${WHO:-nobody}; [ -z "$GZ_IA_WORKER" ] || who=refill; echo $$ > "$HOME/$who"';
  repo.git("config", "filter.gate.smudge", `${gate}; until [ -e "$HOME/$who.go" ]; do sleep 0.1; done; cat`);
  const home = repo.at(repo.home);
  home.write("nobody.go", "");
  configure(repo, "spare = true");
  newSession(repo);
  const pid = await eventually(() => home.has("refill") && home.read("refill").trim());

  const waiting = repo.startGz(["new"], { env: { WHO: "session" } });
  // A shell that was stopped as it started a child is shown as waiting for that child, which is stopped too.
  await eventually(
    () => processesOf(repo.home).some((each) => isStopped(each)) && /\) [TD] /.test(home.read(`/proc/${pid}/stat`)),
  );
  home.sh("touch refill.go session.go");

  expect((await waiting.done).status).toBe(0);
  await backgroundWorkEnds(repo);
  expect(sparesOf(repo)).toHaveLength(1);
});

function isStopped(pid) {
  try {
    return /\) T /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
