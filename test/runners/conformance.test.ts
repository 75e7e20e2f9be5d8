import { describe, expect, test } from "vitest";
import { scratchRepo } from "../support/scratch.ts";
import { testConformance } from "./conformance.ts";
import { sandboxRepo } from "./sandbox/support.ts";
import { relayRepo } from "./support.ts";

describe("the direct runner", () => testConformance(() => scratchRepo(), []));
describe("the bubblewrap runner", () => testConformance(sandboxRepo, ["--sandbox"]));
describe("a command runner", () => testConformance(() => relayRepo(), ["--on", "far"]));

test("only a sandboxed session loads the sandbox's code", (t) => {
  const repo = sandboxRepo(t);
  const [spy, log] = [`${repo.root}/spy.cjs`, `${repo.root}/loaded`];
  repo.write(
    spy,
    `const fs = require("node:fs");
    process.on("exit", () => {
      for (const file of Object.keys(require.cache)) fs.appendFileSync(${JSON.stringify(log)}, fs.readFileSync(file));
    });`,
  );
  const loadedBy = (flags) => {
    repo.write(log, "");
    const script = `gz-ia run --name s $1 -- touch new; gz-ia list; gz-ia sync s; gz-ia delete s`;
    expect(repo.run(["sh", "-ec", script, "sh", flags], { env: { NODE_OPTIONS: `--require ${spy}` } }).status).toBe(0);
    return ["--die-with-parent", "could not be brought up to date"].filter((text) => repo.read(log).includes(text));
  };
  expect(loadedBy("")).toEqual([]);
  expect(loadedBy("--sandbox")).toHaveLength(2);
});
