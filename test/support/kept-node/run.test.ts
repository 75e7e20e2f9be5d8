import { expect, test } from "vitest";
import { tryLock } from "../../../src/base/system/lock.ts";
import { at, PROJECT, scratchFolder } from "../scratch.ts";
import { keptNode } from "./run.ts";

/** A program that evaluates its argument stands in for the CLI. */
function keptEvaluator(timeoutMs = 100_000) {
  const { root, env } = scratchFolder();
  const place = at(root, env);
  place.write("program.cjs", "eval(process.argv[2])");
  place.write("counter.cjs", "exports.count = 0");
  const run = keptNode(place.path("program.cjs"), timeoutMs);
  return { place, evaluate: (code, variables = {}) => run([code], root, { ...env, ...variables }) };
}

test("a command inherits no module, variable, timer, listener or exit status from the one before it", () => {
  const { evaluate } = keptEvaluator();
  const report = `console.log(process.pid, require("./counter.cjs").count++, process.env.MINE, process.listenerCount("SIGINT"));`;
  const litter = `process.on("SIGINT", () => {}); setInterval(() => console.error("tick"), 1).unref(); process.exitCode = 3`;

  const first = evaluate(report + litter, { MINE: "mine" });
  const second = evaluate(`setTimeout(() => { ${report} }, 20)`);

  expect(first).toMatchObject({ status: 3, stdout: expect.stringMatching(/^\d+ 0 mine 0\n$/) });
  expect(second).toEqual({ status: 0, signal: null, stdout: first.stdout.replace("mine", "undefined"), stderr: "" });
});

test.for([
  ["console.log('a'); process.exit(7)", { status: 7, stdout: "a\n" }],
  ["process.kill(process.pid, 'SIGKILL')", { status: null, signal: "SIGKILL" }],
  ["Promise.reject(new Error('oops'))", { status: 1, stderr: expect.stringContaining("oops") }],
  ["process.stdin.resume().on('end', () => console.log('end'))", { status: 0, stdout: "end\n" }],
])("%s ends as in a process of its own, each time", ([code, result]) => {
  const { evaluate } = keptEvaluator();
  expect([evaluate(code), evaluate(code)]).toMatchObject([result, result]);
});

test("a lock that a command never releases is free once it has ended", () => {
  const { place, evaluate } = keptEvaluator();
  const locks = JSON.stringify(`${PROJECT}/node_modules/fs-native-extensions`);

  expect(evaluate(`console.log(require(${locks}).tryLock(require("fs").openSync("lock", "a")))`).stdout).toBe("true\n");

  const lock = tryLock(place.path("lock"));
  expect(lock).not.toBeNull();
  lock.release();
});

test("a command that would never end is an error", () => {
  expect(keptEvaluator(500).evaluate("setInterval(() => {}, 1000)").error.message).toMatch(/^Never ended/);
});

test("a wrapper named gz-ia that comes first on PATH is run", () => {
  const { root, env } = scratchFolder();
  const place = at(root, { ...env, PATH: `${root}/first:${env.PATH}` });
  place.write("first/gz-ia", "#!/bin/sh\necho wrapper\n", 0o755);

  expect(place.gz("--version")).toBe("wrapper");
});
