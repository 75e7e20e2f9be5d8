import { byName, readLeadingOptions, readOptions, wordsOf } from "../options.ts";
import { UNKNOWN } from "../scope.ts";
import { assignAll } from "./builtins.ts";
import { change, checkFolder, folderAfter, type Inspector, type Shell, setVariable, subshell } from "./state.ts";

/** Each gets a shell of its own, which it may change. */
type Wrapper = (args: string[], shell: Shell, run: Inspector) => string;

const MAX_ITEMS = 24;

/** A program that runs the rest of its arguments, after its own options and `skipped` operands. */
function prefix(valued = "", skipped = 0): Wrapper {
  return (args, shell, run) => run.command(readLeadingOptions(args, valued).rest.slice(skipped), shell);
}

function moveTo(shell: Shell, folders: string[]): void {
  for (const folder of folders) shell.cwd = folderAfter(shell, folder);
  checkFolder(shell);
}

function withAssignments(argv: string[], shell: Shell, run: Inspector): string {
  const start = argv.findIndex((word) => !/^\w+=|^-$/.test(word));
  if (start === -1) return UNKNOWN;
  assignAll(shell, argv.slice(0, start));
  return run.command(argv.slice(start), shell);
}

const shellProgram: Wrapper = (args, shell, run) => {
  const { has, rest } = readLeadingOptions(
    args.map((arg) => arg.replace(/^\+(?=[a-zA-Z]+$)/, "-")),
    "o O rcfile init-file",
  );
  const [first, ...parameters] = rest;
  if (has("n")) return "";
  if (has("c")) return run.script(first ?? "", subshell(shell, { parameters }));
  if (first !== undefined && first !== "-" && !has("s")) return UNKNOWN;
  return run.script(shell.stdin, subshell(shell, { parameters: ["sh", ...rest], stdin: UNKNOWN }));
};

const xargs: Wrapper = (args, shell, run) => {
  const { rest, values, has } = readLeadingOptions(args, "I a d E L n P s arg-file delimiter max-args max-procs");
  const input = has("a arg-file") ? UNKNOWN : shell.stdin;
  const marker = values("I replace")[0] || (has("i replace") ? "{}" : null);
  shell.stdin = UNKNOWN;
  if (marker === null) return run.command([...(rest.length > 0 ? rest : ["echo"]), ...wordsOf(input)], shell);
  for (const line of input.split("\n", MAX_ITEMS)) run.command(filledIn(rest, marker, line), shell);
  return UNKNOWN;
};

function filledIn(argv: string[], marker: string, item: string): string[] {
  return argv.map((word) => word.split(marker).join(item));
}

const isDeeperOnly = (args: string[]): boolean =>
  args.some((word, index) => word === "-mindepth" && Number(args[index + 1]) > 1);

const find: Wrapper = (allArgs, shell, run) => {
  const args = allArgs.slice(/^-[HLP]$/.test(allArgs[0] ?? "") ? 1 : 0);
  const split = args.findIndex((word) => /^[-(!]/.test(word));
  const named = split === -1 ? args : args.slice(0, split);
  const roots = named.length > 0 ? named.slice(0, MAX_ITEMS) : ["."];
  const found = roots.map((root) => `${root}/${UNKNOWN}`);
  // With nothing to narrow it down, it also finds the worktree's `.git` file.
  const narrows = (word: string, index: number): boolean =>
    /^[-!]/.test(word) &&
    !/^-(?:(?:min|max)?depth|print)$/.test(word) &&
    !(word === "-type" && args[index + 1] === "f");
  const firstAction = args.findIndex((word) => word === "-delete" || word === "-exec");
  const removes = args[firstAction] === "-delete" || args[firstAction + 1] === "rm";
  if (firstAction !== -1 && removes && !args.slice(0, firstAction).some(narrows) && !isDeeperOnly(args)) {
    const gitFiles = roots.map((root) => `${root}/.git`);
    change(shell, gitFiles, "remove");
  }
  for (let index = named.length; index < args.length; index++) {
    const action = args[index] ?? "";
    if (action === "-delete") change(shell, args.includes("-maxdepth") ? found : roots, "recurse");
    if (/^-f(?:print[0f]?|ls)$/.test(action)) change(shell, args.slice(index + 1, index + 2), "write");
    if (!/^-(?:exec|ok)(?:dir)?$/.test(action)) continue;
    const end = args.findIndex((word, position) => position > index && (word === ";" || word === "+"));
    const command = args.slice(index + 1, end === -1 ? undefined : end);
    for (const item of found) {
      const inFolder = action.endsWith("dir");
      const inner = subshell(shell, inFolder ? { cwd: folderAfter(shell, item) } : {});
      run.command(filledIn(command, "{}", inFolder ? `./${UNKNOWN}` : item), inner);
    }
    index += command.length;
  }
  return found.join("\n");
};

const packageManager: Wrapper = (args, shell, run) => {
  const { rest, values } = readLeadingOptions(args, "C prefix dir cwd filter F workspace");
  // Only npm's `--prefix` may also follow the subcommand; any other option there belongs to a script.
  moveTo(shell, [...values("C dir cwd"), ...readOptions(args, "prefix").values("prefix")]);
  const [subcommand = "", ...others] = rest;
  if (["exec", "x", "dlx"].includes(subcommand)) return packageRunner(others, shell, run);
  return subcommand === "gz-ia" ? run.command(rest, shell) : UNKNOWN;
};

const packageRunner: Wrapper = (args, shell, run) => {
  const { rest, values } = readLeadingOptions(args, "p package c call");
  const [script] = values("c call");
  return script === undefined ? run.command(rest, shell) : run.script(script, shell);
};

/** Programs that start another command, or that work in a folder which an option names. */
export const WRAPPERS = byName<Wrapper>({
  "sh bash zsh dash ksh ash": shellProgram,
  "nohup setsid busybox unbuffer caffeinate": prefix(),
  exec: prefix("a"),
  time: prefix("f o format output"),
  "nice ionice": prefix("n c adjustment"),
  stdbuf: prefix("i o e"),
  timeout: prefix("k s kill-after signal", 1),
  "npx bunx pnpx": packageRunner,
  "npm yarn bun": packageManager,
  pnpm: (args, shell, run) => {
    const [subcommand = "", ...others] = args;
    if (["install", "i", "add", "remove", "update"].includes(subcommand))
      moveTo(shell, readOptions(others, "C dir").values("C dir"));
    return packageManager(args, shell, run);
  },
  xargs,
  find,
  "env cross-env": (args, shell, run) => {
    const { rest, values } = readLeadingOptions(args, "u C S unset chdir split-string");
    for (const name of values("u unset")) setVariable(shell, name, "");
    moveTo(shell, values("C chdir"));
    return withAssignments([...values("S split-string").flatMap(wordsOf), ...rest], shell, run);
  },
  "sudo doas": (args, shell, run) => {
    const { rest, values } = readLeadingOptions(args, "u g h p C D R T U user group chdir");
    moveTo(shell, values("D chdir"));
    return withAssignments(rest, shell, run);
  },
  flock: (args, shell, run) => {
    const command = readLeadingOptions(args, "w E timeout").rest.slice(1);
    return command[0] === "-c" ? run.script(command[1] ?? "", shell) : run.command(command, shell);
  },
  watch: (args, shell, run) => run.script(readLeadingOptions(args, "n interval").rest.join(" "), shell),
  "make gmake ninja": (args, shell) => {
    moveTo(shell, readOptions(args, "C directory f file").values("C directory"));
    return UNKNOWN;
  },
});
