import { expect, test } from "vitest";
import { poll } from "../../../src/base/system/poll.ts";

const NEVER_MS = 1e9;

test("gives the first answer, even a 0, and pauses only between looks", async () => {
  const answers = [null, false, undefined, 0, 1];
  let pauses = 0;
  expect(await poll(async () => answers.shift(), { everyMs: () => ++pauses })).toBe(0);
  expect([answers, pauses]).toEqual([[1], 3]);
});

test("looks once even when there is no time left, or the signal has come already", async () => {
  for (const end of [{ limitMs: 0 }, { signal: AbortSignal.abort() }]) {
    let looks = 0;
    expect(await poll(() => void looks++, { everyMs: NEVER_MS, ...end })).toBeNull();
    expect(looks).toBe(1);
  }
});

test("a signal cuts a pause short, and a look that throws ends the wait", async () => {
  expect(await poll(() => false, { everyMs: NEVER_MS, signal: AbortSignal.timeout(5) })).toBeNull();
  await expect(poll(() => Promise.reject(new Error("broken")), { everyMs: 1 })).rejects.toThrow("broken");
});
