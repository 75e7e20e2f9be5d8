import { byName, readLeadingOptions, readOptions } from "../options.ts";
import { UNKNOWN } from "../scope.ts";
import { checkFolder, folderAfter, type Inspector, type Shell, setVariable, subshell } from "./state.ts";

/** Gives what it would print, if anything. */
type Builtin = (args: string[], shell: Shell, run: Inspector) => string | undefined;

/** The commands that change the shell itself. They may run in any folder, so that an agent can always `cd` home. */
export const BUILTINS = byName<Builtin>({
  "cd chdir": (args, shell) => {
    const [path = shell.variables.get("HOME") ?? UNKNOWN] = readOptions(args).operands;
    return enter(shell, folderAfter(shell, path === "-" ? (shell.variables.get("OLDPWD") ?? UNKNOWN) : path));
  },
  pushd: (args, shell) => {
    const [path] = readOptions(args).operands;
    const folder = path === undefined ? (shell.pushed.pop() ?? null) : folderAfter(shell, path);
    shell.pushed.push(shell.cwd);
    return enter(shell, folder);
  },
  popd: (_args, shell) => enter(shell, shell.pushed.pop() ?? null),
  "export declare typeset local readonly": (args, shell) => assignAll(shell, readOptions(args).operands),
  unset: (args, shell) => {
    for (const name of readOptions(args).operands) setVariable(shell, name, "");
  },
  read: (args, shell) => {
    const names = readOptions(args, "d n N p t u").operands;
    const [line = UNKNOWN] = shell.stdin.split("\n", 1);
    for (const name of names) setVariable(shell, name, names.length === 1 ? line : UNKNOWN);
  },
  set: (args, shell) => {
    if (args[0] === "--") shell.parameters = args;
  },
  shift: ([count = "1"], shell) => {
    shell.parameters = shell.parameters.toSpliced(1, Number(count));
  },
  "exit return": (_args, shell) => {
    shell.exited = true;
  },
  eval: (args, shell, run) => run.script(args.join(" "), shell),
  trap: (args, shell, run) => run.script(readOptions(args).operands[0] ?? "", subshell(shell)),
  "command builtin": (args, shell, run) => {
    const { has, rest } = readLeadingOptions(args);
    return has("v V") || rest.length === 0 ? UNKNOWN : run.command(rest, shell);
  },
});

function enter(shell: Shell, folder: string | null): undefined {
  setVariable(shell, "OLDPWD", shell.cwd ?? UNKNOWN);
  shell.cwd = folder;
  // Refused at once, because some clients start the next call where this one ends.
  checkFolder(shell);
}

export function assignAll(shell: Shell, assignments: string[]): undefined {
  for (const assignment of assignments) {
    const split = assignment.indexOf("=");
    if (split > 0) setVariable(shell, assignment.slice(0, split), assignment.slice(split + 1));
  }
}
