import fc from "fast-check";
import { expect, test } from "vitest";
import { backgroundWorkEnds, eventually, processesOf } from "../../support/scratch.ts";
import { killAtStep } from "../../upkeep/recovery/crash.ts";
import { placesIn, trainRepo } from "./support.ts";

const REPAIR = "if grep -q '^<<<' code.txt; then sed -i '/^[<=>]\\{7\\}/d' code.txt; else touch peace; fi";

function clashing() {
  const repo = trainRepo();
  repo.task("a", "sed -i s/one/one-a/ code.txt");
  repo.task("b", "sed -i s/one/one-b/ code.txt");
  repo.write("../home/repair", REPAIR);
  return repo;
}

const headAndStatus = (repo) => repo.sh("git rev-parse HEAD; git status --porcelain");

test("a train that is killed again and again, each time later, ends whole and leaves no session behind", async () => {
  const repo = clashing();
  const before = headAndStatus(repo);
  let kills = 0;
  for (let step = 1; killAtStep(repo, step, ["train"]); step += 4, kills++) {
    await backgroundWorkEnds(repo);
    expect(headAndStatus(repo)).toBe(before);
  }
  expect(kills).toBeGreaterThan(5);
  expect(placesIn(repo.json("train"))).toEqual(["a ready", "b repaired a"]);
  expect(
    repo
      .json("list")
      .sessions.map(({ name }) => name)
      .sort(),
  ).toEqual(["a", "b"]);
}, 600_000);

test("a landing that is killed leaves the branch as it was, or with all of the train", async () => {
  const repo = clashing();
  repo.gz("train");
  const before = headAndStatus(repo);
  const outcomes = new Set();
  for (let step = 1; killAtStep(repo, step, ["get", "--passing"]); step += 2) {
    const states = repo.json("list").sessions.map(({ state }) => state);
    const hasLanded = headAndStatus(repo) !== before;
    outcomes.add(hasLanded);
    expect([states, repo.read("code.txt")]).toEqual(
      hasLanded ? [["integrated", "integrated"], "one-a\none-b\ntwo\n"] : [["done", "done"], "one\ntwo\n"],
    );
    if (hasLanded) repo.gz("undo");
  }
  expect(outcomes).toEqual(new Set([false, true]));
}, 600_000);

test("wait --all builds the train whose worker was killed", async () => {
  const repo = trainRepo({}, "if test -e a && test -e b && mkdir ~/once; then sleep 100; fi");
  repo.write("../todo.md", "- [ ] touch a\n- [ ] touch b\n");
  repo.gz("run", "--tasks", "../todo.md");
  await eventually(() => repo.has("../home/once"), 100_000);
  for (const pid of processesOf(repo.home)) process.kill(pid, "SIGKILL");
  repo.gz("wait", "--all");
  expect(repo.json("train")).toMatchObject({ runs: 0, sessions: [{ status: "ready" }, { status: "ready" }] });
});

test.each(["--passing", "b"])("get %s, just as a repair is about to start, leaves no session behind", (what) => {
  const repo = clashing();
  // Git's first call after the repair's base has been made comes before the repair's session exists.
  repo.write(
    "../shim/git",
    `#!/bin/sh
    PATH=\${PATH#*:}
    if test -e ~/due && mkdir ~/once 2>/dev/null; then gz-ia get ${what} > ~/got 2>&1; fi
    case "$*" in *commit-tree*) if grep -rqs repair-b "$GIT_DIR"/gz-ia --include train.json; then touch ~/due; fi; esac
    exec git "$@"`,
  );
  repo.sh('chmod +x ../shim/git; PATH="$PWD/../shim:$PATH" gz-ia train');

  expect(repo.read("../home/got")).toContain("Integrated");
  expect(repo.json("list").sessions.map(({ name }) => name)).toHaveLength(2);
});

test("after kill --all, the night's train starts no further repair, and a later train asks again", async () => {
  const repo = trainRepo();
  repo.write("../home/repair", "touch ~/repairing; sleep 600");
  repo.write("../todo.md", ["a", "b", "c"].map((name) => `- sed -i s/one/one-${name}/ code.txt\n`).join(""));
  const [, second] = repo.json("run", "--tasks", "../todo.md").sessions;
  await eventually(() => repo.has("../home/repairing"), 100_000);

  repo.gz("kill", "--all");
  await backgroundWorkEnds(repo);

  expect(repo.read("../home/repair-prompts").match(/has been merged/g)).toHaveLength(1);

  repo.write("../home/repair", "echo both > code.txt");
  expect(repo.json("train").sessions.find(({ id }) => id === second.id).status).toBe("repaired");
});

test("a train does not start again the repair that kill --all stopped", async () => {
  const repo = trainRepo();
  repo.write("../home/repair", "test ! -e ~/repairing; touch ~/repairing; sleep 600");
  for (const name of ["a", "b"]) repo.task(name, `sed -i s/one/one-${name}/ code.txt`);

  repo.sh("gz-ia train & until test -e ~/repairing; do sleep 0.2; done; gz-ia kill --all; wait");

  expect(repo.read("../home/repair-prompts").match(/has been merged/g)).toHaveLength(1);
});

test("sessions on a runner are repaired there", () => {
  const repo = trainRepo();
  const config = "../home/.config/gz-ia/config.toml";
  repo.write(config, `${repo.read(config)}[runners.far]\ncommand = ["env"]\nfolder = "~/far"\n`);
  for (const name of ["a", "b"]) repo.task(name, `sed -i s/one/one-${name}/ code.txt`, "--on", "far");
  repo.write("../home/repair", `pwd > ~/where; ${REPAIR}`);

  expect(placesIn(repo.json("train"))).toEqual(["a ready", "b repaired a"]);
  repo.gz("get", "--passing");

  expect(repo.read("../home/where")).toContain(`${repo.home}/far/`);
  expect(repo.read("code.txt")).toBe("one-a\none-b\ntwo\n");
  expect(repo.json("list").sessions).toHaveLength(2);
}, 300_000);

const WORK = [
  "touch left",
  "touch right",
  "touch own-$GZ_IA_SESSION",
  "sed -i s/one/$GZ_IA_SESSION/ code.txt",
  "echo $GZ_IA_SESSION >> CHANGELOG.md",
];

test("whatever the sessions and clashes, what lands is a tree on which the check has passed", async () => {
  const night = fc.record({
    tasks: fc.array(fc.record({ work: fc.subarray(WORK, { minLength: 1, maxLength: 2 }), follows: fc.boolean() }), {
      minLength: 3,
      maxLength: 4,
    }),
    repairs: fc.boolean(),
    squash: fc.boolean(),
    mine: fc.constantFrom(null, "mine", "left"),
  });
  const seed = Number(process.env.GZ_IA_SEED ?? 25);
  for (const { tasks, repairs, squash, mine } of fc.sample(night, {
    seed,
    numRuns: Number(process.env.GZ_IA_RUNS ?? 5),
  })) {
    const repo = trainRepo(
      {},
      "{ test ! -e left || test ! -e right || test -e peace; } && git rev-parse 'HEAD^{tree}' >> ~/passed",
    );
    if (repairs) repo.write("../home/repair", REPAIR);
    let last = null;
    for (const [index, { work, follows }] of tasks.entries()) {
      const { state } = repo.task(
        `t${index}`,
        `${work.join("; ")} # ${index}`,
        "--attempts",
        "1",
        ...(follows && last ? ["--after", last] : []),
      );
      if (state === "done") last = `t${index}`;
    }
    repo.tryGz("train");
    if (mine) repo.commit({ [mine]: "" });
    const { results } = repo.json("get", "--passing", ...(squash ? ["--squash"] : []));
    const said = JSON.stringify({ tasks, repairs, squash, mine, results });
    if (results.some(({ outcome }) => outcome === "integrated"))
      expect(repo.read("../home/passed"), said).toContain(repo.git("rev-parse", "HEAD^{tree}"));
    else expect(repo.git("log", "--format=%s"), said).toBe(mine ? "change\nfirst" : "first");
    expect(repo.git("log", "-p", "-m"), said).not.toContain("<<<<<<<");
  }
}, 900_000);
