import { expect, test } from "vitest";
import { probeSandbox } from "../../../src/runners/bubblewrap/probe.ts";

const CONTAINER = expect.stringMatching(/in a container.*gz-ia run --on <runner>/);

test("on macOS a missing sandbox leads to a container, and to nothing else", async () => {
  await expect(probeSandbox({}, { platform: "darwin", arch: "arm64" })).rejects.toMatchObject({
    code: "no-sandbox",
    hints: [CONTAINER],
  });
});

test("on Linux a container is offered beside bubblewrap", async () => {
  await expect(probeSandbox({ PATH: "/nowhere" }, { platform: "linux", arch: "x64" })).rejects.toMatchObject({
    hints: [expect.stringContaining("install bubblewrap"), CONTAINER, expect.stringContaining("--no-sandbox")],
  });
});
