import { isAbsolute, resolve } from "node:path";
import type { Function as FunctionNode } from "unbash";
import type { GuardFacts } from "../../../../base/model/tool-call.ts";
import { exists } from "../../../../base/system/files.ts";
import { type GuardScope, refuseTooInvolved, UNKNOWN } from "../scope.ts";
import { type FileEffect, Territory } from "../territory.ts";

const MAX_STEPS = 50_000;
const MAX_VALUE = 65_536;

/** What holds for a whole tool call, and what its earlier commands will have done by the time a later one runs. */
export interface CallState {
  scope: GuardScope;
  territory: Territory;
  steps: number;
  /** Folders that `git init` or `git clone` will have made into repositories. */
  newRepositories: Set<string>;
  newWorktrees: Set<string>;
  newSessions: Set<string>;
  stashes: GuardFacts["stashes"] | null;
  /** Whether the worktree will have changes. It may be `clean` after a commit, a reset or a stash. */
  files: "as-found" | "edited" | "clean";
}

/** One shell, as far as it can be known without running anything. */
export interface Shell {
  inspection: CallState;
  /** As `pwd` would print it; null when unknown. */
  cwd: string | null;
  pushed: (string | null)[];
  variables: Map<string, string>;
  /** `$0`, `$1` and so on. */
  parameters: string[];
  functions: Map<string, FunctionNode>;
  stdin: string;
  depth: number;
  exited: boolean;
}

/** How a program that starts other programs has them inspected. Both give what the command would print. */
export interface Inspector {
  command(argv: string[], shell: Shell): string;
  script(source: string, shell: Shell): string;
}

/** Checks the arguments of one program, or of one subcommand of git. */
export type Rule = (args: string[], shell: Shell) => void;

export function startShell(scope: GuardScope, cwd: string): Shell {
  const { home: HOME, base: GZ_IA_BASE, worktree: GZ_IA_WORKTREE, sessionId: GZ_IA_SESSION } = scope;
  return {
    inspection: {
      scope,
      territory: new Territory(scope),
      steps: 0,
      newRepositories: new Set(),
      newWorktrees: new Set(),
      newSessions: new Set(),
      stashes: null,
      files: "as-found",
    },
    cwd: resolve(scope.worktree, cwd),
    pushed: [],
    variables: new Map(Object.entries({ HOME, GZ_IA_BASE, GZ_IA_WORKTREE, GZ_IA_SESSION })),
    parameters: [],
    functions: new Map(),
    stdin: UNKNOWN,
    depth: 0,
    exited: false,
  };
}

/** Bounds the work that one call can cause, since loops and functions multiply it. */
export function spend({ inspection }: Shell, steps: number): void {
  inspection.steps += steps;
  if (inspection.steps > MAX_STEPS) refuseTooInvolved();
}

export function subshell(shell: Shell, changes: Partial<Shell> = {}): Shell {
  const { variables, functions, pushed } = shell;
  spend(shell, Math.floor((variables.size + functions.size) / 32));
  return { ...shell, variables: new Map(variables), functions: new Map(functions), pushed: [...pushed], ...changes };
}

export function setVariable(shell: Shell, name: string, value: string): void {
  shell.variables.set(name, value.length > MAX_VALUE ? UNKNOWN : value);
}

export function locate(shell: Shell, path: string, followLast = true): string | null {
  return shell.inspection.territory.locate(path, shell.cwd, followLast);
}

/** The folder that `cd` would reach: it takes `..` by name, before it follows any symlink. */
export function folderAfter({ cwd }: Shell, path: string): string | null {
  if (path.startsWith(UNKNOWN) || (cwd === null && !isAbsolute(path))) return null;
  const route = isAbsolute(path) ? path : `${cwd}/${path}`;
  return route.includes(UNKNOWN) && route.includes("/..", route.indexOf(UNKNOWN)) ? null : resolve(route);
}

export function checkFolder(shell: Shell): void {
  shell.inspection.territory.keepOut(locate(shell, "."), "run commands in");
}

export function change(shell: Shell, paths: string[], effect: FileEffect): void {
  const { inspection } = shell;
  for (const path of paths) {
    const real = locate(shell, path, effect === "write" || effect === "recurse");
    if (real === null) continue;
    inspection.territory.checkChange(real, effect);
    if (inspection.territory.isOwn(real) && exists(real)) inspection.files = "edited";
    if (effect === "remove") inspection.territory.links.set(real, null);
  }
}
