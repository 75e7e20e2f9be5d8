import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { TASK_LIMIT } from "../../base/model/rules.ts";
import { exists, statOf, unlessMissing } from "../../base/system/files.ts";
import { decodeText } from "../config/text-file.ts";
import { readDocument } from "./document.ts";
import { isBacklogTask, itemInFile } from "./folder.ts";
import { at, fault, type List, tooMany } from "./item.ts";
import { putInOrder } from "./order.ts";

const SIZE_LIMIT = 5_000_000;
/** The parser takes about a kilobyte for each. */
const LINE_LIMIT = 100_000;
const WHAT_TO_GIVE = "Give --tasks a Markdown file, or a folder of them.";

function requireSmall(file: string, size: number): void {
  if (size > SIZE_LIMIT) throw fault(file, "the file is larger than the limit of 5 MB", "Split it up.");
}

export function markdownFrom(file: string, bytes: Uint8Array): string {
  requireSmall(file, bytes.length);
  const text = decodeText(bytes, file, "usage");
  if (text.split("\n", LINE_LIMIT + 1).length > LINE_LIMIT)
    throw fault(file, "the file has more than 100,000 lines", "Split it up. A list takes up to 1,000 tasks.");
  // Pasted text brings colour codes and no-break spaces, and after a list marker or ## either would hide a task.
  return stripVTControlCharacters(text).replace(
    /^[ \u00a0]*(?:(?:[-*+]|\d+[.)]|#+)[ \u00a0]+)?(?:\[\u00a0\])?/gm,
    (start) => start.replaceAll("\u00a0", " "),
  );
}

function readMarkdown(file: string): string {
  const stats = statSync(file);
  if (!stats.isFile()) throw fault(file, "this is not a plain file", WHAT_TO_GIVE);
  requireSmall(file, stats.size);
  return markdownFrom(file, readFileSync(file));
}

function readFolder(given: string): List {
  // Backlog.md keeps its open tasks one level down, beside its drafts and documents.
  const isBacklog =
    exists(join(given, "config.yml")) || !readdirSync(given).some((name) => /(?<!readme)\.md$/i.test(name));
  const folder = isBacklog && statOf(join(given, "tasks"))?.isDirectory() ? join(given, "tasks") : given;
  const files = readdirSync(folder)
    .filter((name) => !name.startsWith("."))
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((name) => join(folder, name));
  const list: List = { items: [], passedOver: [], context: [], warnings: [] };
  const hasIds = files.some((file) => /\/[a-z]+-[\d.]+ - [^/]*\.md$/i.test(file));
  let open = 0;
  for (const file of files) {
    const content = /\.md$/i.test(file) ? readMarkdown(file) : null;
    if (content === null || (hasIds && /\/readme\.md$/i.test(file))) {
      const why = content === null ? "it is not a .md file" : "it describes the folder";
      list.passedOver.push({ origin: file, line: 1, lastLine: 1, title: "", why, isItem: false });
      continue;
    }
    const item = itemInFile(file, content);
    if (item.closed === null && ++open > TASK_LIMIT) throw tooMany(item.origin);
    list.items.push(item);
  }
  // `task-7.01` is a subtask of `task-7`, whose agent should find it done.
  for (const item of hasIds ? list.items : []) {
    const parent = list.items.find(({ name }) => name === /^(.+)\.\d+$/.exec(item.name)?.[1]);
    if (parent && !item.after.some(({ name }) => name.toLowerCase() === parent.name.toLowerCase()))
      parent.follows.push(item);
  }
  return list;
}

export function listInFile(file: string, content: string): List {
  if (!isBacklogTask(content) || /^\s*[-*+] \[.\] T\d/m.test(content)) return readDocument(file, content);
  return { items: [itemInFile(file, content)], passedOver: [], context: [], warnings: [] };
}

/** Reads all of a task file or folder, and refuses it at its first fault. With `text`, the path is only a label. */
export function readList(path: string, text?: string): List {
  const isFolder = text === undefined && unlessMissing(() => statSync(path))?.isDirectory();
  if (isFolder === undefined) throw fault(path, "there is no such file or folder", WHAT_TO_GIVE);
  const list = isFolder
    ? readFolder(path)
    : listInFile(path, text === undefined ? readMarkdown(path) : markdownFrom(path, Buffer.from(text)));
  if (list.items.length === 0) {
    const fix = isFolder ? "Put a .md file in it for each." : "Write a ## section or an unticked list item for each.";
    throw fault(isFolder ? path : at(path, 0), "there are no tasks to do", fix);
  }
  putInOrder(list.items);
  return list;
}
