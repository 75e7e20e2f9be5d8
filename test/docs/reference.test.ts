// Makes the tables of docs/reference.md from the code. To rewrite them: npm test -- test/docs/reference --update
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { expect, test } from "vitest";
import { ERROR_CODES, HarnessError } from "../../src/base/model/error.ts";
import { MCP_TOOLS } from "../../src/base/model/mcp-tools.ts";
import { settingsSchema } from "../../src/base/model/settings.ts";
import { readProjectConfig } from "../../src/core/config/load.ts";
import { CLIENTS } from "../../src/core/providers/clients.ts";
import { allProviders } from "../../src/core/providers/providers.ts";
import { credentialPaths } from "../../src/runners/bubblewrap/credentials.ts";
import { PROJECT, scratchFolder } from "../support/scratch.ts";

const PAGE = join(PROJECT, "docs/reference.md");
const code = (text) => `\`${text}\``;
const yes = (has) => (has ? "Yes" : "No");

function table(items, columns) {
  const titles = Object.keys(columns);
  const rows = items.map((item) => Object.values(columns).map((cell) => cell(item)));
  return [titles, titles.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |\n`).join("");
}

const descriptionOf = (schema) => schema.pipe?.findLast(({ type }) => type === "description")?.description;

/** What the error for a wrong value asks for. */
const acceptedBy = (schema) =>
  schema?.message ?? schema?.pipe?.map(acceptedBy).find(Boolean) ?? (schema?.wrapped && acceptedBy(schema.wrapped));

/** Every key that takes a value, with the tables above it. */
function keysOf(schema, path = []) {
  if (descriptionOf(schema)) return [{ path, schema }];
  if (schema.wrapped) return keysOf(schema.wrapped, path);
  if (schema.type === "record") return keysOf(schema.value, [...path, "<name>"]);
  expect(schema.entries, `${path.join(".")} has no description`).toBeDefined();
  return Object.entries(schema.entries).flatMap(([key, entry]) => keysOf(entry, [...path, key]));
}

async function configKeys() {
  const { home } = scratchFolder();
  const { values } = await readProjectConfig(home, { HOME: home });
  const defaultOf = ({ path }) => {
    const name = path.join(".").replace(/_timeout$/, "TimeoutMs");
    const value = name.split(".").reduce((table, key) => table?.[key], values);
    if (value === undefined || value === null) return "";
    return code(JSON.stringify(name.endsWith("Ms") ? `${value / 60_000}m` : value).replace(`${home}/`, ""));
  };
  const depth = ({ path }) => (path.length > 1 ? path[0] : "");
  const keys = keysOf(settingsSchema).sort((one, other) => depth(one).localeCompare(depth(other)));
  return table(keys, {
    Key: ({ path }) => code(path.join(".")),
    Meaning: ({ schema }) => descriptionOf(schema),
    Value: ({ schema }) => acceptedBy(schema).replace(/\[.*\]|\{ .* \}|"[^"]*"/g, code),
    Default: defaultOf,
  });
}

const providers = () =>
  table(allProviders({ acp: { acp: ["agent"] }, command: { command: ["agent"] } }), {
    "`-p`": ({ name, install }) => (install ? code(name) : `Yours, with ${code(name)}`),
    "npm package, and tested version": ({ name, install }) =>
      install ? `${code(install.split(" ").at(-1))} ${CLIENTS.find((one) => one.name === name).testedVersion}` : "",
    "Tool guard": ({ protocol, isHeadlessOnly }) =>
      protocol ? (isHeadlessOnly ? "When it asks" : "Every call") : "No",
    "Conversation, MCP tools, `--model`": ({ protocol }) => yes(protocol),
    Chat: ({ isHeadlessOnly }) => yes(!isHeadlessOnly),
    "A definition's `tools`": ({ restrictsTools }) => yes(restrictsTools),
    "Budgets beyond time and memory": ({ enforces }) => enforces.join(", ") || "None",
  });

const logins = () => table(CLIENTS, { Client: ({ title }) => title, Login: ({ login }) => login });

function argumentsOf({ input }) {
  const { properties, required = [] } = toJsonSchema(input);
  return Object.keys(properties).map((name) => code(required.includes(name) ? name : `${name}?`));
}

const mcpTools = () =>
  table(Object.entries(MCP_TOOLS), {
    Tool: ([name]) => code(name),
    Arguments: ([, tool]) => argumentsOf(tool).join(", "),
    "What the agent is told": ([, { description }]) => description,
  });

function errors() {
  const statusOf = (name) => new HarnessError(name, "").exitStatus;
  return table([...new Set(ERROR_CODES.map(statusOf))], {
    "Exit status": String,
    "`error.code`": (status) =>
      ERROR_CODES.filter((name) => statusOf(name) === status)
        .map(code)
        .join(", "),
  });
}

function credentials() {
  const paths = [...new Set(credentialPaths("/home", {}, [], []))].map((path) => path.replace("/home", "~")).sort();
  const folders = ["~/.config/", "~/.local/", "~/"];
  const folderOf = (path) => folders.find((folder) => path.startsWith(folder));
  return table(folders, {
    In: code,
    Hidden: (folder) =>
      paths.flatMap((path) => (folderOf(path) === folder ? code(path.slice(folder.length)) : [])).join(", "),
  });
}

test("every table of the reference is what the code says", async () => {
  const tables = [await configKeys(), providers(), logins(), mcpTools(), errors(), credentials()];
  const page = readFileSync(PAGE, "utf8");
  const anyTable = /(^\|.*\n)+/gm;

  expect(page.match(anyTable)).toHaveLength(tables.length);
  await expect(page.replace(anyTable, () => tables.shift())).toMatchFileSnapshot(PAGE);
});
