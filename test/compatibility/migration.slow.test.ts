import { expect, test } from "vitest";
import { PROJECT } from "../support/scratch.ts";
import { contents, unpack } from "./archives.ts";

test.each([1, 2])("a migration from format %i that is killed at every step ends as one that is not", (format) => {
  const [whole, killed] = [unpack(format), unpack(format)];
  const open = `await (await import(${JSON.stringify(`${PROJECT}/dist/index.js`)})).openHarness()`;
  killed.write(
    "../kill.cjs",
    `const fs = require("fs"), rename = fs.renameSync; let left = process.env.STEPS;
    fs.renameSync = (...args) => (--left < 0 ? process.kill(process.pid, "SIGKILL") : rename(...args));
    require("module").syncBuiltinESMExports();`,
  );
  whole.run(["node", "--input-type=module", "-e", open]);

  const argv = ["node", "-r", "../kill.cjs", "--input-type=module", "-e", open];
  let kills = 0;
  // One step each time would never get past a job's file, which is written again until its record is.
  while (killed.run(argv, { env: { STEPS: String(1 + (kills % 2)) } }).signal === "SIGKILL") kills++;

  expect(kills).toBeGreaterThan(3);
  expect(contents(killed)).toBe(contents(whole));
});
