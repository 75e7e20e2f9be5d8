import type { CommandUnknownOpts } from "@commander-js/extra-typings";
import { headline, printableLine } from "../../../base/model/text.ts";
import { argumentAtCursor, type CommandLine, readLine } from "./line.ts";
import { type Completion, changedFiles, SOURCES } from "./values.ts";

/** The last line of an answer tells the shell's script whether to complete file names. */
const LAST_LINE = { files: ":0", noFiles: ":4" };

function commandsOf(parent: CommandUnknownOpts): Completion[] {
  const visible = parent.createHelp().visibleCommands(parent);
  return visible.map((command) => [command.name(), command.description()]);
}

function flagsOf({ command, current }: CommandLine): Completion[] {
  return command
    .createHelp()
    .visibleOptions(command)
    .flatMap(({ long, short, description }): Completion[] => {
      const flag = current.startsWith("--") ? long : short;
      return flag ? [[flag, description]] : [];
    });
}

async function candidatesFor(line: CommandLine): Promise<Completion[] | null> {
  const { command, operands, option, isAfterDashes, current } = line;
  if (!option && !isAfterDashes && current.startsWith("-")) return flagsOf(line);
  if (!option && command.commands.length > 0) return operands.length === 0 ? commandsOf(command) : [];
  if (command.name() === "help" && command.parent) return commandsOf(command.parent);
  if (command.name() === "get" && isAfterDashes && operands.length > 0) return changedFiles(line);
  const slot = option ?? argumentAtCursor(line);
  if (!slot) return [];
  if (slot.argChoices) return slot.argChoices.map((choice) => [choice]);
  const placeholder = option ? option.flags.match(/<(.*)>/)?.[1] : slot.name();
  const source = SOURCES[option?.long ?? ""] ?? SOURCES[placeholder ?? ""];
  return source ? source(line) : [];
}

/** An agent chooses some of these, and none may pass for a flag, for the last line or for an escape code. */
function isOffered(value: string, { current }: CommandLine): boolean {
  const isMisleading = /^[-:]/.test(value) && !current.startsWith("-");
  return value.startsWith(current) && !isMisleading && printableLine(value) === value;
}

/** Answers a shell's script: a line for each way to end the last of `words`, with a tab before its description. */
export async function printCandidates(program: CommandUnknownOpts, words: string[]): Promise<void> {
  const line = readLine(program, words);
  const candidates = await candidatesFor(line);
  const lines = (candidates ?? [])
    .filter(([value]) => isOffered(value, line))
    .map(([value, description = ""]) => `${value}\t${printableLine(headline(description))}\n`);
  process.stdout.write(`${lines.join("")}${candidates ? LAST_LINE.noFiles : LAST_LINE.files}\n`);
}
