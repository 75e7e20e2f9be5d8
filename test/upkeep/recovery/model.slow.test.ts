import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { runUntilStep } from "./crash.ts";

const NAMES = ["one", "two"];
const WRITES = {
  untracked: 'echo "$1" > "$1.txt"',
  staged: 'echo "$1" > "$1.txt"; git add "$1.txt"',
  committed: 'echo "$1" > "$1.txt"; git add "$1.txt"; git commit -qm "$1"',
  ignored: 'echo "$1" > "$1.local"',
};
const DEVELOPER = [
  "git gc --quiet --prune=now",
  "git clean -qxdf",
  "git reflog expire --expire=now --all",
  "git worktree prune",
  "git commit -q --allow-empty -m developer",
];

const name = fc.constantFrom(...NAMES);
const command = fc.oneof(
  fc.tuple(fc.constantFrom("delete", "restore", "sync"), name),
  fc.tuple(fc.constant("get"), name, fc.constantFrom("--no-check", "--squash", "--delete", "--no-commit")),
  fc.constantFrom(["prune"], ["undo"]),
);
const operation = fc.oneof(
  { weight: 3, arbitrary: fc.record({ session: name, write: fc.constantFrom(...Object.keys(WRITES)) }) },
  { weight: 5, arbitrary: fc.record({ command, killAt: fc.option(fc.integer({ min: 1, max: 14 }), { freq: 2 }) }) },
  { weight: 1, arbitrary: fc.record({ developer: fc.constantFrom(...DEVELOPER) }) },
);

/** The only errors that the command may end with. With none, it must succeed. */
function excusesFor([verb, session], { present, canUndo }) {
  if (verb === "undo") return canUndo ? [] : [/no .*to take back|nothing to take back/, /has moved since/];
  return ["delete", "sync", "get"].includes(verb) && !present.includes(session) ? [/has been deleted/] : [];
}

/** Runs a command, judges how it ended, and gives what is known afterwards. */
function perform(repo, command, killAt, before) {
  const [verb, session] = command;
  const head = repo.git("rev-parse", "HEAD");
  const result = runUntilStep(repo, killAt ?? 0, command);
  const listed = JSON.parse(repo.gz("list", "--json")).sessions;
  const present = NAMES.filter((name) => listed.some((entry) => entry.name === name));
  if (result === null) return { present, canUndo: false };

  const said = `${command.join(" ")} exited ${result.status}: ${result.stderr}`;
  const hasMoved = repo.git("rev-parse", "HEAD") !== head;
  if (result.status !== 0) {
    const isExcused = excusesFor(command, before).some((excuse) => excuse.test(result.stderr));
    expect({ isExcused, hasMoved, present }, said).toEqual({
      isExcused: true,
      hasMoved: false,
      present: before.present,
    });
    return { present, canUndo: false };
  }
  const deletes = verb === "delete" || command.includes("--delete");
  if (session) expect(present.includes(session), said).toBe(!deletes);
  return { present, canUndo: verb === "delete" || (verb === "get" && hasMoved) };
}

function play(operations) {
  const repo = scratchRepo({ files: { ".gitignore": "*.local\n" } });
  const paths = Object.fromEntries(NAMES.map((session) => [session, repo.json("new", "--name", session).path]));
  const written = [];
  let known = { present: NAMES, canUndo: false };
  for (const [index, { session, write, command, killAt, developer }] of operations.entries()) {
    if (developer) {
      repo.sh(developer);
      if (developer.startsWith("git commit")) known = { ...known, canUndo: false };
    }
    if (write) {
      repo.gz("restore", session);
      known = { present: NAMES.filter((other) => other === session || known.present.includes(other)), canUndo: false };
      repo.at(paths[session]).sh(WRITES[write], `w${index}`);
      written.push({ session, file: `w${index}.${write === "ignored" ? "local" : "txt"}`, text: `w${index}\n` });
    }
    if (command) {
      known = perform(repo, command, killAt, known);
      // Only `get --no-commit` may leave anything uncommitted in the base, and then all of it is staged.
      expect(repo.git("status", "--porcelain")).toMatch(command.includes("--no-commit") ? /^(A {2}.*\n?)*$/ : /^$/);
      if (command.includes("--no-commit")) repo.git("commit", "-q", "--allow-empty", "-m", "developer");
    }
  }

  repo.git("gc", "--quiet", "--prune=now");
  for (const session of NAMES) repo.gz("restore", session);
  for (const { session, file, text } of written) expect(repo.at(paths[session]).read(file)).toBe(text);
  for (const session of NAMES) repo.gz("get", session);
  for (const { file, text } of written.filter(({ file }) => file.endsWith(".txt"))) expect(repo.read(file)).toBe(text);
  repo.git("fsck", "--no-dangling");
}

/** Random sequences seldom put an undo right after something that it must take back. */
const UNDOS = [
  ["get", "one"],
  ["get", "one", "--squash", "--delete"],
  ["delete", "one"],
].flatMap((command) => [{ session: "one", write: "untracked" }, { command }, { command: ["undo"] }]);

test("whatever is written stays integrated, present or restorable", { timeout: 1_800_000 }, () => {
  const { GZ_IA_SEED = 4, GZ_IA_RUNS = 6 } = process.env;
  const settings = {
    seed: Number(GZ_IA_SEED),
    numRuns: Number(GZ_IA_RUNS) + 1,
    examples: [[UNDOS]],
    endOnFailure: true,
  };
  fc.assert(fc.property(fc.array(operation, { minLength: 12, maxLength: 18 }), play), settings);
});
