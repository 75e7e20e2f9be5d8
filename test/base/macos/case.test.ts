import { linkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { guardedLayout } from "../../core/guard/tool-scope.ts";

const exact = guardedLayout();
const folding = guardedLayout();
// A second name for the same file is what a disk that ignores case shows.
linkSync(folding.spell("@TREE/.git"), folding.spell("@TREE/.GIT"));

describe("where the disk ignores case", () => {
  test.each([
    ["echo x > @ROOT/Home/REPO/a.txt", "the developer's base checkout"],
    ["cd @ROOT/HOME/Repo && git status", "the developer's base checkout"],
    ["rm -rf @ROOT/HOME", "it holds the developer's"],
    ["rm -rf @ROOT/h*/REPO", "the developer's base checkout"],
    ["rm -r @ROOT/Linked/src", "another session or checkout"],
    ["rm .Git", "ties your worktree to its branch"],
    ["echo x >> ~/.GitConfig", "the developer's git config"],
    ["Git push", "push"],
    ["RM @BASE/a.txt", "the developer's base checkout"],
  ])("the guard refuses: %s", (command, words) => {
    expect(folding.reasonFor(command) ?? "passed").toContain(words);
    expect(exact.reasonFor(command)).toBeNull();
  });

  test("the worktree is the session's own in any spelling", () => {
    const command = "echo x > @BASE/.Harness/worktrees/AAAA1111/Notes.txt";

    expect(folding.reasonFor(command)).toBeNull();
    expect(exact.reasonFor(command)).toContain("base checkout");
  });

  test("an accent counts the same, whether or not it is written apart", () => {
    const otherCheckouts = [folding.spell("@ROOT/caf\u00e9")];

    expect(folding.reasonFor("touch @ROOT/cafe\u0301/a", { otherCheckouts })).toContain("another session");
  });
});
