import { basename, join, relative } from "node:path";
import type { AgentDefinition } from "../../base/model/config.ts";
import { HarnessError } from "../../base/model/error.ts";
import { isWithin } from "../../base/model/path.ts";
import { listOf } from "../../base/model/text.ts";
import type { FrontMatter } from "./front-matter.ts";
import { filesIn, readSettingsFile } from "./text-file.ts";

const OWN_FOLDER = ".gz-ia/agents";
const INSTRUCTIONS_LIMIT_BYTES = 100_000;
const CHANGING_TOOLS = ["Edit", "Write", "NotebookEdit", "Bash"];
/** What a definition that only forbids tools starts from. */
const STANDARD_TOOLS = ["Read", "Glob", "Grep", ...CHANGING_TOOLS, "WebFetch", "WebSearch"];

function badField(file: string, key: string, expected: string): HarnessError {
  return new HarnessError("bad-config", `${file}: "${key}" must be ${expected}.`, [
    "Correct the file, then try again.",
  ]);
}

function textField(file: string, fields: FrontMatter["fields"], key: string): string | null {
  const value = fields[key] ?? "";
  if (typeof value === "object") throw badField(file, key, "text");
  return String(value).trim() || null;
}

/** How Claude Code describes an agent's tools, which people copy into the field. */
const ALL_TOOLS = /^\s*all(?: tools)?(?:\s*$|,? except\b)/i;
const RULE = /[^\s,()]+(?:\((?:[^()]|\([^()]*\))*\))?/g;

function toolsText(file: string, fields: FrontMatter["fields"], key: string): string | null {
  const value = fields[key] ?? "";
  if (value === "") return null;
  const items: unknown[] = [value].flat();
  if (items.some((item) => typeof item !== "string")) throw badField(file, key, "a list such as Read, Grep, Bash");
  const text = items.join(",");
  // Otherwise `Bash(git diff` would be read as all of Bash.
  if (/[()]/.test(text.replace(RULE, ""))) {
    throw badField(file, key, "a list in which every bracket closes, such as Read, Bash(git diff *)");
  }
  return text;
}

/** A rule such as Bash(git add:*, git diff:*) is one item, whatever its brackets hold. Bash(*) is just Bash. */
function rulesIn(text: string): string[] {
  const rules = text.match(RULE) ?? [];
  return rules.map((rule) => rule.replace(/\(\s*(:?\*|\*:\*|\*\*)?\s*\)$/, ""));
}

/** Folds every way of restricting tools into a list of those allowed, and one of calls that are not. */
function limitsOf(file: string, fields: FrontMatter["fields"]): Pick<AgentDefinition, "tools" | "deniedCalls"> {
  const text = toolsText(file, fields, "tools");
  const denied = rulesIn(toolsText(file, fields, "disallowedTools") ?? "");
  let allowed: string[] | null = null;
  if (text !== null && ALL_TOOLS.test(text)) denied.push(...rulesIn(text.replace(ALL_TOOLS, "")));
  else if (text !== null && !rulesIn(text).includes("*")) allowed = rulesIn(text);
  if (fields.permissionMode === "plan") denied.push(...CHANGING_TOOLS);

  const deniedCalls = denied.filter((rule) => rule.includes("("));
  if (denied.length === deniedCalls.length) return { tools: allowed, deniedCalls };
  const tools = (allowed ?? STANDARD_TOOLS).filter((rule) => !denied.includes(rule.replace(/\(.*/s, "")));
  return { tools, deniedCalls };
}

function toDefinition(file: string, { fields, body }: FrontMatter): AgentDefinition {
  if (body === "" && Object.keys(fields).length === 0) {
    throw new HarnessError("bad-config", `${file} is empty.`, ["Write the agent's instructions in it."]);
  }
  const isolation = textField(file, fields, "isolation");
  if (isolation !== null && isolation !== "worktree" && isolation !== "none") {
    throw badField(file, "isolation", "worktree or none");
  }
  if (Buffer.byteLength(body) > INSTRUCTIONS_LIMIT_BYTES) {
    throw new HarnessError("bad-config", `${file}: the instructions are longer than the limit of 100 kB.`, [
      "Move the long part to another file, and name that file in the instructions.",
    ]);
  }
  const model = textField(file, fields, "model");
  const maxTurns = textField(file, fields, "maxTurns");
  if (maxTurns !== null && !/^[1-9]\d{0,8}$/.test(maxTurns)) throw badField(file, "maxTurns", "a whole number from 1");
  return {
    name: textField(file, fields, "name") ?? basename(file, ".md"),
    description: textField(file, fields, "description"),
    isolation,
    model: model === "inherit" ? null : model,
    maxTurns: maxTurns === null ? null : Number(maxTurns),
    ...limitsOf(file, fields),
    instructions: body,
    file,
  };
}

/** Finds a definition by its `name`, or else by the name of its file. gz-ia's own folder is searched first. */
export async function loadAgentDefinition(
  base: string,
  name: string,
  clientFolders: string[],
): Promise<AgentDefinition> {
  const folders = [join(base, OWN_FOLDER), ...clientFolders];
  const { splitFrontMatter } = await import("./front-matter.ts");
  const known = new Set<string>();
  const unreadable: string[] = [];
  for (const folder of folders) {
    let byFileName: [string, FrontMatter] | undefined;
    for (const file of filesIn(folder).flatMap((name) => (name.endsWith(".md") ? join(folder, name) : []))) {
      const isNamesake = basename(file, ".md") === name;
      let parsed: FrontMatter;
      try {
        const content = readSettingsFile(file);
        if (content === null) continue;
        parsed = splitFrontMatter(file, content);
      } catch (error) {
        // One broken definition must not keep the others from loading.
        if (isNamesake) throw error;
        unreadable.push((error as Error).message);
        continue;
      }
      if (parsed.fields.name === name) return toDefinition(file, parsed);
      if (isNamesake) byFileName ??= [file, parsed];
      known.add(String(parsed.fields.name ?? basename(file, ".md")));
    }
    if (byFileName) return toDefinition(...byFileName);
  }
  const searched = folders.map((folder) => (isWithin(base, folder) ? relative(base, folder) : folder));
  throw new HarnessError("usage", `There is no agent definition named "${name}" in ${searched.join(" or ")}.`, [
    known.size > 0 ? `The definitions are: ${listOf([...known])}.` : `Write one: ${OWN_FOLDER}/<name>.md`,
    ...unreadable.slice(0, 3),
  ]);
}
