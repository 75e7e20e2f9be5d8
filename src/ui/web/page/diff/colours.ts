import { diffWordsWithSpace } from "diff";
import { computeNewLineNumber, computeOldLineNumber, type HunkTokens, type TokenNode } from "react-diff-view";
import { refractor } from "refractor";
import docker from "refractor/docker";
import jsx from "refractor/jsx";
import toml from "refractor/toml";
import tsx from "refractor/tsx";
import type { DiffLine } from "./rows.ts";

for (const language of [docker, jsx, toml, tsx]) refractor.register(language);
refractor.alias({
  bash: ["zsh"],
  c: ["h"],
  cpp: ["cc", "cxx", "hpp"],
  javascript: ["mjs", "cjs"],
  json: ["jsonc"],
  markup: ["vue", "svelte", "htm"],
  perl: ["pl"],
  rust: ["rs"],
  typescript: ["mts", "cts"],
});
const LANGUAGES = new Set(refractor.listLanguages());

/** A grammar's regular expressions can take very long over minified code. */
const LONGEST_COLOURED = 1000;
/** Lines that share less than this are simply different, and marks would be noise. */
const LEAST_SHARED = 0.4;

/** A run of characters in a line, with the classes that colour it. */
interface Run {
  value: string;
  className: string;
}

/** The offsets at which a changed word begins and ends, in turn. */
function changedWords({ type, content, partner }: DiffLine): number[] {
  if (partner === undefined || content.length + partner.length > LONGEST_COLOURED) return [];
  const [old, added] = type === "delete" ? [content, partner] : [partner, content];
  const edges: number[] = [];
  let [start, shared] = [0, 0];
  for (const part of diffWordsWithSpace(old, added, { maxEditLength: 40 }) ?? []) {
    if (type === "delete" ? part.added : part.removed) continue;
    if (part.added || part.removed) edges.push(start, start + part.value.length);
    else shared += part.value.trim().length;
    start += part.value.length;
  }
  return shared >= LEAST_SHARED * Math.min(old.trim().length, added.trim().length) ? edges : [];
}

function syntaxRuns(lines: DiffLine[], language: string): Run[][] {
  if (!LANGUAGES.has(language) || lines.some(({ content }) => content.length > LONGEST_COLOURED))
    return lines.map(({ content }) => [{ value: content, className: "" }]);
  const runs: Run[][] = [[]];
  const walk = (nodes: ReturnType<typeof refractor.highlight>["children"], className: string): void => {
    for (const node of nodes) {
      if (node.type === "element") walk(node.children, [node.properties.className].flat().join(" "));
      if (node.type !== "text") continue;
      for (const [index, value] of node.value.split("\n").entries()) {
        if (index > 0) runs.push([]);
        runs.at(-1)?.push({ value, className });
      }
    }
  };
  walk(refractor.highlight(lines.map(({ content }) => content).join("\n"), language).children, "");
  return runs;
}

/** Cuts the runs at the edges of changed words. */
function marked(runs: Run[], edges: number[]): TokenNode[] {
  const tokens: TokenNode[] = [];
  let [offset, passed] = [0, 0];
  for (let { value, className } of runs) {
    while (value !== "") {
      if (edges[passed] === offset) passed++;
      const piece = value.slice(0, (edges[passed] ?? Infinity) - offset);
      const classes = passed % 2 === 1 ? `${className} diff-code-edit` : className;
      if (piece !== "") tokens.push({ type: classes ? "span" : "text", className: classes, value: piece });
      offset += piece.length;
      value = value.slice(piece.length);
    }
  }
  return tokens;
}

const known = new WeakMap<DiffLine[], HunkTokens>();

/** Syntax colours and changed words, by line number. The diff view's own `tokenize` is too slow to run mid-scroll. */
export function tokensOf(section: DiffLine[], path: string): HunkTokens {
  const cached = known.get(section);
  if (cached) return cached;
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  const tokens: HunkTokens = { old: [], new: [] };
  for (const side of ["old", "new"] as const) {
    const lines = section.filter(({ type }) => type !== (side === "old" ? "insert" : "delete"));
    const numberOf = side === "old" ? computeOldLineNumber : computeNewLineNumber;
    const runs = syntaxRuns(lines, language);
    for (const [index, line] of lines.entries())
      tokens[side][numberOf(line) - 1] = marked(runs[index] ?? [], changedWords(line));
  }
  known.set(section, tokens);
  return tokens;
}
