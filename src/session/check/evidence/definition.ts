// What a check is, beyond its command: the scripts that the command runs, and its runners' settings.

import { posix } from "node:path";
import type { Concern } from "../../../base/model/evidence.ts";
import { matchesWildcard, printableLine } from "../../../base/model/text.ts";
import { stepsOf } from "../../../core/guard/tool/shell/simple-commands.ts";
import type { ChangedText } from "../../changes/texts.ts";
import { parseTable, tableOf } from "../../provision/install/manifests.ts";
import { belongsToTests, blockAt, lineAt } from "./source.ts";

/** A part of a file that decides what the check does. */
interface Part {
  path: RegExp | string;
  /** Such as `the "test" script`. Null for the whole file. */
  label: string | null;
  /** Only what matters of the file, which is empty if it does not exist. */
  extract(text: string): string;
  /** A test file that the command names. A report shows what became of its tests. */
  isTest?: boolean;
}

const withoutComments = (text: string): string =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => !/^(#(?!!)|\/\/|$)/.test(line))
    .join("\n");

const matching = (pattern: RegExp) => (text: string) => (withoutComments(text).match(pattern) ?? []).join("\n");

/** The values at these dotted keys of a JSON or TOML file. */
const valuesAt =
  (format: ".json" | ".toml", ...keys: string[]) =>
  (text: string): string => {
    const document: unknown = parseTable(format, text);
    const valueAt = (key: string): unknown => key.split(".").reduce((value, name) => tableOf(value)[name], document);
    return keys.flatMap((key) => JSON.stringify(valueAt(key)) ?? []).join("\n");
  };

/** A script with those that run before and after it. `test:*` and pnpm's `/^test:/` name several. */
function packageScripts(name: string, manifest: string): string {
  const pattern = name.replace(/^\/\^?(.*?)(\.\*)?\/$/, "$1*");
  const scripts = Object.entries(tableOf(parseTable(".json", manifest).scripts));
  const isRun = (key: string): boolean => ["pre", "", "post"].some((stage) => matchesWildcard(stage + pattern, key));
  return scripts
    .flatMap(([key, script]) => (isRun(key) ? String(script) : []))
    .sort()
    .join("\n");
}

/** A fixture that a test has to ask for is part of that test. The rest of a conftest.py acts on every test. */
function conftestHooks(text: string): string {
  const statements: string[] = [];
  let decorators = "";
  for (const code of text.replace(/^\s*"""[\s\S]*?"""/, "").split(/\n(?=[^\s)\]}#])/)) {
    if (code.startsWith("@")) decorators += `${code}\n`;
    else statements.push(decorators + code);
    if (!code.startsWith("@")) decorators = "";
  }
  const isInert = (code: string): boolean =>
    /^(import|from) /.test(code) || (/^@(pytest\w*\.)?fixture/.test(code) && !code.includes("autouse"));
  return withoutComments(statements.filter((code) => !isInert(code)).join("\n"));
}

const viteTests = (text: string): string => {
  const offset = text.search(/\btest\s*:\s*\{/);
  return offset < 0 ? "" : withoutComments(blockAt(text, offset));
};

const named = (name: string): RegExp => new RegExp(`(^|/)(${name})$`);
const whole = (name: string): Part => ({ path: named(name), label: null, extract: withoutComments });
const settings = (name: string, extract: Part["extract"], of = "the test"): Part => ({
  path: named(name),
  label: `${of} settings`,
  extract,
});

const RUNNER_SETTINGS: Part[] = [
  whole(
    String.raw`(jest|vitest|ava|playwright|karma)\.([\w-]+\.)?(config|conf|workspace)\.\w+|\.mocharc\.\w+|\.taprc|node\.config\.json`,
  ),
  whole(String.raw`\.?pytest\.(ini|toml)|sitecustomize\.py|pytest\.py|\.rspec|phpunit\.xml(\.dist)?|nextest\.toml`),
  { path: named(String.raw`conftest\.py`), label: null, extract: conftestHooks },
  settings(String.raw`vite\.config\.\w+`, viteTests),
  settings(String.raw`package\.json`, valuesAt(".json", "jest", "mocha", "ava", "tap")),
  settings(String.raw`pyproject\.toml`, valuesAt(".toml", "tool.pytest")),
  settings(String.raw`setup\.cfg|tox\.ini`, matching(/^\[(tool:)?pytest\](\n(?!\[).*)*/gm)),
  settings(String.raw`\.npmrc`, matching(/^(script-shell|node-options)\b.*/gm)),
  settings(String.raw`\.cargo/config(\.toml)?`, matching(/^.*\brunner\s*=.*/gm)),
  settings(
    String.raw`pom\.xml|maven\.config|build\.gradle(\.kts)?`,
    matching(/^.*(skipTests|test\.skip|failure\.?Ignore|ignoreFailures).*/gim),
  ),
  { path: ".gz-ia/config.toml", label: "the check", extract: valuesAt(".toml", "check", "check_report", "protect") },
];

/** These count only where the check runs the program. */
const TOOL_SETTINGS: Record<string, Part> = {
  eslint: whole(String.raw`eslint\.config\.\w+|\.eslintrc(\.\w+)?|\.eslintignore`),
  biome: whole(String.raw`biome\.jsonc?`),
  tsc: whole(String.raw`tsconfig(\.[\w-]+)?\.json`),
  mypy: settings(String.raw`pyproject\.toml`, valuesAt(".toml", "tool.mypy"), "mypy's"),
  ruff: settings(String.raw`pyproject\.toml`, valuesAt(".toml", "tool.ruff"), "Ruff's"),
  tox: settings(String.raw`tox\.ini`, matching(/^commands\b.*(\n(?!\[|\w+\s*=).*)*/gm)),
  nox: whole(String.raw`noxfile\.py`),
};

/** The rules of these targets and of all that they need, with the variables that those use. No target means the first. */
function makeRules(targets: string[], makefile: string): string {
  const entries = makefile
    .replaceAll("\\\n", " ")
    .replace(/^#.*\n/gm, "")
    .split(/\n(?=\S)/);
  const namesOf = (entry: string): string[] =>
    /^(?:export |override )?([^:=\n]*?)\s*[:?+!]*[:=]/.exec(entry)?.[1]?.split(/\s+/) ?? [];
  const first = entries.find((entry) => /^[^.\s][^=\n]*:(?!=)/.test(entry)) ?? "";
  const wanted = new Set([
    "SHELL",
    "MAKEFLAGS",
    ".SHELLFLAGS",
    ".IGNORE",
    ".DEFAULT_GOAL",
    ...(targets.length > 0 ? targets : namesOf(first)),
  ]);
  const found = new Set<string>();
  for (const name of wanted) {
    for (const entry of entries.filter((one) => namesOf(one).includes(name))) {
      const [head = "", ...recipe] = entry.replace(/ #.*/g, "").split("\n");
      const needed = head.split(":")[1]?.match(/[\w./-]+/g) ?? [];
      const used = [...entry.matchAll(/\$[({](\w+)|(?:make|MAKE\)) ([\w-]+)/g)].map(
        ([, variable, target]) => variable ?? target ?? "",
      );
      for (const next of [...needed, ...used]) wanted.add(next);
      // A rule that builds a file changes whenever a source file is added.
      if (!/[./%]/.test(name) || /^\.[A-Z]/.test(name))
        found.add([head.replace(/\s\S*[\w)]\.\w+/g, ""), ...recipe].join("\n").trim());
    }
  }
  return [...found].join("\n");
}

function commandsIn(script: string): string[][] {
  try {
    return stepsOf(script).flatMap((step) => (step.kind === "command" ? [step.words] : []));
  } catch {
    return script.split("\n").map((line) => line.trim().split(/\s+/));
  }
}

const SHELL = /^((ba|da|z)?sh|source|\.)$/;
const INTERPRETER = /^(node|tsx|ts-node|bun|python[\d.]*|ruby|perl|php)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|npm-run-all|run-[sp]|turbo|lerna|--run)$/;
const IN_WORKSPACES = /^(-r|-w|-F|--recursive|--filter.*|--workspace.*|workspaces?|turbo|lerna)$/;
const FOLDER_OPTION = /^(cd|-C|--prefix|--cwd|--dir)$/;
/** Any other program that the command runs is what it tests. */
const CHECKING_PROGRAM = /check|test|spec|verif|valid|lint|(^|\/)(ci|run)\b|(^|\/)(scripts?|tools)\//i;
const MOST_SCRIPTS = 50;

/** The words after the first that matches, without options, variables and folders. Null if none matches. */
function operandsAfter(words: string[], pattern: RegExp): string[] | null {
  const index = words.findIndex((word) => pattern.test(posix.basename(word)));
  if (index < 0) return null;
  return words
    .slice(index + 1)
    .filter((word, at, rest) => !/^-|=/.test(word) && !FOLDER_OPTION.test(rest[at - 1] ?? ""));
}

/** Follows the command through package scripts, Makefiles and shell scripts, as the base has them. */
async function partsRunBy(command: string, readBase: (path: string) => Promise<string>): Promise<Part[]> {
  const parts = new Map<string, Part>();
  const scripts = [{ script: command, folder: "." }];
  const follow = async (
    part: Part & { path: string },
    folder: string,
    asScript: (text: string) => string,
  ): Promise<void> => {
    const key = `${part.path} ${part.label}`;
    if (parts.has(key) || scripts.length > MOST_SCRIPTS) return;
    parts.set(key, part);
    scripts.push({ script: asScript(part.extract(await readBase(part.path))), folder });
  };
  for (let { script, folder } of scripts) {
    for (const words of commandsIn(script)) {
      const after = (pattern: RegExp): string[] | null => operandsAfter(words, pattern);
      const takesFolder = words[0] === "cd" || after(/^make$/) || after(PACKAGE_MANAGER);
      const here = posix.join(folder, (takesFolder && after(FOLDER_OPTION)?.[0]) || ".");
      if (words[0] === "cd") folder = here;
      for (const word of words) if (Object.hasOwn(TOOL_SETTINGS, word)) parts.set(word, TOOL_SETTINGS[word] as Part);
      for (const word of after(PACKAGE_MANAGER)?.filter((one) => !/^(run|install|ci|exec)$/.test(one)) ?? []) {
        const name = word === "t" ? "test" : word;
        const part = { label: `the "${name}" script`, extract: (text: string) => packageScripts(name, text) };
        if (words.some((one) => IN_WORKSPACES.test(one)))
          parts.set(`workspaces ${name}`, { ...part, path: /\/package\.json$/ });
        await follow({ ...part, path: posix.join(here, "package.json") }, here, (text) => text);
      }
      const targets = after(/^(g?make|just)$/)?.filter((word) => !/^\d+$/.test(word));
      const makefiles = after(/^just$/) ? ["justfile", "Justfile"] : ["GNUmakefile", "makefile", "Makefile"];
      for (const file of targets ? makefiles : []) {
        const part = { path: posix.join(here, file), label: `the rule for "${targets?.join(" ") || "make"}"` };
        const recipes = (rules: string): string => (rules.match(/(?<=^\s+[@+-]*)[^\s@+-].*/gm) ?? []).join("\n");
        await follow({ ...part, extract: (text) => makeRules(targets ?? [], text) }, here, recipes);
      }
      const inline = words[words.indexOf("-c") + 1];
      if (SHELL.test(words[0] ?? "") && words.includes("-c") && inline) scripts.push({ script: inline, folder });
      const program = after(SHELL)?.[0] ?? after(INTERPRETER)?.[0] ?? (words[0]?.includes("/") ? words[0] : "");
      if (!CHECKING_PROGRAM.test(program) || /\s/.test(program)) continue;
      const isShell = !after(INTERPRETER);
      const part = { path: posix.join(folder, program), label: null, extract: withoutComments };
      await follow({ ...part, isTest: !isShell && belongsToTests(program) }, folder, (text) => (isShell ? text : ""));
    }
  }
  return [...parts.values()];
}

export interface CheckChange {
  command: string;
  files: ChangedText[];
  /** Empty for a file that the base lacks. */
  readBase(path: string): Promise<string>;
  /** Reports show that all the base's tests still run, so it does not matter which test files a script names. */
  keepsTests: boolean;
}

/** A `check-changed` concern for each file in which the session changes what the check is. */
export async function checkChanges({ command, files, readBase, keepsTests }: CheckChange): Promise<Concern[]> {
  const parts = [...(await partsRunBy(command, readBase)), ...RUNNER_SETTINGS];
  const isTestPath = (word: string): boolean =>
    /^["']?[\w./*-]*[./][\w./*-]*["']?$/.test(word) && !word.startsWith("-") && belongsToTests(word);
  const essence = ({ extract, label }: Part, text: string | null): string[] =>
    extract(text?.replaceAll("\r\n", "\n") ?? "")
      .split("\n")
      .map((line) =>
        line
          .split(/\s+/)
          .filter((word) => !(keepsTests && label?.startsWith("the ") && isTestPath(word)))
          .join(" "),
      )
      .filter(Boolean);
  return files.flatMap(({ path, before, after }): Concern[] => {
    for (const part of parts) {
      if (typeof part.path === "string" ? part.path !== path : !part.path.test(path)) continue;
      // The scripts of a new package add to the check.
      if (before === null && typeof part.path !== "string" && path.endsWith("/package.json")) continue;
      const [old, now] = [essence(part, before), essence(part, after)];
      if (old.join("\n") === now.join("\n")) continue;
      const brought = now.filter((line) => !old.includes(line));
      const onlyGrew = old.every((line) => now.includes(line)) && !brought.some((line) => /\bexit\b/.test(line));
      if (part.isTest && (keepsTests || onlyGrew)) continue;
      const isMoved = (other: ChangedText): boolean =>
        posix.basename(other.path) === posix.basename(path) &&
        (after === null
          ? other.before === null && other.after === before
          : other.after === null && other.before === after);
      if (keepsTests && files.some(isMoved)) continue;
      const offset = brought[0] === undefined ? -1 : (after?.indexOf(brought[0].trim()) ?? -1);
      const what = part.label === null ? path : `${part.label} in ${path}`;
      const verb = after === null ? "Removes" : before === null ? "Adds" : "Changes";
      const text = printableLine(`${verb} ${what}, which decides what the check does`);
      return [
        { kind: "check-changed", text, path, ...(after !== null && offset >= 0 && { line: lineAt(after, offset) }) },
      ];
    }
    return [];
  });
}
