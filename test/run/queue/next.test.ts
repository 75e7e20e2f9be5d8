import { expect, test } from "vitest";
import { newTask } from "../../../src/base/model/lifecycle.ts";
import { holdAfter, isHolding, isNearlyFull, obstacleOf, WAKE_GAP_MS } from "../../../src/base/model/queue.ts";
import { nextMoves } from "../../../src/run/queue/next.ts";

const NOW = 1_000_000;
const runs = (more) => ({ kind: "running", activity: "working", ...more });
const waits = (more) => ({ kind: "queued", ...more });
const paused = (until) => ({ kind: "paused", reason: "outage", until });
const limit = (until, wokeAt) => ({ hold: { kind: "limit", until, wokeAt } });
const failed = (kind, ...sessions) => ({ hold: { kind, since: 50, advice: "", sessions } });
const codex = { provider: "codex" };

// Two jobs at once and Claude Code, unless a task says otherwise. A session that is followed is named after how it stands.
test.each([
  ["free slots are filled in order", [waits(), waits(), waits()], {}, "start start slot"],
  ["the oldest goes first", [runs(), waits(), waits({ since: -1 })], {}, "slot start"],
  ["a slot is filled from the moment that it is given", [runs({ activity: "starting" }), runs(), waits()], {}, "slot"],
  ["a chat at its prompt fills none", [runs({ activity: "needs-input" }), runs(), waits()], {}, "start"],
  ["each goes by its own limit", [waits(), waits({ jobs: 1 }), waits({ jobs: null })], {}, "start slot start"],
  ["a subagent fills no slot", [runs(), runs({ isSubagent: true }), waits()], {}, "start"],
  ["and needs none", [runs(), waits({ isSubagent: true }), waits()], {}, "start start"],
  ["a follower holds up nobody", [waits({ after: ["good", "pending"] }), waits()], {}, "pending start"],
  ["it starts after good ends", [waits({ after: ["good", "good"] })], {}, "start"],
  ["and gives up at a bad one", [runs(), runs(), waits({ after: ["pending", "bad"] })], {}, "give-up"],
  ["it waits behind a question", [waits({ after: ["asked"], startsAnyway: true })], {}, "asked"],
  ["and behind no change", [waits({ after: ["unchanged"] })], {}, "unchanged"],
  ["unless it is told not to", [waits({ after: ["unchanged"], startsAnyway: true })], {}, "start"],
  ["a paused one holds no slot", [paused(NOW + 1), waits(), waits()], {}, "outage start start"],
  ["and needs one to go on", [runs(), runs(), paused(NOW)], {}, "slot"],
  ["a limit holds one provider", [waits(), waits(codex), waits(codex)], limit(NOW + 1), "limit start start"],
  ["one wakes at a time", [waits(), waits(), waits(codex)], limit(NOW), "start slot start"],
  ["the next not at once", [waits()], limit(0, NOW - WAKE_GAP_MS + 1), "limit"],
  ["but after a gap", [waits()], limit(0, NOW - WAKE_GAP_MS), "start"],
  [
    "a login holds what waited",
    [waits(), waits(codex), waits({ since: 99 })],
    failed("login", "a"),
    "login start start",
  ],
  ["two quick failures hold nothing", [waits()], failed("failures", "a", "b"), "start"],
  ["three do", [waits()], failed("failures", "a", "b", "c"), "failures"],
  ["a full disk holds everything", [waits(), waits({ jobs: null, ...codex })], { isDiskLow: true }, "disk disk"],
])("%s", (_, entries, { hold = null, isDiskLow = false }, expected) => {
  const queue = entries.map(({ provider = "claude", isSubagent = false, ...entry }, index) => {
    const state = { ...entry, task: newTask(index, { jobs: 2, ...entry }) };
    const own = provider === "claude" ? hold : null;
    const obstacle = obstacleOf(state, { now: NOW, hold: own, isDiskLow, standingOf: (kind) => ({ kind }) });
    return { id: `t${index}`, state, isSubagent, obstacle, waking: own?.kind === "limit" ? provider : null };
  });

  const moves = nextMoves(queue);

  const fates = queue
    .filter(({ state }) => state.kind !== "running")
    .map(({ id, obstacle }) => moves.find((move) => move.id === id)?.do ?? obstacle?.kind ?? "slot");
  expect(fates.join(" ")).toBe(expected);
});

test.each([
  ["failures failures failures", "failures"],
  ["failures failures other failures", undefined],
  ["failures failures failures other", "failures"],
  ["failures failures failures served", undefined],
  ["outage failures failures failures", "outage"],
  ["outage served", "outage"],
  ["login failures failures failures", "login"],
  ["login served", undefined],
])("after %s, the hold is %s", (signs, expected) => {
  const sign = (kind) => ({ kind, id: "a", advice: "", until: NOW + 1, began: NOW });
  const hold = signs.split(" ").reduce((before, kind) => holdAfter(before, sign(kind), NOW), null);
  expect(hold && isHolding(hold) ? hold.kind : undefined).toBe(expected);
});

test.each([
  [0.9, 500, true],
  [1.1, 500, false],
  [0.3, 2, false],
  [0.1, 2, true],
])("with %s GiB free of %s, nearly full is %s", (free, total, expected) => {
  expect(isNearlyFull(free * 2 ** 30, total * 2 ** 30)).toBe(expected);
});
