import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, isRunning, scratchRepo } from "../support/scratch.ts";
import { fsckWhenTidy, withRunner } from "./support.ts";

const ON = ["--on", "far"];

function faultyRepo() {
  const plain = scratchRepo();
  const { root } = plain;
  const command = [process.execPath, join(import.meta.dirname, "faulty-relay.mjs"), root];
  const repo = withRunner(plain, { runner: `command = ${JSON.stringify(command)}\nfolder = "${root}/far"` });
  const lines = (name) => (repo.has(`${root}/${name}`) ? repo.read(`${root}/${name}`).trim().split("\n") : []);
  return {
    ...repo,
    lines,
    /** `where` is a message's name, and after that a number if it is not the first of that name. */
    plan(kind, where) {
      const [step, nth = 1] = where.split("-");
      repo.write(`${root}/messages`, "");
      repo.write(`${root}/fault`, JSON.stringify({ kind, step, nth }));
    },
    /** Holds that message back until the script has run. */
    before(where, script) {
      repo.write(`${root}/meanwhile`, script);
      this.plan("delayed", where);
    },
    hasStruck: () => !repo.has(`${root}/fault`),
    // A pattern, because `find` fails on the folders that a delete is erasing meanwhile.
    farWorktrees: () => repo.sh('ls -d "$1"/*/.harness/worktrees/* 2>/dev/null || :', `${root}/far`),
    /** Notes each start outside the session, and leaves a commit, a loose file and a line of output. */
    task: (name) =>
      `echo $PPID >> ${root}/${name}.starts; echo 1 > ${name}.committed; git add .; git commit -qm ${name}
      echo 2 > ${name}.loose; echo output`,
  };
}

function expectWholeWork(repo, name) {
  repo.gz("wait", name, "--timeout", "60s");
  const { state, path, id } = repo.json("show", name);
  expect({ name, state, starts: repo.lines(`${name}.starts`).length }).toEqual({ name, state: "done", starts: 1 });
  expect(repo.at(path).sh(`cat ${name}.committed ${name}.loose; git log --format=%s | grep -cx ${name}`)).toBe(
    "1\n2\n1",
  );
  expect(repo.gz("logs", id, "--output"), name).toBe("output");
}

/** Takes one session from start to delete, with one fault on the way. A command that fails is typed again. */
async function live(repo, name) {
  const start = () => repo.tryGz("run", "-b", "--name", name, ...ON, "--", "sh", "-ec", repo.task(name));
  const first = start();
  if (first.status !== 0) {
    if (first.signal === null) expect(first.stderr, name).toMatch(/runner far|supervisor|background/i);
    const session = repo.json("show", name);
    if (session.id) repo.tryGz("wait", name, "--timeout", "60s");
    if (repo.lines(`${name}.starts`).length === 0) {
      if (session.id) expect(repo.json("show", name).state, name).not.toBe("done");
      if (session.id) repo.gz("delete", name);
      expect(start(), name).toMatchObject({ status: 0 });
    }
  }
  expectWholeWork(repo, name);
  expect(repo.farWorktrees(), name).toContain(repo.json("show", name).id);
  repo.tryGz("delete", name);
  await eventually(() => repo.json("list").sessions.length === 0 && repo.farWorktrees() === "");
  expect(repo.lines(`${name}.starts`), name).toHaveLength(1);
}

const STARTING = [
  "script",
  "folder",
  "bundle",
  "hello",
  "examine",
  "tips",
  "put",
  "unpack",
  "updateClone",
  "placeFiles",
];
const WORKING = ["make", "start", "status", "logs", "look", "take", "stop", "release"];

const FAULTS = [
  { kind: "answer lost", steps: STARTING },
  { kind: "answer lost", steps: WORKING },
  { kind: "request lost", steps: ["bundle", "put", "updateClone-2", "start", "release"] },
  { kind: "killed here", steps: ["unpack", "make", "placeFiles-2", "start", "take"] },
  { kind: "killed there", steps: ["tips", "unpack", "updateClone", "make", "start", "look", "release"] },
];

test.for(FAULTS)("$kind at $steps: nothing is lost or runs twice", { timeout: 600_000 }, async ({ kind, steps }) => {
  const repo = faultyRepo();
  for (const step of steps) {
    // The first contact has the most to leave half done.
    if (["bundle", "tips"].includes(step)) rmSync(`${repo.root}/far`, { recursive: true, force: true });
    repo.commit({ "a.txt": step });
    repo.plan(kind, step);
    await live(repo, `at-${step.toLowerCase()}`);
    expect(repo.hasStruck(), step).toBe(true);
  }
  await fsckWhenTidy(repo);
});

test("the faults above cover every kind of message of a session's life", async () => {
  const repo = faultyRepo();
  await live(repo, "s");
  expect(new Set(repo.lines("messages"))).toEqual(new Set([...STARTING, ...WORKING]));
});

test.for(["request lost", "answer lost", "killed here", "killed there"])(
  "%s while an edit is carried over: both sides' edits are kept, once",
  (kind) => {
    const repo = faultyRepo();
    const { id, path } = repo.json("new", ...ON);
    repo.at(path).sh("echo here >> a.txt; git commit -qam here; echo loose > loose");
    repo.at(repo.farWorktrees()).sh("echo there >> b.txt");
    repo.plan(kind, "apply");
    repo.tryGz("show", id);
    expect(repo.hasStruck()).toBe(true);
    const state = "cat a.txt b.txt loose; git log --format=%s; git status --short";
    const expected = "one\nhere\ntwo\nthere\nloose\nhere\nfirst\n M b.txt\n?? loose";
    expect(repo.gz("exec", id, "--", "sh", "-ec", state)).toBe(expected);
    expect(repo.at(path).sh(state)).toBe(expected);
  },
);

test("when the supervisor there is killed, its agent goes on, is not started again, and its work comes back", async () => {
  const repo = faultyRepo();
  const script = `${repo.task("s")}; until [ -e ${repo.root}/go ]; do sleep 0.1; done; echo 3 > late`;
  const { id, path } = repo.session("s", script, "-b", ...ON);
  const supervisor = Number(await eventually(() => repo.lines("s.starts")[0]));
  await eventually(() => repo.gz("logs", id, "--output") === "output");
  process.kill(supervisor, "SIGKILL");
  await eventually(() => !isRunning(supervisor));
  expect(repo.json("show", id).state).toBe("working");
  repo.write(`${repo.root}/go`, "");
  repo.tryGz("wait", id, "--timeout", "60s");
  expect(repo.json("show", id)).toMatchObject({ state: "stopped", stopReason: "interrupted" });
  expect(repo.at(path).sh("cat s.committed s.loose late")).toBe("1\n2\n3");
  expect(repo.lines("s.starts")).toHaveLength(1);
});

test("a commit in the mirror is kept when the agent commits while it is carried over", () => {
  const repo = faultyRepo();
  const { id, path } = repo.json("new", ...ON);
  repo.at(path).sh("touch here; git add here; git commit -qm here");
  repo.before("apply", `cd ${repo.farWorktrees()}; touch there; git add there; git commit -qm there`);
  const state = "git log --no-merges --format=%s | sort; git status --short";
  expect(repo.gz("exec", id, "--", "sh", "-c", state)).toBe("first\nhere\nthere");
  expect(repo.at(path).sh(state)).toBe("first\nhere\nthere");
});

test("the agent's commit is kept when you commit in a mirror whose update was cut short", () => {
  const repo = faultyRepo();
  const { id, path } = repo.json("new", ...ON);
  const file = `.git/gz-ia/links/${id}.json`;
  const link = JSON.parse(repo.read(file));
  repo.at(repo.farWorktrees()).sh("touch there; git add there; git commit -qm there");
  repo.gz("show", id);
  const { theirs } = JSON.parse(repo.read(file));
  repo.write(file, JSON.stringify({ ...link, theirs, receiving: { from: link.agreed, to: theirs, theirs } }));
  repo.at(path).sh("git reset -q --hard HEAD~; touch here; git add here; git commit -qm here");
  repo.gz("show", id);
  expect(repo.at(path).sh("git log --no-merges --format=%s | sort; git status --short")).toBe("first\nhere\nthere");
});

test("a session starts though packing its history outlasts the connection", () => {
  const repo = faultyRepo();
  const env = { NODE_OPTIONS: `--require ${join(import.meta.dirname, "slow-packing.cjs")}` };
  expect(repo.run(["gz-ia", "new", ...ON], { env })).toMatchObject({ status: 0 });
  expect(repo.lines("messages").join(" ")).toContain("tips script folder hello put unpack");
});

test("a session gets its copied files though the last other one is deleted while it is made", () => {
  const repo = faultyRepo();
  repo.commit({ ".gitignore": ".env\n", ".worktreeinclude": ".env\n" });
  repo.write(".env", "SECRET=1\n");
  repo.gz("trust");
  repo.before("make", `cd ${repo.dir}; gz-ia delete ${repo.json("new", ...ON).id}`);
  repo.gz("new", ...ON);
  expect([repo.hasStruck(), repo.at(repo.farWorktrees()).read(".env")]).toEqual([true, "SECRET=1\n"]);
});

test("a session that was killed half made on the runner is freed there", () => {
  const repo = faultyRepo();
  const script = `#!/bin/sh
    for record in ${repo.root}/far/*/.harness/sessions/*.json; do
      [ ! -e "$record" ] || ! mkdir ${repo.root}/struck 2>/dev/null || { kill -KILL $PPID; exit 1; }
    done
    exec ${repo.sh("command -v git")} "$@"`;
  repo.write("../bin/git", script, 0o755);
  expect(repo.tryGz("new", ...ON).stderr).toContain("out of reach");
  expect(repo.sh('find ../far -name .git -prune -o -path "*/.harness/*/*" -print')).toBe("");
});
