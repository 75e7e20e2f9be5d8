import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { helpPages, REFERENCE, referenceOf } from "../../../scripts/cli-reference.mjs";
import { buildProgram, COMMANDS } from "../../../src/ui/cli/program.ts";
import { scratchRepo } from "../../support/scratch.ts";

const pages = helpPages();
const [overview, ...commandPages] = pages;

/** Gives a line that a user could type to the real parser, and says which command it would run. */
function commandRunBy(example) {
  vi.stubGlobal("GZ_IA_VERSION", "0");
  onTestFinished(() => void vi.unstubAllGlobals());
  const ownPart = example.replace(/ [|>] [^'"]*$/, "");
  const printed = execFileSync("sh", ["-c", `printf '%s\\0' ${ownPart}`], { encoding: "utf8" });
  const args = printed.split("\0").slice(1, -1);
  const program = buildProgram(args, {});
  const run = vi.fn();
  for (const command of program.commands.flatMap((child) => (child.commands.length > 0 ? child.commands : child)))
    command.action(() => run(command.name()));
  program.parse(args, { from: "user" });
  return run.mock.lastCall?.[0];
}

const examplesIn = (text) => text.match(/(?<=^ {2})gz-ia .*/gm) ?? [];

test("docs/cli.md is what --help says", () => {
  expect(pages.map(({ command }) => command)).toEqual(expect.arrayContaining(["gz-ia run", "gz-ia session get"]));
  expect(readFileSync(REFERENCE, "utf8"), "run: node scripts/cli-reference.mjs").toBe(referenceOf(pages));
});

test("--help fits one screen, begins with a dozen commands to type, and names every command once", () => {
  const lines = overview.help.split("\n");
  // The last line of the screen is the prompt's.
  expect(lines.length).toBeLessThan(24);
  expect(lines.filter((line) => line.length >= 80)).toEqual([]);
  const everyday = examplesIn(overview.help).map(commandRunBy);
  expect(everyday.join(" ")).toBe("init run list read web send kill resume get publish undo delete");
  const listed = [...everyday, ...overview.help.match(/^Also: ([a-z\s]+)\n {2}-/m)[1].split(/\s/)];
  expect(listed.sort()).toEqual(Object.keys(COMMANDS).sort());
  expect(commandPages.map(({ command }) => command.split(" ").at(-1)).sort()).toEqual([...listed, "help"].sort());
});

test.each(commandPages)("$command --help has examples of that command, which parse", ({ command, help }) => {
  const examples = examplesIn(help.split(/^Example:/m)[1] ?? "");
  expect(new Set(examples.map(commandRunBy))).toEqual(new Set([command.split(" ").at(-1)]));
});

test("an example with a wrong flag, value or count of arguments would not parse", () => {
  for (const example of ["gz-ia get fix --sqash", "gz-ia wait fix --timeout soon", "gz-ia rewind fix"])
    expect(() => commandRunBy(example), example).toThrow();
});

test("help gives the same pages as --help, and refuses what is no command", () => {
  const repo = scratchRepo();
  expect(repo.gz("help")).toBe(overview.help);
  expect(repo.gz()).toBe(overview.help);
  expect(repo.gz("help", "get")).toBe(repo.gz("get", "--help"));
  expect(repo.gz("session", "help", "get")).toBe(repo.gz("help", "session", "get"));
  expect(repo.tryGz("help", "gte")).toMatchObject({ status: 2, stderr: expect.stringContaining("help --all") });
});
