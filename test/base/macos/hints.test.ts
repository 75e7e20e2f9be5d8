import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { probeSandbox } from "../../../src/runners/bubblewrap/probe.ts";
import { scratchFolder } from "../../support/scratch.ts";

const CONTAINER = expect.stringMatching(/in a container.*gz-ia run --on container/);

test("on macOS a missing sandbox leads to a container, and to nothing else", async () => {
  const { root } = scratchFolder();
  const probe = () => probeSandbox({ PATH: root }, { platform: "darwin", arch: "arm64" });

  await expect(probe()).rejects.toMatchObject({
    code: "no-sandbox",
    hints: [expect.stringContaining("Install Docker")],
  });
  writeFileSync(`${root}/docker`, "", { mode: 0o755 });
  await expect(probe()).rejects.toMatchObject({ hints: [CONTAINER] });
});

test("on Linux a container is offered beside bubblewrap", async () => {
  await expect(probeSandbox({ PATH: "/nowhere" }, { platform: "linux", arch: "x64" })).rejects.toMatchObject({
    hints: [expect.stringContaining("install bubblewrap"), CONTAINER, expect.stringContaining("--no-sandbox")],
  });
});
