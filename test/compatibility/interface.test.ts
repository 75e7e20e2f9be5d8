import { readFileSync } from "node:fs";
import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { expect, test } from "vitest";
import { helpPages } from "../../scripts/cli-reference.mjs";
import { MCP_TOOLS } from "../../src/base/model/mcp-tools.ts";
import { PROJECT, scratchRepo } from "../support/scratch.ts";

function commands() {
  return helpPages().flatMap(({ command, help }) => [
    `command ${help.match(/^Usage: (.*)/)[1]}`,
    ...[...help.matchAll(/^ {2}(-\S.*?)( {2}|$)/gm)].map(([, flag]) => `flag ${command} ${flag}`),
  ]);
}

function fieldsOf(value, path) {
  if (Array.isArray(value)) return [`${path}[]`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  if (value === null || typeof value !== "object") return [`${path}: ${value === null ? "null" : typeof value}`];
  return Object.entries(value).flatMap(([key, item]) => fieldsOf(item, `${path}.${key}`));
}

/** The exit status and the JSON fields of each command, as one session's life goes by. */
function documents(repo) {
  repo.write(".gz-ia/config.toml", 'teardown = "true"');
  const lines = [];
  const note = (command, ...rest) => {
    const { status, stdout } = repo.tryGz(...command.split(" "), "--json", ...rest);
    const printed = command.startsWith("logs") ? stdout.trim().split("\n") : [stdout];
    lines.push(
      `status ${command}: ${status}`,
      ...printed.flatMap((text) => fieldsOf(JSON.parse(text), `json ${command} `)),
    );
  };
  note("trust");
  note("new --name empty");
  note("run --name one", "--", "sh", "-c", "echo 1 > a.txt; git commit -qam one");
  note("run --name two", "--", "sh", "-c", "echo two > a.txt; exit 7");
  note("run --timeout 1ms", "--", "sleep", "60");
  note("exec one", "--", "true");
  const noteEach = (commands) => commands.split(/,\s+/).map((command) => note(command));
  noteEach(`list, show one, show nope, path one, read one, diff one, wait one, kill one, logs one, conflicts,
    checkpoints one, rewind one 1, get one --check false, get one --expect 0000000, get one --nope`);
  // These give the optional fields a value: a check, a warning, and a deleted session that was stopped and has no name.
  repo.gz("check", "one", "--command", "true");
  repo.gz("comment", "one", "a.txt:1", "Why?");
  repo.gz("delete", JSON.parse(repo.tryGz("run", "--timeout", "1ms", "--json", "--", "sleep", "60").stdout).id);
  noteEach(`get one two, get two, sync empty, undo, delete one, list --deleted, restore one, prune, warm, doctor,
    uninstall --force`);
  return lines;
}

function mcpTools() {
  return Object.entries(MCP_TOOLS).flatMap(([name, { input }]) => {
    const { properties, required = [] } = toJsonSchema(input);
    const inputs = Object.entries(properties).map(
      ([key, { type }]) => `${key}${required.includes(key) ? "" : "?"}: ${type}`,
    );
    return [`mcp ${name}`, ...inputs.map((text) => `mcp ${name} ${text}`)];
  });
}

/** Each line of each exported declaration, under its name. */
function exportedDeclarations(repo) {
  const flags = "--noEmit false --declaration --emitDeclarationOnly --removeComments";
  repo.sh(`"$1/node_modules/.bin/tsc" -p "$1" ${flags} --outDir ../types`, PROJECT);
  const index = repo.read("../types/index.d.ts");
  const listed = [...index.matchAll(/^export (?:type )?\{(.*)\}/gm)].map(([, names]) => names).join();
  const isExported = (name) => name === "openHarness" || new RegExp(`\\b${name}\\b`).test(listed);
  return `${index}\n${repo.sh("cat ../types/base/model/*.d.ts ../types/api/open-harness.d.ts")}`
    .split(/^(?=\S.{2})(?!\})/m)
    .flatMap((declaration) => {
      const name = declaration.match(/^export (?:declare )?(?:interface|type|class|function) (\w+)/)?.[1];
      const lines = name && isExported(name) ? declaration.split("\n").map((line) => line.trim()) : [];
      return lines.filter((line) => /\w/.test(line)).map((line) => `export ${name}: ${line}`);
    });
}

/** A command still takes what it took if its arguments have become optional, or optional ones follow them. */
function takesAsMuch(now, released) {
  const [words, earlier] = [now.split(" "), released.split(" ")];
  const isKept = (word, index) => [word, word.replace(/^<(.*)>$/, "[$1]")].includes(words[index]);
  return (
    earlier[0] === "command" &&
    earlier.every(isKept) &&
    words.slice(earlier.length).every((word) => word.startsWith("["))
  );
}

test("all of the released interface is still there, and what is new is on record", async () => {
  const repo = scratchRepo();
  const lines = new Set([...commands(), ...documents(repo), ...mcpTools(), ...exportedDeclarations(repo)]);
  const released = readFileSync(join(import.meta.dirname, "interface.txt"), "utf8")
    .split("\n")
    .filter(Boolean);

  expect(released.filter((line) => !lines.has(line) && ![...lines].some((now) => takesAsMuch(now, line)))).toEqual([]);
  const added = [...lines].filter((line) => !released.includes(line)).sort();
  await expect(`${added.join("\n")}\n`).toMatchFileSnapshot(join(import.meta.dirname, "interface-added.txt"));
});
