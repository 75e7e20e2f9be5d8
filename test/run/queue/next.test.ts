import { expect, test } from "vitest";
import { isNearlyFull, WAKE_GAP_MS, whatStartsNext } from "../../../src/run/queue/next.ts";

const NOW = 1_000_000;
const at = (phase, more) => ({ phase, ...more });
const waits = (more) => at("waiting", more);
const limit = (until, wokeAt) => ({ holds: { claude: { kind: "limit", since: 0, until, wokeAt } } });
const login = (since) => ({ holds: { claude: { kind: "login", since, advice: "", sessions: [] } } });
const codex = { provider: "codex" };

// Two jobs at once and Claude Code, unless a ticket says otherwise.
test.each([
  ["free slots are filled in order", [waits(), waits(), waits()], {}, "start start slot"],
  ["the oldest goes first", [at("started"), waits(), waits({ since: -1 })], {}, "slot start"],
  ["a slot is filled from the moment that it is given", [at("called"), at("taken"), waits()], {}, "slot"],
  ["agents with no ticket count", [waits(), waits()], { others: 1 }, "start slot"],
  ["each goes by its own limit", [waits(), waits({ jobs: 1 }), waits({ jobs: null })], {}, "start slot start"],
  ["a subagent fills no slot", [at("started"), at("started", { isSubagent: true }), waits()], {}, "start"],
  ["and needs none", [at("started"), waits({ isSubagent: true }), waits()], {}, "start start"],
  ["a follower holds up nobody", [waits({ after: "x" }), waits()], { progress: { x: "pending" } }, "after start"],
  ["it starts after a good end", [waits({ after: "x" })], { progress: { x: "ended-well" } }, "start"],
  ["and gives up at a bad one", [waits({ after: "x" })], { progress: { x: "ended-badly" }, others: 9 }, "give-up"],
  ["a paused one holds no slot", [waits({ resumeAt: NOW + 1 }), waits(), waits()], {}, "limit start start"],
  ["and needs one to go on", [waits({ resumeAt: NOW })], { others: 2 }, "slot"],
  ["a limit holds one provider", [waits(), waits(codex), waits(codex)], limit(NOW + 1), "limit start start"],
  ["one wakes at a time", [waits(), waits(), waits(codex)], limit(NOW), "start limit start"],
  ["the next not at once", [waits()], limit(0, NOW - WAKE_GAP_MS + 1), "limit"],
  ["but after a gap", [waits(), waits()], limit(0, NOW - WAKE_GAP_MS), "start limit"],
  ["a failed login holds what waited", [waits(), waits(codex), waits({ since: 99 })], login(50), "login start start"],
  ["a full disk holds everything", [waits(), waits({ jobs: null, ...codex })], { isDiskLow: true }, "disk disk"],
])("%s", (_, tickets, { holds = {}, progress = {}, ...scene }, expected) => {
  const usual = { keeper: "0", provider: "claude", isSubagent: false, jobs: 2, after: null, resumeAt: null };
  const all = tickets.map((ticket, index) => ({ id: `t${index}`, since: index, ...usual, ...ticket }));

  const verdicts = whatStartsNext({
    now: NOW,
    tickets: all,
    others: 0,
    isDiskLow: false,
    holds: new Map(Object.entries(holds)),
    progress: new Map(Object.entries(progress)),
    ...scene,
  });

  expect(all.flatMap(({ id }) => verdicts.get(id) ?? []).join(" ")).toBe(expected);
});

test.each([
  [0.9, 500, true],
  [1.1, 500, false],
  [0.3, 2, false],
  [0.1, 2, true],
])("with %s GiB free of %s, nearly full is %s", (free, total, expected) => {
  expect(isNearlyFull(free * 2 ** 30, total * 2 ** 30)).toBe(expected);
});
