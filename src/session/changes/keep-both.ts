// Conflicts that need no agent: both sides added to a changelog or to a list of dependencies, or each ticked a box.

import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import { fromRaw, toRaw } from "../../base/git/run.ts";
import { dependencyReader, parseTable, type Table } from "../provision/install/manifests.ts";

/** The three versions of a file that conflicts. */
export interface Sides {
  base: string;
  ours: string;
  theirs: string;
}

const GROWING_NOTES = /^(change-?log|changes|history|news|release[-_]?notes|todo|tasks|fix_plan|plan|progress)\b/i;
const NOTES = /^[^.]+$|\.(md|markdown|txt|rst|adoc)$/i;
const BOX = /^(\s*(?:[-*+]|\d+[.)])\s+)\[[ xX]\]/;
/** Comparing two files takes time that grows with the square of their difference. */
const MOST_EDITS = 5000;

/** What one side did to the base's lines: the lines put before each, and what became of it. */
interface Edits {
  inserted: string[][];
  /** Null where it was removed. */
  kept: (string | null)[];
}

const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+$/g) ?? [];
const withoutTick = (line: string): string => line.replace(BOX, "$1[ ]").trimEnd();

function editsOf(base: string[], side: string[]): Edits | null {
  const parts = diffArrays(base.map(withoutTick), side.map(withoutTick), { maxEditLength: MOST_EDITS });
  if (parts === undefined) return null;
  const edits: Edits = { inserted: [...base, ""].map(() => []), kept: [] };
  let taken = 0;
  for (const { added, removed, count } of parts) {
    const lines = removed ? Array<null>(count).fill(null) : side.slice(taken, taken + count);
    if (!removed) taken += count;
    if (added) edits.inserted[edits.kept.length] = lines as string[];
    else edits.kept = edits.kept.concat(lines);
  }
  return edits;
}

/** Both sides' lines, with what they begin and end with alike, such as a new heading, given once. */
function joined(ours: string[], theirs: string[]): string[] {
  const most = Math.min(ours.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < most && ours[head] === theirs[head]) head++;
  while (head + tail < most && ours.at(-1 - tail)?.trim() === "" && theirs.at(-1 - tail)?.trim() === "") tail++;
  return [...ours.slice(0, ours.length - tail), ...theirs.slice(head)];
}

/** Merges line by line, where git gives up on changes that merely touch. Null if both sides rewrote one line. */
function mergeLines(sides: Sides, mayBothInsert: boolean): string | null {
  const base = linesOf(sides.base);
  const [ours, theirs] = [editsOf(base, linesOf(sides.ours)), editsOf(base, linesOf(sides.theirs))];
  if (ours === null || theirs === null) return null;
  const merged: string[][] = [];
  for (const [index, mine] of ours.inserted.entries()) {
    const other = theirs.inserted[index] ?? [];
    const [was, one, two] = [base[index], ours.kept[index], theirs.kept[index]];
    const areBothNew = mine.length > 0 && other.length > 0 && !isDeepStrictEqual(mine, other);
    const followsRemoval = ours.kept[index - 1] === null && theirs.kept[index - 1] === null;
    if ((areBothNew && !mayBothInsert) || (followsRemoval && !isDeepStrictEqual(mine, other))) return null;
    // One side ticked the very line that the other rewrote.
    if ((one === null && two && two !== was) || (two === null && one && one !== was)) return null;
    merged.push(joined(mine, other), one && two ? [one.trimEnd() === was?.trimEnd() ? two : one] : []);
  }
  const lines = merged.flat();
  return lines.map((line, index) => (line.endsWith("\n") || index === lines.length - 1 ? line : `${line}\n`)).join("");
}

const CLASH = Symbol("both sides changed one value");
const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function mergeValues(base: unknown, ours: unknown, theirs: unknown, key = ""): unknown {
  if (isDeepStrictEqual(ours, theirs) || isDeepStrictEqual(base, theirs)) return ours;
  if (isDeepStrictEqual(base, ours)) return theirs;
  if (!isTable(ours) || !isTable(theirs)) return CLASH;
  const names = [...new Set([...Object.keys(ours), ...Object.keys(theirs)])];
  // Package managers keep these lists sorted.
  if (/dependencies$/i.test(key)) names.sort((one, other) => one.localeCompare(other, "en"));
  const was = isTable(base) ? base : {};
  const entries = names.map((name) => [name, mergeValues(was[name], ours[name], theirs[name], name)] as const);
  return entries.some(([, value]) => value === CLASH) ? CLASH : Object.fromEntries(entries);
}

function mergePackageJson({ base, ours, theirs }: Sides): string | null {
  // Each character stands for a byte, and an escape such as `\u4e2d` parses to one that does not.
  const [was, one, two] = [base, ours, theirs].map((bytes) => parseTable(".json", fromRaw(bytes)));
  const merged = mergeValues(was, one, two);
  if (merged === CLASH || [one, two].some((side) => isDeepStrictEqual(side, {}))) return null;
  const text = toRaw(JSON.stringify(merged, null, ours.match(/^[ \t]+/m)?.[0])) + (ours.endsWith("\n") ? "\n" : "");
  return ours.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}

/** Gives each item of a `dependencies = [...]` a line of its own, as uv does when it adds one. */
function oneDependencyPerLine(pyproject: string): string {
  return pyproject.replace(/^(dependencies *= *)\[(.*)\]$/m, (_, start: string, items: string) => {
    const lines = (items.match(/"[^"]*"|'[^']*'/g) ?? []).map((item) => `    ${item},\n`);
    return `${start}[\n${lines.join("")}]`;
  });
}

function mergeManifest(path: string, given: Sides, namesIn: (text: string) => string[]): string | null {
  const tidy = basename(path) === "pyproject.toml" ? oneDependencyPerLine : String;
  const merged = mergeLines({ base: tidy(given.base), ours: tidy(given.ours), theirs: tidy(given.theirs) }, true);
  if (merged === null) return null;
  // Two versions of one package, or a file that no longer parses, take judgement.
  const [names, ours, theirs] = [namesIn(merged), namesIn(given.ours), namesIn(given.theirs)];
  const count = (list: string[], name: string): number => list.filter((other) => other === name).length;
  const isSound = names.every((name) => count(names, name) <= Math.max(count(ours, name), count(theirs, name)));
  return isSound && names.length > 0 ? merged : null;
}

export const mayKeepBoth = (path: string): boolean => dependencyReader(path) !== null || NOTES.test(basename(path));

/** The file with both sides' changes. Null if it takes judgement. */
export function keepBoth(path: string, sides: Sides): string | null {
  const name = basename(path);
  const namesIn = dependencyReader(path);
  if (name === "package.json") return mergePackageJson(sides);
  if (namesIn !== null) return mergeManifest(path, sides, namesIn);
  if (!NOTES.test(name)) return null;
  if (GROWING_NOTES.test(name)) return mergeLines(sides, true);
  const unticked = (text: string): string => linesOf(text).map(withoutTick).join("\n");
  const onlyTicks = [sides.ours, sides.theirs].some((text) => unticked(text) === unticked(sides.base));
  return onlyTicks ? mergeLines(sides, false) : null;
}
