// A hook names its script by a relative path or by $CLAUDE_PROJECT_DIR, and both lead to the worktree, where the agent
// can edit it. Running the base's file would be worse: a script that finds the project from its own path would then
// format, test or commit the developer's checkout. So the worktree's runs while it is the same as the base's was at the
// launch, and otherwise a copy of the base's.

import { copyFileSync, statSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { makeFolder, removeTree, unlessMissing } from "../../../base/system/files.ts";
import { isExecutable } from "../../../base/system/spawn.ts";
import { filesIn } from "../../config/text-file.ts";
import type { AgentRun, ClientJson } from "../adapter.ts";

const PROJECT_DIR = /\$\{?CLAUDE_PROJECT_DIR(?::-[^}]*)?\}?/.source;
const PATH = /[\w.@+][\w./@+-]*/.source;
/** A word that is a path in the project, with its quotes wherever they stand. */
const PATH_WORD = new RegExp(`(?<=^|[\\s;&|(])(?:"?${PROJECT_DIR}"?/)?"?(${PATH})"?(?=$|[\\s;&|)])`, "g");
/** What stands before a word that is run, as against one that is a tool's input. */
const RUNS_NEXT =
  /(^|[;&|(\n]|(?<![\w.-])((ba|z)?sh|python3?|node|bun|tsx|ruby|perl|source|exec|run)"?(\s+"?-[\w-]+"?)*)\s*$/;
const SCRIPT_NAME = /\.(sh|bash|zsh|py|rb|pl|[cm]?[jt]s)$/;
const INSTALLED = /(^|\/)(node_modules|\.?venv|target)\//;

export const scriptCopies = (run: AgentRun): string => join(run.folder, "hook-scripts");

function isScript(base: string, path: string): boolean {
  const file = join(base, path);
  if (path.startsWith("..") || INSTALLED.test(path) || !unlessMissing(() => statSync(file))?.isFile()) return false;
  return SCRIPT_NAME.test(path) || (path.includes("/") && isExecutable(file));
}

/** A script in a folder of .claude/ may load those beside it. */
function withNeighbours(base: string, path: string): string[] {
  if (!dirname(path).startsWith(".claude/")) return [path];
  return filesIn(base, dirname(path)).filter((other) => new RegExp(`^${PATH}$`).test(other) && isScript(base, other));
}

/** A hook with `args` runs no shell, and has only this one placeholder filled in. */
function asShellCommand({ command, args }: ClientJson): string {
  if (!Array.isArray(args)) return command;
  const quote = (word: unknown) => `"${String(word).replace(/["\\`]|\$(?!\{CLAUDE_PROJECT_DIR\})/g, "\\$&")}"`;
  return [command, ...args].map(quote).join(" ");
}

function pinned(run: AgentRun, hook: ClientJson): ClientJson {
  if (hook?.type !== "command" || typeof hook.command !== "string") return hook;
  const original = asShellCommand(hook);
  const files = new Set<string>();
  const command = original.replace(PATH_WORD, (word, written: string, offset: number) => {
    const [path, before] = [normalize(written), original.slice(0, offset)];
    const isWholeWord = [word, before].every(
      (text) => text.split('"').length % 2 === 1 && text.split("'").length % 2 === 1,
    );
    const isRun = path.startsWith(".claude/") || RUNS_NEXT.test(before);
    if (!isWholeWord || !isRun || !isScript(run.base, path)) return word;
    for (const file of withNeighbours(run.base, path)) files.add(file);
    return `"$gz_ia_root"/${path}`;
  });
  if (files.size === 0) return hook;
  for (const file of files) {
    makeFolder(dirname(join(scriptCopies(run), file)));
    copyFileSync(join(run.base, file), join(scriptCopies(run), file));
  }
  const choice = `gz_ia_root=$GZ_IA_WORKTREE
for gz_ia_file in ${[...files].join(" ")}; do
  set -- "$GZ_IA_SCRIPTS/$gz_ia_file" "$GZ_IA_WORKTREE/$gz_ia_file"
  [ -f "$2" ] && cmp -s "$1" "$2" && { [ -x "$2" ] || [ ! -x "$1" ]; } || gz_ia_root=$GZ_IA_SCRIPTS
done
set --`;
  return { ...hook, command: `${choice}\n${command}`, args: undefined };
}

/** The project's `hooks` setting, made to run the base's scripts. GZ_IA_SCRIPTS must name `scriptCopies`. */
export function withScriptsFromBase(run: AgentRun, hooks: ClientJson): ClientJson {
  if (run.cwd === run.base) return hooks;
  removeTree(scriptCopies(run));
  const pinGroup = (group: ClientJson) => ({
    ...group,
    hooks: group.hooks?.map((hook: ClientJson) => pinned(run, hook)),
  });
  return Object.fromEntries(
    Object.entries<ClientJson>(hooks ?? {}).map(([event, groups]) => [event, groups.map(pinGroup)]),
  );
}
