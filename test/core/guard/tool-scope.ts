import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { decideToolCall } from "../../../src/core/guard/tool/policy.ts";

/** The folders of a base checkout with two sessions. The commands in these tests are judged, never run. */
export function guardedLayout() {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "gz-ia-guard-")));
  afterAll(() => fs.rmSync(root, { recursive: true }));
  const base = join(root, "home/repo");
  const worktree = join(base, ".harness/worktrees/aaaa1111");
  const paths = {
    ROOT: root,
    BASE: base,
    TREE: worktree,
    SIBLING: join(base, ".harness/worktrees/bbbb2222"),
    LINKED: join(root, "linked"),
    SCRATCH: join(root, "scratch"),
  };
  const folders = ["src", "vendor/lib/.git"].map((name) => join(worktree, name));
  for (const folder of [
    ...Object.values(paths),
    ...folders,
    join(base, "src"),
    join(base, ".git/worktrees/aaaa1111"),
  ]) {
    fs.mkdirSync(folder, { recursive: true });
  }
  fs.writeFileSync(join(worktree, ".git"), "gitdir: elsewhere\n");
  fs.symlinkSync(join(base, "src"), join(worktree, "to-base"));
  fs.symlinkSync("../../../new.txt", join(worktree, "dangling"));
  fs.symlinkSync("loop", join(worktree, "loop"));
  fs.symlinkSync(worktree, join(root, "to-tree"));
  const scope = {
    sessionId: "aaaa1111",
    sessionName: "mine",
    worktree,
    base,
    commonDir: join(base, ".git"),
    gitDir: join(base, ".git/worktrees/aaaa1111"),
    otherCheckouts: [join(base, ".harness/worktrees"), base, worktree, paths.LINKED],
    home: join(root, "home"),
    children: [{ id: "cccc3333", name: "helper" }],
    readOnly: false,
    sandboxed: false,
    facts: {
      branches: ["main", "feature/x", "harness/aaaa1111", "harness/bbbb2222", "harness/cccc3333"],
      stashes: [{ branch: "main" }, { branch: "harness/aaaa1111" }, { branch: "harness/bbbb2222" }],
      changes: "tracked",
      aliases: { co: "checkout", st: "status -sb", ship: "!git add -A && git push", again: "again" },
    },
  };
  /** Writes out `@BASE`, `@TREE` and the other paths. */
  const spell = (text) => text.replace(/@([A-Z]+)/g, (whole, name) => paths[name] ?? whole);
  const reasonFor = (command, { cwd = worktree, ...changes } = {}) =>
    decideToolCall({ kind: "shell", command: spell(command), cwd: spell(cwd) }, { ...scope, ...changes })?.reason ??
    null;
  return { scope, spell, reasonFor };
}

/** One command a line, with `⏎` for a line break inside one. */
export function commandsIn(table) {
  return table
    .split("\n")
    .map((line) => line.trim().replaceAll("⏎", "\n"))
    .filter((line) => line !== "" && !line.startsWith("#"));
}
