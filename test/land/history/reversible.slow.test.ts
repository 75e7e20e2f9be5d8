import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { stateOf } from "../../upkeep/recovery/work.ts";
import { COLLECT_GARBAGE, operationsOf } from "./support.ts";

const NAMES = ["one", "two", "three"];
const COMMANDS = ["get", "get --squash", "get --delete", "sync", "rewind", "delete", "restore", "prune", "undo"];

/** Each session has two checkpoints, the second of which only adds files, so that nothing here can conflict. */
function start() {
  const repo = scratchRepo();
  const paths = NAMES.map((name) => repo.session(name, `echo 1 > ${name}-1; git add .; git commit -qm 1`).path);
  for (const name of NAMES)
    repo.gz("exec", name, "--", "sh", "-c", `echo 2 > ${name}-2; git add .; echo 3 > ${name}-3`);
  repo.commit({ "a.txt": "later\n" });
  return { repo, paths };
}

/** `get` commits what was uncommitted, and its undo leaves that, so a session is compared by its files and its agent's commits. */
const WORK = "git log --format=%H --invert-grep --grep='^Save the uncommitted' --grep=^Gz-Ia-Saved:; ls | xargs cksum";

function play(commands) {
  const { repo, paths } = start();
  const state = () => ({
    base: stateOf(repo),
    worktrees: paths.map((path) => repo.has(path) && repo.at(path).sh(WORK)),
    sessions: repo.json("list").sessions.map(({ name, state, change }) => [name, state, change.files, change.merge]),
  });
  const first = state();
  const done = [];
  for (const [command, index] of commands) {
    const name = NAMES[index];
    const before = operationsOf(repo);
    if (command === "undo" && !before.some(({ nextToUndo }) => nextToUndo)) continue;
    // A session in the trash can only be restored. Whatever is run must succeed.
    if (command === "prune" || command === "undo") repo.gz(command);
    else if (!repo.has(paths[index])) repo.gz("restore", name);
    else repo.gz(...command.split(" "), name, ...(command === "rewind" ? ["1"] : []));
    const after = operationsOf(repo);
    expect(after.length - before.length).toBeLessThan(2);
    if (after.length > before.length) done.push(after[0].id);
  }
  const last = state();
  expect(done.length).toBeGreaterThan(0);

  repo.sh(COLLECT_GARBAGE);
  const undos = done.toReversed().map((id) => {
    repo.gz("undo", id);
    return operationsOf(repo)[0].id;
  });
  expect(state()).toEqual(first);

  repo.sh(COLLECT_GARBAGE);
  // `redo` passes over the undo of an undo, which is itself a redo.
  const hasUndo = operationsOf(repo).some(({ id, kind }) => kind === "undo" && done.includes(id));
  for (const id of undos.toReversed()) repo.gz(...(hasUndo ? ["undo", id] : ["redo"]));
  expect(state()).toEqual(last);
}

test("operations undone in reverse give the first state, and redone the last", { timeout: 1_800_000 }, () => {
  const { GZ_IA_SEED = 11, GZ_IA_RUNS = 6 } = process.env;
  const command = fc.tuple(fc.constantFrom(...COMMANDS), fc.nat(NAMES.length - 1));
  const settings = { seed: Number(GZ_IA_SEED), numRuns: Number(GZ_IA_RUNS), endOnFailure: true };
  fc.assert(fc.property(fc.array(command, { minLength: 7, maxLength: 10 }), play), settings);
});
