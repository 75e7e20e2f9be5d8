// A Markdown file as a tree of sections, list items and other blocks. It knows nothing of tasks.

import MarkdownIt from "markdown-it";
import { at, fault } from "./item.ts";

/** Lines `start` up to `end`, counted from 0. */
export interface Block {
  /** `hidden` is a comment or front matter. */
  kind: "section" | "item" | "text" | "hidden";
  start: number;
  end: number;
  /** A section's heading, or an item's first line without its bullet. */
  title: string;
  /** Of a section: 1 to 6, LABEL_DEPTH for a label, and 0 for the whole file. */
  depth: number;
  /** Of a section: how its heading is marked, such as `##`, and the line after that. */
  markup: string;
  bodyStart: number;
  /** All of a section's blocks, or the items nested in an item. */
  parts: Block[];
}

/** A line such as `Backend:` above a list is a heading in all but its marks. */
export const LABEL_DEPTH = 7;

const LABEL = /^(\p{L}.*:|\*\*.*(\*\*:?|:))\s*$/u;
const LIST_LINE = /^ {0,3}([-*+]|\d{1,3}[.)])[ \t]+\S/;
const FRONT_MATTER = /^\s*---[ \t]*\n[\w-]+:.*?\n---[ \t]*$/ms;
/** `-[ ] task`, `• task` and a box with no bullet, none of which Markdown takes for an item. */
const ODD_BULLET = /^([ \t]*)(?:[-*+]?(?=\[[ xX]?\][ \t])|•[ \t])/gm;
export const BULLET = /^\s*(?:[-*+•]|\d+[.)])?[ \t]*/;

/** People write a label, or item 2, right under other text. Markdown would make it part of that text. */
function parserFor(lines: string[]) {
  const parser = new MarkdownIt("commonmark").disable(["inline", "reference"]);
  const isLabel = (index: number): boolean =>
    LABEL.test(lines[index] ?? "") &&
    LIST_LINE.test(lines[index + 1]?.trim() ? (lines[index + 1] ?? "") : (lines[index + 2] ?? ""));
  parser.block.ruler.before(
    "lheading",
    "label",
    (state, index, _end, onlyAsks) => {
      if (onlyAsks) return isLabel(index) || LIST_LINE.test(lines[index] ?? "");
      if (state.level > 0 || !isLabel(index)) return false;
      state.line = index + 1;
      state.push("label", "", 0).map = [index, index + 1];
      return true;
    },
    { alt: ["paragraph"] },
  );
  return parser;
}

/** A fence or a comment goes on to its end, and other HTML to the next blank line, whatever is on the way. */
function refuseSwallowing(origin: string, type: string, lines: string[], hasSections: boolean): void {
  const text = lines.join("\n");
  if (type === "fence" && (lines.length < 2 || !/^\s*(```|~~~)/.test(lines.at(-1) ?? "")))
    throw fault(origin, "this code fence is never closed, and would swallow every task below it", "Close it.");
  if (type !== "html_block") return;
  if (/^\s*<!--/.test(text)) {
    if (!text.includes("-->"))
      throw fault(origin, "this comment is never closed, and would swallow every task below it", "Close it with -->.");
  } else if (/^## /m.test(text) || (!hasSections && /^([-*+]|\d+[.)]) /m.test(text)))
    throw fault(origin, "this HTML would swallow a task below it", "Leave a blank line before that task.");
}

function block(kind: Block["kind"], start: number, end: number, title = ""): Block {
  return { kind, start, end, title, depth: 0, markup: "", bodyStart: start, parts: [] };
}

export function outlineOf(file: string, content: string): Block {
  // An editor's front matter may hold a list. Its lines still count.
  const match = FRONT_MATTER.exec(content);
  const header = match?.index === 0 ? match[0] : "";
  const text = (header.replace(/.+/g, "") + content.slice(header.length)).replace(ODD_BULLET, "$1- ");
  const lines = text.split("\n");
  const tokens = parserFor(lines).parse(text, {});
  const hasSections = tokens.some(({ markup, level }) => markup === "##" && level === 0);

  const root = block("section", 0, lines.length);
  if (header) root.parts.push(block("hidden", 0, header.split("\n").length));
  const sections = [root];
  const openItems: Block[] = [];
  let quotes = 0;
  for (const [index, { type, level, markup, map, nesting, content: body }] of tokens.entries()) {
    if (type.startsWith("blockquote_")) quotes += nesting;
    if (type === "list_item_close" && quotes === 0) openItems.pop();
    if (map === null) continue;
    const [start, end] = map;
    const add = (part: Block): unknown => (openItems.at(-1) ?? sections.at(-1))?.parts.push(part);
    if (type === "list_item_open" && quotes === 0) {
      const first = lines.slice(start, end).join("\n").replace(BULLET, "").trimStart().split("\n", 1)[0];
      const item = block("item", start, end, first);
      add(item);
      openItems.push(item);
    } else if (level > 0 || type === "hr" || type.endsWith("_list_open")) continue;
    else if (type === "heading_open" || type === "label") {
      const title = (type === "label" ? lines[start] : tokens[index + 1]?.content) ?? "";
      const depth = type === "label" ? LABEL_DEPTH : markup === "-" ? 2 : markup.length;
      for (const ended of sections.splice(sections.findLastIndex((open) => open.depth < depth) + 1)) ended.end = start;
      const section = { ...block("section", start, lines.length, title.trim()), depth, markup, bodyStart: end };
      add(section);
      sections.push(section);
    } else {
      refuseSwallowing(at(file, start), type, lines.slice(start, end), hasSections);
      add({ ...block(type === "html_block" && /^\s*<!--/.test(body) ? "hidden" : "text", start, end), markup });
    }
  }
  return root;
}
