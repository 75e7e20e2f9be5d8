import { cpSync, readdirSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, scratchRepo } from "../support/scratch.ts";

/** Prints whether V8 refused each piece of compiled code that it was given. */
const SPY = `
const vm = require("node:vm");
vm.Script = class extends vm.Script {
  constructor(...args) {
    super(...args);
    process.stderr.write(this.cachedDataRejected ? "refused\\n" : "used\\n");
  }
};`;

test("a command uses the code that the build compiled, and works as well when that is torn or another Node's", () => {
  const repo = scratchRepo();
  const dist = join(repo.root, "copy/dist");
  cpSync(join(PROJECT, "dist"), dist, { recursive: true });
  repo.write("../spy.cjs", SPY);
  const outcomes = () => {
    const { stdout, stderr } = repo.run([
      process.execPath,
      "-r",
      "../spy.cjs",
      join(dist, "cli.cjs"),
      "list",
      "--json",
    ]);
    expect(JSON.parse(stdout).sessions).toEqual([]);
    return [...new Set(stderr.split("\n").filter(Boolean))];
  };
  expect(outcomes()).toEqual(["used"]);

  const compiled = join(
    dist,
    readdirSync(dist).find((name) => name.startsWith(process.version)),
  );
  for (const name of readdirSync(compiled)) truncateSync(join(compiled, name), 100);
  expect(outcomes()).toEqual(["refused"]);

  rmSync(compiled, { recursive: true });
  expect(outcomes()).toEqual([]);
});
