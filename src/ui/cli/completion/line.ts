import type { Argument, CommandUnknownOpts, Option } from "@commander-js/extra-typings";

/** A half-typed command line, as far as the word under the cursor. */
export interface CommandLine {
  command: CommandUnknownOpts;
  /** The command's arguments so far. */
  operands: string[];
  /** What `--dir` names. */
  dir: string;
  isAfterDashes: boolean;
  /** The option whose value is being typed. */
  option: Option | undefined;
  /** What there is of the word so far. Of `--flag=value`, only the value. */
  current: string;
}

function optionWithValue({ options }: CommandUnknownOpts, flag: string): Option | undefined {
  return options.find(({ long, short, required }) => required && (flag === long || flag === short));
}

/** `words` is the line after `gz-ia`, up to and with the word being typed. */
export function readLine(program: CommandUnknownOpts, words: string[]): CommandLine {
  const typed = words.flatMap((word) => word.match(/^(--[\w-]+)=(.*)/s)?.slice(1) ?? word);
  const current = typed.pop() ?? "";
  const line: CommandLine = {
    command: program,
    operands: [],
    dir: ".",
    isAfterDashes: false,
    option: undefined,
    current,
  };
  for (const word of typed) {
    const subcommand = line.command.commands.find((child) => child.name() === word);
    if (line.option) {
      // The shell has not expanded the line yet.
      if (line.option.long === "--dir") line.dir = word.replace(/^~(?=\/|$)/, () => process.env.HOME ?? "~");
      line.option = undefined;
    } else if (line.isAfterDashes) line.operands.push(word);
    else if (word === "--") line.isAfterDashes = true;
    else if (word.startsWith("-")) line.option = optionWithValue(line.command, word);
    else if (subcommand) line.command = subcommand;
    else line.operands.push(word);
  }
  return line;
}

export function argumentAtCursor({ command, operands }: CommandLine): Argument | undefined {
  return command.registeredArguments.find(({ variadic }, index) => variadic || index === operands.length);
}
