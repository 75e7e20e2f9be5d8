// No Mac runs these tests, and no test asks a real machine to stay awake.
import { afterEach, expect, test, vi } from "vitest";
import { afterAwake, awakeClock, machineName, sleepInhibitor } from "../../../src/base/system/platform.ts";
import { builtInContainer, recipeOf } from "../../../src/runners/far/places/built-in.ts";

const MAC = { platform: "darwin", arch: "arm64" };
const HOUR = 3_600_000;

const IOREG = `+-o J314sAP  <class IOPlatformExpertDevice, id 0x100000252, registered, matched, active, busy 0 (1 ms), retain 36>
    {
      "IOPlatformSerialNumber" = "C02XXXXXXXXX"
      "IOPlatformUUID" = "5F0B3A52-9C1E-5D47-8A36-2E7D41C09B18"
      "model" = <"MacBookPro18,3">
    }
`;

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

test("a Mac is known by its hardware, and not by the name that a network gives it", () => {
  expect(machineName(MAC, () => ({ stdout: IOREG }))).toBe("5F0B3A52-9C1E-5D47-8A36-2E7D41C09B18");
});

test("a Mac and a Linux desktop are kept awake, and a server is left alone", () => {
  expect(sleepInhibitor({}, MAC)).toEqual(["caffeinate", "-i"]);
  expect(sleepInhibitor({ XDG_CURRENT_DESKTOP: "GNOME" }, { platform: "linux" })).toContain("--what=sleep");
  expect(sleepInhibitor({}, { platform: "linux" })).toBeNull();
});

test("a night's sleep uses up no time limit", () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "Date"] });
  let slept = 0;
  vi.spyOn(performance, "now").mockImplementation(() => Date.now() + slept);
  const timeIsUp = vi.fn();
  afterAwake(60_000, timeIsUp, awakeClock());

  vi.advanceTimersByTime(30_000);
  slept = 8 * HOUR;
  vi.advanceTimersByTime(29_000);
  expect(timeIsUp).not.toHaveBeenCalled();
  vi.advanceTimersByTime(3000);
  expect(timeIsUp).toHaveBeenCalledOnce();
});

test("the built-in container has its provider's client and key, and no other's", () => {
  const { image, env } = builtInContainer("claude", { CLAUDE_CODE_OAUTH_TOKEN: "dummy", GEMINI_API_KEY: "dummy" });

  expect(env.filter((name) => !/^(CLAUDE|ANTHROPIC)_/.test(name))).toEqual([]);
  expect(recipeOf(image)).toMatch(/^RUN npm install -g @anthropic-ai\/claude-code@[\d.]+\nUSER node$/m);
  expect(recipeOf("localhost/gz-ia-mine:1")).toBeNull();
  expect(() => builtInContainer("claude", {})).toThrow(
    expect.objectContaining({ hints: expect.arrayContaining([expect.stringContaining("claude setup-token")]) }),
  );
});
