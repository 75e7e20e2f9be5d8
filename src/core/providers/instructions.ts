import { realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { foldersAbove, isWithin } from "../../base/model/path.ts";
import { exists, readText, unlessMissing } from "../../base/system/files.ts";
import type { AgentRun } from "./adapter.ts";

const realPathOf = (path: string): string | null => unlessMissing(() => realpathSync(path));

const IMPORT = /```[\s\S]*?```|`[^`\n]*`|(?<!\S)@([\w./-]*\w)/g;

/** A file and those that it imports with `@path`. A project may not pull in files from outside itself this way. */
function withImports(path: string, base: string, seen: Set<string>): string[] {
  const file = realPathOf(path);
  if (file === null || seen.has(file) || !statSync(file).isFile()) return [];
  seen.add(file);
  const imports: string[] = [];
  const text = (readText(file) ?? "").replaceAll("\r\n", "\n").replace(IMPORT, (match, name?: string) => {
    const imported = name ? realPathOf(resolve(dirname(file), name)) : null;
    if (imported === null || !isWithin(base, imported)) return match;
    imports.push(...withImports(imported, base, seen));
    return match.slice(1);
  });
  return [`# Project instructions from ${relative(base, file)}\n\n${text.trim()}`, ...imports];
}

/** `choices` are the sets of files that the client looks for in a folder: the first with a file in it is used. */
export function instructionsIn(folder: string, ...choices: string[][]): string[] {
  const names = choices.find((choice) => choice.some((name) => exists(join(folder, name)))) ?? [];
  const seen = new Set<string>();
  return names.flatMap((name) => withImports(join(folder, name), folder, seen));
}

/** `a/b` gives `a` and `a/b`. */
export const foldersDownTo = (subfolder: string): string[] => (subfolder ? foldersAbove(`${subfolder}/`) : []);

/** Those of each folder on the way to the one that the developer was in. They may import from anywhere in the project. */
export function subfolderInstructions({ base, subfolder }: AgentRun, ...choices: string[][]): string[] {
  return foldersDownTo(subfolder).flatMap((folder) =>
    instructionsIn(base, ...choices.map((names) => names.map((name) => join(folder, name)))),
  );
}

/** The project's instructions, as the base checkout has them now. */
export function instructionsFor(run: AgentRun, ...choices: string[][]): string[] {
  return [...instructionsIn(run.base, ...choices), ...subfolderInstructions(run, ...choices)];
}
