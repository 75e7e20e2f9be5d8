// A folder with a file for each task: gz-ia's own front matter, or that of Backlog.md.

import { basename } from "node:path";
import { headline } from "../../base/model/text.ts";
import { splitFrontMatter } from "../config/front-matter.ts";
import { at, type Closed, fault, type Item } from "./item.ts";
import { wordingOf } from "./wording.ts";

const KEYS = ["name", "provider", "model", "as", "check", "after"];
const OPEN_STATUS = /^(to[ -]?do|open|new|ready|backlog|pending|)$/i;

function closedByStatus(status: string): Closed | null {
  if (OPEN_STATUS.test(status)) return null;
  return { why: `its status is "${headline(status, 40)}"`, isDone: /^(done|completed?|closed)$/i.test(status) };
}

export const isBacklogTask = (content: string): boolean =>
  /^\s*---\n(?=(?:(?!---).*\n)*id:)(?=(?:(?!---).*\n)*(?:title|status):)/.test(content.slice(0, 10_000));

export function itemInFile(file: string, content: string): Item {
  const isBacklog = isBacklogTask(content);
  // Backlog.md writes `assignee: @name`, which is not YAML.
  const mended = isBacklog ? content.replace(/^(assignee|reporter):.*(\n\s*- .*)*/gm, "") : content;
  const { fields, body } = splitFrontMatter(file, mended);
  const lines = content.split("\n");
  const originOf = (key: string): string => {
    const index = lines.findIndex((line) => line.trimStart().startsWith(key));
    return at(file, Math.max(0, index));
  };
  const textOf = (key: string): string | undefined => {
    const value = fields[key];
    if (value === null || value === undefined || typeof value === "string") return value ?? undefined;
    if (typeof value === "object")
      throw fault(originOf(key), `"${key}" takes one value`, `Write it as: ${key}: <text>`);
    // YAML reads `after: 01` as the number 1.
    return new RegExp(`^\\s*${key}\\s*:\\s*([^\\s#]+)`, "m").exec(content)?.[1] ?? String(value);
  };
  const namesIn = (key: string) => {
    const value = fields[key];
    const names = Array.isArray(value) ? value.map(String) : (textOf(key) ?? []);
    return [names].flat().map((name) => ({ name, origin: originOf(key), isLoose: key === "dependencies" }));
  };

  const unknown = Object.keys(fields).find((key) => !KEYS.includes(key));
  if (unknown !== undefined && !isBacklog)
    throw fault(originOf(unknown), `unknown key "${headline(unknown, 40)}"`, `The keys are: ${KEYS.join(", ")}.`);
  const prompt = [textOf("title"), body].filter(Boolean).join("\n\n");
  if (prompt === "")
    throw fault(at(file, 0), "the file holds no task", "Write the task in it, below any front matter.");
  const settings = {
    provider: textOf("provider"),
    model: textOf("model"),
    agent: textOf("as"),
    check: textOf("check"),
  };
  return {
    origin: at(file, 0),
    line: 1,
    lastLine: content.trimEnd().split("\n").length,
    title: headline(prompt.replace(/^#+\s*/, ""), 200),
    file,
    name: (textOf("name") ?? textOf("id") ?? basename(file).slice(0, -".md".length)).normalize(),
    isNamed: true,
    // Backlog.md keeps a task's notes and progress in its text.
    wording: textOf("id") ?? wordingOf(body),
    place: basename(file),
    closed: closedByStatus(textOf("status")?.trim() ?? ""),
    prompt,
    settings: Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined)),
    follows: [],
    after: [...namesIn("after"), ...namesIn("dependencies")],
  };
}
