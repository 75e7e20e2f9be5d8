import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readGuardFacts } from "../../../src/base/git/guard-facts.ts";
import { decideToolCall, needsFacts } from "../../../src/core/guard/tool/policy.ts";
import { scratchRepo } from "../../support/scratch.ts";
import { commandsIn, guardedLayout } from "./tool-scope.ts";

const { scope, spell, reasonFor } = guardedLayout();
const table = (name) => readFileSync(join(import.meta.dirname, name), "utf8");
const ordinary = commandsIn(table("ordinary-commands.txt"));
const refusals = table("refused-commands.txt")
  .split("\n## ")
  .slice(1)
  .map(commandsIn)
  .flatMap(([words, ...commands]) => commands.map((command) => [command, words]));

describe("shell commands", () => {
  test.each(ordinary)("passes: %s", (command) => expect(reasonFor(command)).toBeNull());

  test.each(refusals)("refuses: %s", (command, words) => expect(reasonFor(command) ?? "passed").toContain(words));

  test("a shell that stands in the base may only go home", () => {
    expect(reasonFor("ls", { cwd: "@BASE/src" })).toContain(spell("copy instead: @TREE/src"));
    expect(reasonFor("git status", { cwd: "@SIBLING" })).toContain("another session");
    expect(reasonFor('cd "$GZ_IA_WORKTREE" && git status', { cwd: "@BASE" })).toBeNull();
  });

  test("with nothing to stash, the pop that follows would take the developer's entry", () => {
    const withChanges = (changes) => ({ facts: { ...scope.facts, changes } });
    expect(reasonFor("git stash; git stash pop", withChanges("none"))).toContain("makes no entry");
    expect(reasonFor("git stash; git stash pop", withChanges("untracked"))).toContain("makes no entry");
    expect(reasonFor("git stash -u; git stash pop", withChanges("untracked"))).toBeNull();
  });

  test("the agent's descriptors are not the guard's, which may be open on a log in the base", () => {
    const log = openSync(spell("@BASE/run.log"), "w");
    const reason = reasonFor(`npm test | tee /dev/stderr /dev/fd/${log} /proc/self/fd/${log}`);
    closeSync(log);
    expect(reason).toBeNull();
  });

  test("what the project uses beside the base may be read and built, but not edited", () => {
    const withSibling = { siblings: [spell("@SCRATCH")] };
    expect(reasonFor("cd @SCRATCH && cat a && make", withSibling)).toBeNull();
    expect(reasonFor("sed -i s/a/b/ @SCRATCH/a", withSibling)).toContain("no diff would show");
  });

  test("a sandboxed session's stash is its own", () => {
    expect(reasonFor("git stash pop; git stash clear", { sandboxed: true })).toBeNull();
  });

  test("a read-only session may look, and write outside the repository", () => {
    for (const command of ["git log; git branch; git stash list", "git diff > /tmp/a.patch", "cat a 2>/dev/null"]) {
      expect(reasonFor(command, { readOnly: true }), command).toBeNull();
    }
    for (const command of ["echo x > a", "rm -r src", "git commit -am x", "git stash", "sed -i s/a/b/ a"]) {
      expect(reasonFor(command, { readOnly: true }), command).toContain("read-only");
    }
  });

  test("input past the limits is refused", () => {
    expect(reasonFor(`echo ${"x".repeat(1_000_000)}`)).toContain("million characters");
    expect(reasonFor(`${"for a in 1 2 3 4 5 6; do ".repeat(12)}ls${"; done".repeat(12)}`)).toContain("too involved");
    expect(reasonFor(`rm ${"a ".repeat(20_000)}`)).toContain("too involved");
    expect(reasonFor(`cat > big.txt <<'EOF'\n${"a line of text\n".repeat(50_000)}EOF`)).toBeNull();
  });

  test("any mix of commands gets a considered answer", () => {
    const word = fc.constantFrom(...new Set([...ordinary, ...refusals.map(([c]) => c)].join(" ").split(" ")));
    const piece = fc.oneof({ arbitrary: word, weight: 9 }, { arbitrary: fc.string({ unit: "binary" }), weight: 1 });
    const edits = fc.array(fc.tuple(fc.nat(), piece), { maxLength: 4 });
    const start = fc.constantFrom("", ...ordinary, ...refusals.map(([command]) => command));
    const property = fc.property(start, edits, (command, insertions) => {
      const words = insertions.reduce((all, [at, text]) => all.toSpliced(at % 8, 0, text), command.split(" "));
      expect(reasonFor(words.join(" ")) ?? "").not.toContain("could not check");
    });
    fc.assert(property, { seed: 3, numRuns: 3000 });
  });
});

describe("edits", () => {
  const edit = (path, changes = {}) =>
    decideToolCall({ kind: "write", paths: ["ok.txt", spell(path)], cwd: scope.worktree }, { ...scope, ...changes })
      ?.reason ?? null;

  test.each([
    "a.txt",
    "@TREE/new/a.txt",
    "src/../a",
    "/tmp/a",
    "@ROOT/to-tree/a",
    ".gitignore",
    "app/[id]/a.ts",
    "loop",
  ])("passes: %s", (path) => expect(edit(path)).toBeNull());

  test.each([
    ["@BASE/src/a.ts", "src/a.ts"],
    ["../../../a.txt", "a.txt"],
    ["~/repo/a.txt", "a.txt"],
    ["to-base/new/a.ts", "src/new/a.ts"],
    ["to-base/../a.txt", "a.txt"],
    ["dangling", "new.txt"],
    ["@SIBLING/src/a.ts", "src/a.ts"],
    ["@LINKED/src/a.ts", "src/a.ts"],
  ])("refuses %s and names the worktree's copy", (path, copy) => {
    expect(edit(path)).toContain("You are isolated");
    expect(edit(path)).toContain(spell(`copy instead: @TREE/${copy}`));
  });

  test.each([".git", "@BASE/.git/config", "@BASE/.harness/sessions/aaaa1111.json"])(
    "refuses %s, with no copy",
    (path) => {
      expect(edit(path)).toContain("You are isolated");
      expect(edit(path)).not.toContain("copy");
    },
  );

  test("a worktree outside the base, named through a symlink, is guarded alike", () => {
    const outside = { worktree: spell("@SCRATCH/a"), otherCheckouts: [spell("@SCRATCH")] };
    const decide = (path) =>
      decideToolCall({ kind: "write", paths: [path], cwd: outside.worktree }, { ...scope, ...outside });
    expect(decide("x")).toBeNull();
    expect(decide("../b/x").reason).toContain(spell("copy instead: @SCRATCH/a/x"));
    expect(edit("@TREE/a.txt", { worktree: spell("@ROOT/to-tree") })).toBeNull();
  });

  test("a read-only session edits nothing, and other tools pass", () => {
    expect(edit("a.txt", { readOnly: true })).toContain("read-only");
    expect(decideToolCall({ kind: "other" }, scope)).toBeNull();
  });
});

describe("facts", () => {
  const needs = (command) => needsFacts({ kind: "shell", command, cwd: scope.worktree }, scope);

  test("are asked for only when they decide, and their absence refuses", () => {
    expect(["npm test", "git status", "git commit -m checkout", "git checkout -- a"].filter(needs)).toEqual([]);
    expect(["git checkout main", "sh -c 'git stash pop'", "git co x"].every(needs)).toBe(true);
    expect(reasonFor("git checkout a.txt", { facts: undefined })).toContain("could not read");
  });

  test("come from a real repository", async () => {
    const repo = scratchRepo();
    repo.git("worktree", "add", "-q", "-b", "harness/aaaa1111", "../tree");
    const tree = repo.at("../tree");
    const read = () => readGuardFacts({ gitDir: repo.path(".git/worktrees/tree"), workTree: tree.dir, env: repo.env });
    expect(await read()).toEqual({ branches: ["harness/aaaa1111", "main"], stashes: [], changes: "none", aliases: {} });

    repo.sh("echo x > a.txt; git stash -q -m 'On harness/aaaa1111: a decoy'; git config alias.Up '!a\nb'");
    tree.sh('echo y > a.txt; git stash -q; echo z > a.txt; git stash store -m backup "$(git stash create)"');
    expect(await read()).toMatchObject({
      stashes: [{ branch: "harness/aaaa1111" }, { branch: "harness/aaaa1111" }, { branch: "main" }],
      changes: "tracked",
      aliases: { up: "!a\nb" },
    });
    tree.sh("git checkout -q .; touch new");
    expect((await read()).changes).toBe("untracked");
  });
});
