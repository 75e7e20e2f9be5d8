import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import MarkdownIt from "markdown-it";
import { HarnessError } from "../../base/model/error.ts";
import { TASK_LIMIT } from "../../base/model/rules.ts";
import type { AgentOptions } from "../../base/model/start.ts";
import { headline } from "../../base/model/text.ts";
import { unlessMissing } from "../../base/system/files.ts";
import { splitFrontMatter } from "../../core/config/front-matter.ts";
import { decodeText } from "../../core/config/text-file.ts";

export interface Task {
  /** The file and line. */
  origin: string;
  prompt: string;
  settings: Pick<AgentOptions, "name" | "provider" | "model" | "agent" | "check">;
  after?: { name: string; origin: string };
}

const SIZE_LIMIT = 5_000_000;
const KEYS = ["name", "provider", "model", "as", "check", "after"];
const FRONT_MATTER = /^\s*---[ \t]*\n[\w-]+:.*?\n---[ \t]*$/ms;
const TICKED = /^\[[xX]\](\s|$)/;
const UNTICKED = /^\[ ?\](\s+|$)/;

const at = (file: string, index: number): string => `${file}, line ${index + 1}`;
const fault = (origin: string, what: string, fix: string): HarnessError =>
  new HarnessError("usage", `${origin}: ${what}.`, [fix]);
const tooMany = (origin: string): HarnessError =>
  fault(origin, "there are more than 1,000 tasks", "Hand them in as several smaller sets.");

function readMarkdown(file: string): string {
  const stats = statSync(file);
  if (!stats.isFile())
    throw fault(file, "this is not a plain file", "Give --tasks a Markdown file, or a folder of them.");
  if (stats.size > SIZE_LIMIT) throw fault(file, "the file is larger than the limit of 5 MB", "Split it up.");
  // Pasted text brings colour codes and no-break spaces, and after a list marker or ## either would hide a task.
  return stripVTControlCharacters(decodeText(readFileSync(file), file, "usage")).replace(
    /^[ \u00a0]*(?:(?:[-*+]|\d+[.)]|#+)[ \u00a0]+)?/gm,
    (start) => start.replaceAll("\u00a0", " "),
  );
}

/** HTML goes on to the next blank line, and a comment to its end, whatever is on the way. */
function refuseHiddenTasks(origin: string, html: string, hasSections: boolean): void {
  if (/^\s*<!--/.test(html)) {
    if (!html.includes("-->"))
      throw fault(origin, "this comment is never closed, and would swallow every task below it", "Close it with -->.");
  } else if (/^## /m.test(html) || (!hasSections && /^([-*+]|\d+[.)]) /m.test(html)))
    throw fault(origin, "this HTML would swallow a task below it", "Leave a blank line before that task.");
}

/** Each `##` section, or failing those each top-level list item. */
function tasksInDocument(file: string, content: string): Task[] {
  // An editor's front matter is no task, though it may hold a list. Its lines still count.
  const header = FRONT_MATTER.exec(content);
  const text = header?.index === 0 ? header[0].replace(/.+/g, "") + content.slice(header[0].length) : content;
  const lines = text.split("\n");
  const tokens = new MarkdownIt("commonmark").disable("inline").parse(text, {});
  const blocks = tokens.flatMap(({ type, markup, level, map, content: body }, index) =>
    map ? [{ type, markup, level, body, start: map[0], end: map[1], title: tokens[index + 1]?.content ?? "" }] : [],
  );
  for (const { type, level, body, start, end } of blocks) {
    // The lines of a closed fence are its body and two more.
    if (
      type === "fence" &&
      level === 0 &&
      end - start < body.split("\n").length + 1 &&
      !/^\s*(```|~~~)/.test(lines[end - 1] ?? "")
    )
      throw fault(
        at(file, start),
        "this code fence is never closed, and would swallow every task below it",
        "Close it.",
      );
  }
  const headings = blocks.filter(
    ({ type, level, markup }) => type === "heading_open" && level === 0 && /^##?$/.test(markup),
  );
  const hasSections = headings.some(({ markup }) => markup === "##");
  for (const { type, level, body, start } of blocks)
    if (type === "html_block" && level === 0) refuseHiddenTasks(at(file, start), body, hasSections);
  if (hasSections) {
    return headings.flatMap(({ markup, title, start }, index) => {
      if (markup !== "##" || TICKED.test(title)) return [];
      const name = title.replace(UNTICKED, "");
      if (name === "") throw fault(at(file, start), "the heading is empty", "Write the task's name after ##.");
      const prompt = lines
        .slice(start, headings[index + 1]?.start)
        .join("\n")
        .trim();
      return { origin: at(file, start), prompt, settings: { name } };
    });
  }
  return blocks
    .filter(({ type, level }) => type === "list_item_open" && level === 1)
    .flatMap(({ start, end }) => {
      const [first = "", ...rest] = lines.slice(start, end);
      const marker = /^\s*\S+\s*/.exec(first)?.[0] ?? "";
      const indent = new RegExp(`^( {1,${marker.length}}|\\t)`);
      const item = [first.slice(marker.length), ...rest.map((line) => line.replace(indent, ""))].join("\n").trim();
      if (TICKED.test(item)) return [];
      const prompt = item.replace(UNTICKED, "");
      if (prompt === "") throw fault(at(file, start), "the list item is empty", "Write the task, or remove the item.");
      return { origin: at(file, start), prompt, settings: {} };
    });
}

function taskInFile(file: string): Task {
  const content = readMarkdown(file);
  const { fields, body } = splitFrontMatter(file, content);
  const lineOf = (key: string): string =>
    at(
      file,
      Math.max(
        0,
        content.split("\n").findIndex((line) => line.trimStart().startsWith(key)),
      ),
    );
  const values: Record<string, string> = {};
  for (const [key, value] of Object.entries(fields)) {
    if (!KEYS.includes(key))
      throw fault(lineOf(key), `unknown key "${headline(key, 40)}"`, `The keys are: ${KEYS.join(", ")}.`);
    if (value === null) continue;
    if (typeof value === "object") throw fault(lineOf(key), `"${key}" takes one value`, `Write it as: ${key}: <text>`);
    // YAML reads `after: 01` as the number 1.
    const written = new RegExp(`^\\s*${key}\\s*:\\s*([^\\s#]+)`, "m").exec(content)?.[1];
    values[key] = typeof value === "string" ? value : (written ?? String(value));
  }
  if (body === "") throw fault(at(file, 0), "the file holds no task", "Write the task in it, below any front matter.");
  const { as: agent, after, ...settings } = values;
  return {
    origin: at(file, 0),
    prompt: body,
    settings: { name: basename(file).slice(0, -".md".length), ...settings, ...(agent && { agent }) },
    after: after === undefined ? undefined : { name: after.normalize(), origin: lineOf("after") },
  };
}

function tasksInFolder(folder: string): Task[] {
  const files = readdirSync(folder)
    .filter((name) => /^[^.].*\.md$/i.test(name))
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((name) => join(folder, name));
  if (files.length > TASK_LIMIT) throw tooMany(at(files[TASK_LIMIT] ?? folder, 0));
  const tasks = files.map(taskInFile);
  // A task may be named by its file too, with or without the ending.
  const names = new Set(tasks.map(({ settings }) => settings.name?.normalize()));
  const byFile = new Map(files.map((file, index) => [basename(file).slice(0, -3).normalize(), tasks[index]]));
  for (const { after } of tasks) {
    if (after && !names.has(after.name))
      after.name = byFile.get(after.name.replace(/\.md$/i, ""))?.settings.name?.normalize() ?? after.name;
  }
  return tasks;
}

function requireSoundNames(tasks: Task[]): void {
  const named = new Map<string, Task>();
  for (const task of tasks) {
    const name = task.settings.name?.normalize();
    if (name === undefined) continue;
    const namesake = named.get(name);
    if (namesake)
      throw fault(task.origin, `"${headline(name, 100)}" also names the task at ${namesake.origin}`, "Rename one.");
    named.set(name, task);
  }
  for (const task of tasks) {
    const chain = new Set<Task>();
    let link: Task | undefined = task;
    for (; link && !chain.has(link); link = link.after && named.get(link.after.name)) chain.add(link);
    if (link !== task) continue;
    const circle = [...chain, task].map(({ settings }) => settings.name).join(" after ");
    throw fault(
      task.after?.origin ?? task.origin,
      `the tasks wait in a circle: ${headline(circle, 300)}`,
      "Remove one `after`.",
    );
  }
}

/** Reads all of a task file or folder, and refuses it at its first fault. */
export function readTasks(path: string): Task[] {
  const stats = unlessMissing(() => statSync(path));
  if (stats === null)
    throw fault(path, "there is no such file or folder", "Give --tasks a Markdown file, or a folder of them.");
  const tasks = stats.isDirectory() ? tasksInFolder(path) : tasksInDocument(path, readMarkdown(path));
  if (tasks.length === 0) {
    const fix = stats.isDirectory()
      ? "Put a .md file in it for each."
      : "Write a ## section or an unticked list item for each.";
    throw fault(stats.isDirectory() ? path : at(path, 0), "there are no tasks to do", fix);
  }
  if (tasks.length > TASK_LIMIT) throw tooMany(tasks[TASK_LIMIT]?.origin ?? path);
  requireSoundNames(tasks);
  return tasks;
}
