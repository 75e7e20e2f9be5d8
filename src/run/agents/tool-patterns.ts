// The patterns in a definition's rules, as Claude Code writes them: Bash(git diff *), Edit(docs/**), Agent(one, two).

import { relative, resolve } from "node:path";
import ignore from "ignore";
import { orNull } from "../../base/model/error.ts";
import { isWithin } from "../../base/model/path.ts";
import { matchesWildcard } from "../../base/model/text.ts";
import { type ScriptStep, stepsOf } from "../../core/guard/tool/shell/simple-commands.ts";
import type { Tool } from "../../core/providers/adapter.ts";

export interface Rule {
  tool: string;
  /** Without one, the rule is for every call of the tool. */
  pattern?: string;
}

/** Where the paths in a pattern start. */
export interface Places {
  root: string;
  home: string;
}

const alternativesIn = (pattern: string): string[] => [pattern, ...pattern.split(",")].map((one) => one.trim());

/** `git diff *` and the older `git diff:*` both take `git diff` alone too, and neither takes `git difftool`. */
function fitsCommand(pattern: string, words: string[]): boolean {
  const wanted = pattern.replace(/:\*$/, " *").replace(/["']/g, "");
  const command = words.join(" ");
  return matchesWildcard(wanted, command) || (wanted.endsWith(" *") && matchesWildcard(wanted, `${command} `));
}

/** As in a .gitignore file, where `//` starts at the top of the file system and `~/` at home. */
function fitsPath(pattern: string, path: string, { root, home }: Places): boolean {
  const start = pattern.startsWith("//") ? "/" : pattern.startsWith("~/") ? home : root;
  const full = resolve(root, path);
  if (full === start || !isWithin(start, full)) return false;
  const line = pattern.replace(/^[/~.]\//, "/");
  return ignore({ ignorecase: false }).add(line).ignores(relative(start, full));
}

function fitsSubject(tool: string, pattern: string, subject: string, places: Places): boolean {
  if (tool === "Read" || tool === "Edit" || tool === "Write") return fitsPath(pattern, subject, places);
  if (tool !== "WebFetch") return matchesWildcard(pattern.replace(/^subagent_type:|:\*$|["']/g, ""), subject);
  return URL.canParse(subject) && matchesWildcard(pattern.replace(/^domain:/, ""), new URL(subject).hostname);
}

function subjectsOf({ call, subject }: Tool): string[] {
  if (call.kind === "write") return call.paths.map((path) => resolve(call.cwd, path));
  return subject === undefined ? [] : [subject];
}

/** Null for a script that cannot be read, which no pattern allows and every pattern denies. */
const stepsIn = (command: string): ScriptStep[] | null => orNull(() => stepsOf(command));

/** Whether these rules between them allow all that the call does. */
export function fitsAll(tool: Tool, rules: Rule[], places: Places): boolean {
  if (rules.length === 0) return false;
  if (rules.some(({ pattern }) => pattern === undefined)) return true;
  const patterns = rules.flatMap((rule) => alternativesIn(rule.pattern ?? "").map((pattern) => ({ ...rule, pattern })));
  if (tool.call.kind === "shell") {
    const isAllowed = (step: ScriptStep): boolean =>
      step.kind === "command" &&
      (step.words[0] === "cd" ||
        patterns.some(({ pattern }) => fitsCommand(pattern, [...step.assignments, ...step.words])));
    return stepsIn(tool.call.command)?.every(isAllowed) ?? false;
  }
  const subjects = subjectsOf(tool);
  const isAllowed = (subject: string) => patterns.some((rule) => fitsSubject(rule.tool, rule.pattern, subject, places));
  return subjects.length > 0 && subjects.every(isAllowed);
}

/** Whether any part of the call is what the rule describes. */
export function fitsAny(tool: Tool, rule: Rule, places: Places): boolean {
  if (rule.pattern === undefined) return true;
  const patterns = alternativesIn(rule.pattern);
  if (tool.call.kind === "shell") {
    const fits = (step: ScriptStep) =>
      step.kind === "command" && patterns.some((pattern) => fitsCommand(pattern, step.words));
    return stepsIn(tool.call.command)?.some(fits) ?? true;
  }
  return subjectsOf(tool).some((subject) =>
    patterns.some((pattern) => fitsSubject(rule.tool, pattern, subject, places)),
  );
}
