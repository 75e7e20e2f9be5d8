import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLIENTS } from "../../src/core/providers/clients.ts";
import { allProviders } from "../../src/core/providers/providers.ts";
import { PROJECT } from "../support/scratch.ts";

const PAGE = join(PROJECT, "docs/agents.md");
const yes = (has) => (has ? "Yes" : "No");

const COLUMNS = {
  "`-p`": ({ name, install }) => (install ? `\`${name}\`` : `Yours, with \`${name}\``),
  "npm package": ({ name, install }) =>
    install ? `\`${install.split(" ").at(-1)}\` ${CLIENTS.find((client) => client.name === name).testedVersion}` : "",
  "Tool guard": ({ protocol, isHeadlessOnly }) => (protocol ? (isHeadlessOnly ? "When it asks" : "Every call") : "No"),
  "Conversation, MCP tools, `--model`": ({ protocol }) => yes(protocol),
  Chat: ({ isHeadlessOnly }) => yes(!isHeadlessOnly),
  "A definition's `tools`": ({ restrictsTools }) => yes(restrictsTools),
  "Budgets beyond time and memory": ({ enforces }) => enforces.join(", ") || "None",
};

test("the manual's table of providers is the code's (to rewrite it: npx vitest run -u test/docs/providers)", async () => {
  const providers = allProviders({ acp: { acp: ["agent"] }, command: { command: ["agent"] } });
  const rows = providers.map((provider) => Object.values(COLUMNS).map((cell) => cell(provider)));
  const table = [Object.keys(COLUMNS), Object.keys(COLUMNS).map(() => "---"), ...rows].map(
    (cells) => `| ${cells.join(" | ")} |\n`,
  );
  const page = readFileSync(PAGE, "utf8");
  const oldTable = /^\| `-p` \|.*\n(\|.*\n)+/m;

  expect(page).toMatch(oldTable);
  await expect(page.replace(oldTable, table.join(""))).toMatchFileSnapshot(PAGE);
});
