import { expect, test } from "vitest";
import { hint } from "../../../src/base/model/error.ts";
import { withNeeds } from "../../../src/base/model/needs.ts";
import { entryAfter, groupOf, remediesFor, triage } from "../../../src/ui/web/page/triage.ts";
import { waysOn } from "../../../src/ui/web/page/ways-on.ts";

const CLEAN = { files: 1, merge: "clean", conflicts: [] };
const PASSED = { status: "passed", concerns: [] };
const sessionOf = (facts) =>
  withNeeds({
    id: "s",
    name: null,
    state: "done",
    provider: "p",
    isWorktree: true,
    usage: {},
    change: CLEAN,
    ...facts,
  });

const CASES = [
  [{ state: "waiting", question: "Which?" }, "Needs you", "reply"],
  [{ state: "queued", heldBy: "login" }, "Needs you", "resumeAll"],
  [{ state: "queued", stopReason: "interrupted" }, "Needs you", "resumeAll delete"],
  [{ state: "queued", heldBy: "after" }, "Needs you", "resume delete"],
  [{ state: "stopped", stopReason: "killed", provider: null }, "Needs you", "delete"],
  [{ state: "failed", check: { status: "failed" } }, "Needs you", "retry check delete"],
  [{ problem: "Its worktree is gone.", change: undefined }, "Needs you", "delete"],
  [{ check: { ...PASSED, concerns: [{ kind: "tests-removed" }] } }, "Needs you", "retry delete"],
  [{ change: { ...CLEAN, merge: "conflicts", conflicts: ["a"] } }, "Needs you", "resolve delete"],
  [{ check: PASSED, train: { status: "breaks", with: [], why: "It fails." } }, "Needs you", "repair delete"],
  [{}, "Ready to review", "check"],
  [{ check: PASSED }, "Ready to review", ""],
  [{ state: "working" }, "Working", ""],
  [{ state: "integrated" }, "Nothing to review", "delete"],
];

test.for(CASES)("%j is under %s, and offers: %s", ([facts, group, remedies]) => {
  const session = sessionOf(facts);
  expect([groupOf(session), remediesFor(session).join(" ")]).toEqual([group, remedies]);
});

test("what needs the developer is listed first", () => {
  const inOrder = CASES.map(([facts], index) => sessionOf({ ...facts, createdAt: String(10 + index) }));
  expect(triage(inOrder.toReversed())).toEqual(inOrder);
});

test("after an entry comes the next that needs something, and then the first", () => {
  const sessions = [..."abcd"].map((id) => sessionOf({ id, state: id === "c" ? "working" : "done" }));
  expect([..."bd"].map((id) => entryAfter(id, [..."abcd"], sessions))).toEqual(["d", "a"]);
  expect(entryAfter("a", ["a"], sessions.slice(0, 1))).toBeUndefined();
});

test("a refusal's commands become buttons, where the page can do them", () => {
  const session = sessionOf({ name: "fix" });
  const hints = [
    hint("Sync", ["gz-ia", "sync", "fix", "--resolve"]),
    hint("Take them too", ["gz-ia", "get", "fix", "--with-ancestors"]),
    hint("Stash", ["git", "stash"]),
  ];
  const job = { name: "integrate", input: { id: "s" }, error: { code: "conflict", hints } };
  expect(waysOn(job, [session]).map(({ label, step }) => [label, step.remedy ?? step.input])).toEqual([
    ["Sync", "resolve"],
    ["Take them too", { id: "s", ancestors: "include" }],
    ["Try again", { id: "s" }],
  ]);
});
