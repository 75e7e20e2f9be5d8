import { closest } from "fastest-levenshtein";
import { parse, TomlError } from "smol-toml";
import * as v from "valibot";
import { HarnessError } from "../../base/model/error.ts";
import { keysIn, type Settings, settingsSchema } from "../../base/model/settings.ts";

function unknownKey(file: string, table: string[], key: string): HarnessError {
  const valid = keysIn(table[0]);
  const inTable = (name: string): string => [...table, name].join(".");
  // An abbreviation such as "cmd" is fewer edits away from any short key than from the one that it stands for.
  const spelledOut = valid.filter((name) => name[0] === key[0] && [...key].every((letter) => name.includes(letter)));
  const nearest = inTable(closest(key.toLowerCase(), spelledOut.length > 0 ? spelledOut : valid));
  const hints = [`The keys allowed there are: ${valid.join(", ")}.`];
  if (table.length > 0 && keysIn().includes(key)) hints.unshift(`Move "${key}" above the first [table] line.`);
  if (table.length === 0 && keysIn("sandbox").includes(key)) hints.unshift(`Move "${key}" below a [sandbox] line.`);
  return new HarnessError("bad-config", `${file}: unknown key "${inTable(key)}". Did you mean "${nearest}"?`, hints);
}

function parseToml(file: string, content: string): unknown {
  try {
    return parse(content);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const reason = error.message.split("\n", 1)[0]?.replace("Invalid TOML document: ", "");
    throw new HarnessError("bad-config", `${file}, line ${error.line}, is not valid TOML: ${reason}.`, [
      `Correct that line: ${content.split("\n")[error.line - 1]?.trim().slice(0, 200)}`,
    ]);
  }
}

export function parseSettings(file: string, content: string): Settings {
  const result = v.safeParse(settingsSchema, parseToml(file, content));
  if (result.success) return result.output;
  const unknown = result.issues.find(({ expected }) => expected === "never")?.path?.map(({ key }) => String(key));
  if (unknown) throw unknownKey(file, unknown.slice(0, -1), unknown.at(-1) ?? "");
  const keyOf = (issue: v.BaseIssue<unknown>): string | undefined => v.getDotPath(issue)?.replace(/[.](\d+)$/, "[$1]");
  const faults = result.issues.slice(0, 5).map((issue) => `"${keyOf(issue)}" must be ${issue.message}`);
  throw new HarnessError("bad-config", `${file}: ${faults.join("; ")}.`, ["Correct the file, then try again."]);
}
