import { expect, test } from "vitest";
import { OutputDigest } from "../../../src/base/model/check-output.ts";
import { resetTimeIn } from "../../../src/core/providers/codex/output.ts";
import { setbackIn } from "../../../src/core/providers/setbacks.ts";
import { nextStep } from "../../../src/run/agents/turns/next-step.ts";

const MINUTE = 60_000;
const ENDED_WELL = {
  cutShort: null,
  status: 0,
  setback: null,
  overBudget: null,
  check: "none",
  attempt: 1,
  attempts: 3,
  onLimit: "wait",
  pauses: 0,
  now: 0,
};
const limit = (resetsAt, more) => ({ status: 1, setback: { kind: "limit", resetsAt }, ...more });

test.for([
  [{}, { next: "done" }],
  [{ status: 7, check: "due" }, { next: "fail" }],
  [{ check: "due" }, { next: "check" }],
  [{ check: "passed" }, { next: "done" }],
  [{ check: "failed", attempt: 2 }, { next: "send-back" }],
  [{ check: "failed", attempt: 3 }, { next: "give-up" }],
  [
    { check: "passed", cutShort: "killed" },
    { next: "stop", reason: "killed" },
  ],
  [
    { check: "due", cutShort: "idle" },
    { next: "stop", reason: "idle" },
  ],
  [{ overBudget: "tokens" }, { next: "stop", reason: "tokens" }],
  [{ overBudget: "cost", check: "due" }, { next: "check" }],
  [{ overBudget: "cost", check: "passed" }, { next: "done" }],
  [
    { overBudget: "cost", check: "failed" },
    { next: "stop", reason: "cost" },
  ],
  [{ status: 1, setback: { kind: "login" } }, { next: "log-in" }],
  [limit(5, { status: 0 }), { next: "done" }],
  [limit(5, { overBudget: "cost" }), { next: "stop", reason: "cost" }],
  [limit(5, { cutShort: "timeout" }), { next: "stop", reason: "timeout" }],
  [limit(5, { check: "due", attempt: 3 }), { next: "pause", until: 5 }],
  [limit(5, { onLimit: "fail" }), { next: "fail-at-limit", until: 5 }],
  [limit(5, { pauses: 3 }), { next: "pause", until: 8 * MINUTE }],
  [limit(-5), { next: "pause", until: MINUTE }],
  [limit(1e15), { next: "pause", until: MINUTE }],
  [limit(null, { pauses: 2 }), { next: "pause", until: 4 * MINUTE }],
  [limit(null, { pauses: 29 }), { next: "pause", until: 60 * MINUTE }],
  [limit(null, { pauses: 30 }), { next: "fail-at-limit", until: 60 * MINUTE }],
])("after a turn with %j comes %j", ([facts, step]) => {
  expect(nextStep({ ...ENDED_WELL, ...facts })).toEqual(step);
});

test.for([
  ["or try again at 9:15 PM.", new Date(2030, 0, 5, 21, 16).getTime()],
  ["Try again at Feb 2nd, 2030 12:03 AM.", new Date(2030, 1, 2, 0, 4).getTime()],
  ["Try again later.", null],
])("Codex's %j", ([message, time]) => {
  expect(resetTimeIn(message, new Date(2030, 0, 5))).toBe(time);
});

test.for([
  ["exceeded retry limit, last status: 429 Too Many Requests", "limit"],
  ["unexpected status 401 Unauthorized: over quota", "login"],
  ["400 The prompt is 14290 tokens too long", undefined],
  ["400 Context limit exceeded", undefined],
  ["500 Internal server error", "outage"],
])("the error %j is a %s", ([message, kind]) => {
  expect(setbackIn(message)?.kind).toBe(kind);
});

test("a long output keeps the fault in its middle, and its end", () => {
  const digest = new OutputDigest();
  for (let line = 0; line < 20_000; line++)
    digest.add(line === 9000 ? "\x1b[31mAssertionError: 2 is not 3" : `ok ${line} handles an error`);
  expect(digest.text()).toMatch(/^\[8998 more lines\]\n.*\nAssertionError: 2 is not 3\n.*more lines.*ok 19999 /s);
  expect(digest.text().length).toBeLessThan(3000);
});
