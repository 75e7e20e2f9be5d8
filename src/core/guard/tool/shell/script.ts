import { basename } from "node:path";
import {
  type AndOr,
  type Assignment,
  type Command,
  type CompoundList,
  forEachChild,
  type ParsedScript,
  parse,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import { inspectGit } from "../git/command.ts";
import { inspectHarnessCommand } from "../harness-command.ts";
import { refuse, refuseTooInvolved, UNKNOWN } from "../scope.ts";
import { BUILTINS } from "./builtins.ts";
import { PRINTERS } from "./printers.ts";
import { change, checkFolder, type Inspector, type Shell, setVariable, spend, subshell } from "./state.ts";
import { expandText, expandWord, joinElements } from "./words.ts";
import { WRAPPERS } from "./wrappers.ts";
import { WRITERS } from "./writers.ts";

const MAX_DEPTH = 24;
const MAX_LOOP_TURNS = 24;

/** Goes through a script in the order that a shell would, and refuses at the first command that oversteps. */
export function inspectScript(source: string, shell: Shell): string {
  return nested(shell, () => visit(parse(source), shell));
}

const runner: Inspector = {
  script: inspectScript,
  command: (argv, shell) => nested(shell, () => inspectArgv(argv, shell)),
};

function nested(shell: Shell, inspect: () => string): string {
  if (++shell.depth > MAX_DEPTH) refuseTooInvolved();
  const output = inspect();
  shell.depth--;
  return output;
}

function substitute(node: SyntaxNode, shell: Shell): string {
  if (node.type === "Script") return visit(node, subshell(shell));
  forEachChild(node, (child) => substitute(child, shell));
  return UNKNOWN;
}

/** Gives what the node would print. */
function visit(node: SyntaxNode, shell: Shell): string {
  spend(shell, 1);
  switch (node.type) {
    case "Script":
    case "CompoundList":
      return visitList(node, shell);
    case "Statement":
      return visit(node.command, node.background ? subshell(shell) : shell);
    case "Command":
      return visitCommand(node, shell);
    case "AndOr":
      return visitAndOr(node, shell);
    case "Pipeline":
      if (node.commands.length === 1 && node.commands[0]) return visit(node.commands[0], shell);
      return node.commands.reduce((stdin, command) => visit(command, subshell(shell, { stdin })), shell.stdin);
    case "Subshell":
    case "Coproc":
      return visit(node.body, subshell(shell));
    case "BraceGroup":
      return visit(node.body, shell);
    case "Redirected":
      return withInput(shell, redirect(node.redirects, shell), () => visit(node.command, shell));
    case "Function":
      shell.functions.set(node.name.value, node);
      return "";
    case "If":
      for (const { clause } of [node, ...node.elif]) visit(clause, shell);
      return visitEither([node.then, ...node.elif.map((branch) => branch.then), node.else], shell);
    case "Case":
      for (const word of [node.word, ...node.items.flatMap((item) => item.pattern)]) substitute(word, shell);
      return visitEither(
        node.items.map((item) => item.body),
        shell,
      );
    case "For":
    case "Select": {
      const values = node.wordlist?.flatMap((word) => expandWord(word, shell, substitute)) ?? shell.parameters.slice(1);
      for (const value of values.length > 0 ? values.slice(0, MAX_LOOP_TURNS) : [UNKNOWN]) {
        setVariable(shell, node.name.value, value);
        visit(node.body, shell);
      }
      return UNKNOWN;
    }
    case "While":
    case "ArithmeticFor":
      forEachChild(node, (child) => visit(child, shell));
      return UNKNOWN;
    default:
      return substitute(node, shell);
  }
}

function visitList(node: ParsedScript | CompoundList, shell: Shell): string {
  const outputs = node.commands.map((statement) => visit(statement, shell));
  const error = node.type === "Script" ? node.errors?.[0] : undefined;
  if (error) refuse(`gz-ia could not parse this command (${error.message}), so it cannot check it. Use Bash syntax.`);
  return outputs.filter(Boolean).join("\n");
}

/** Commands are taken to succeed, so what follows `||` is checked but leaves no trace. */
function visitAndOr({ commands, operators }: AndOr, shell: Shell): string {
  let before = shell.cwd;
  let output = "";
  for (const [index, command] of commands.entries()) {
    if (operators[index - 1] === "||") {
      visit(command, subshell(shell, { cwd: before }));
    } else {
      before = shell.cwd;
      output = visit(command, shell);
    }
  }
  return output;
}

/** Checks every branch from the same start, then goes on from the first that does not end the script. */
function visitEither(branches: (CompoundList | undefined)[], shell: Shell): string {
  const outcomes = branches.flatMap((branch) => {
    if (!branch) return [];
    const outcome = subshell(shell, { exited: false });
    visit(branch, outcome);
    return outcome.exited ? [] : [outcome];
  });
  Object.assign(shell, outcomes[0]);
  return UNKNOWN;
}

function visitCommand(node: Command, shell: Shell): string {
  const argv = (node.name ? [node.name, ...node.args] : []).flatMap((word) =>
    word.type === "Word" ? expandWord(word, shell, substitute) : `${word.name}=${assignedValue(word, shell)}`,
  );
  const stdin = redirect(node.redirects, shell);
  const assignments = node.prefix.filter((item) => item.type === "Assignment");
  const outer = assignments.map(({ name }) => [name, shell.variables.get(name)] as const);
  for (const assignment of assignments) setVariable(shell, assignment.name, assignedValue(assignment, shell));
  if (argv.length === 0) return "";
  const output = withInput(shell, stdin, () => inspectArgv(argv, shell));
  for (const [name, value] of outer) {
    if (value === undefined) shell.variables.delete(name);
    else shell.variables.set(name, value);
  }
  return output;
}

function assignedValue({ name, value, append }: Assignment, shell: Shell): string {
  const earlier = append ? [shell.variables.get(name) ?? UNKNOWN] : [];
  if (value.type === "Word") return [...earlier, expandText(value, shell, substitute)].join("");
  return joinElements([...earlier, ...value.elements.flatMap((word) => expandWord(word, shell, substitute))]);
}

/** Checks the files that are opened for writing, and gives the command's input. */
function redirect(redirects: readonly Redirection[], shell: Shell): string {
  let stdin = shell.stdin;
  for (const item of redirects) {
    const word = item.type === "HereDoc" ? item.body : item.target;
    const text = word ? expandText(word, shell, substitute) : "";
    if (item.type !== "Redirect") stdin = text;
    else if (item.operator === "<") stdin = UNKNOWN;
    else if (!(item.operator.endsWith("&") && /^\d*-?$/.test(text))) change(shell, [text], "write");
  }
  return stdin;
}

function withInput(shell: Shell, stdin: string, inspect: () => string): string {
  const outer = shell.stdin;
  shell.stdin = stdin;
  const output = inspect();
  shell.stdin = outer;
  return output;
}

function inspectArgv(argv: string[], shell: Shell): string {
  spend(shell, argv.length);
  const [name = "", ...args] = argv;
  const definition = shell.functions.get(name);
  if (definition) {
    const { parameters, exited } = shell;
    // Hidden while it runs, so that one which calls itself is inspected once.
    shell.functions.delete(name);
    shell.parameters = argv;
    const output = nested(shell, () => visit(definition.body, shell));
    shell.functions.set(name, definition);
    Object.assign(shell, { parameters, exited });
    return output;
  }
  const builtin = BUILTINS.get(name);
  if (builtin) return builtin(args, shell, runner) ?? "";
  checkFolder(shell);
  return inspectProgram(argv, shell);
}

/** Checks one program with its arguments, and gives what it would print. A program that is not known passes. */
function inspectProgram([path = "", ...args]: string[], shell: Shell): string {
  // Where the disk ignores case, `Git` starts git.
  const name = basename(shell.inspection.territory.ignoresCase ? path.toLowerCase() : path);
  if (name === "git") return inspectGit(args, subshell(shell), runner);
  if (name.startsWith("git-")) return inspectGit([name.slice("git-".length), ...args], subshell(shell), runner);
  if (/^gz-ia(?:@|$)/.test(name)) inspectHarnessCommand(args, shell.inspection);
  const wrapper = WRAPPERS.get(name);
  if (wrapper) return wrapper(args, subshell(shell), runner);
  WRITERS.get(name)?.(args, shell);
  return PRINTERS.get(name)?.(args, shell) ?? UNKNOWN;
}
