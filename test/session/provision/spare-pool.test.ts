import * as fs from "node:fs";
import { expect, test } from "vitest";
import { poolSize, withBurst } from "../../../src/session/provision/pool/size.ts";
import { later } from "../../support/clock.ts";
import { backgroundWorkEnds, eventually, processesOf, scratchRepo } from "../../support/scratch.ts";
import { configure, inodeOf, newSession, sparesOf } from "./support.ts";

const DAY = 86_400_000;

test.for([
  // setting, bursts as [size, age in days], spares there, free space in spares, then wanted and most
  ["auto", [], 0, 100, 0, 0],
  ["auto", [[1, 0]], 0, 100, 1, 2],
  [
    "auto",
    [
      [5, 2],
      [2, 0],
    ],
    0,
    100,
    5,
    10,
  ],
  [
    "auto",
    [
      [5, 4],
      [2, 0],
    ],
    5,
    100,
    2,
    4,
  ],
  ["auto", [[5, 0]], 0, 15, 3, 3],
  ["auto", [[5, 0]], 3, 12, 3, 3],
  ["auto", [[5, 0]], 0, 4, 0, 0],
  ["auto", [[40, 0]], 0, 1000, 16, 32],
  [true, [[5, 0]], 0, 100, 1, 2],
  [4, [], 0, 100, 4, 5],
  [4, [], 0, 10, 4, 4],
  [false, [[5, 0]], 0, 100, 0, 0],
])("the size of the pool: %j, %j, %j, %j", ([setting, seen, spares, free, wanted, most]) => {
  const bursts = seen.map(([size, age]) => ({ size, time: -age * DAY })).reduce(withBurst, []);
  expect(poolSize(setting, { bursts, spareBytes: 10 }, { time: 0, spares, freeBytes: free * 10 })).toEqual({
    wanted,
    most,
  });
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
