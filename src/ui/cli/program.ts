import { Command, type CommandUnknownOpts } from "@commander-js/extra-typings";
import { HarnessError, hint } from "../../base/model/error.ts";
import { addCommands, type Commands, DIR_OPTION, type FrontEnds } from "./command.ts";
import { CLEAN_UP_COMMANDS } from "./commands/clean-up.ts";
import { GO_BACK_COMMANDS } from "./commands/history.ts";
import { LAND_COMMANDS } from "./commands/integrate.ts";
import { SET_UP_COMMANDS } from "./commands/project.ts";
import { REVIEW_COMMANDS } from "./commands/review.ts";
import { START_COMMANDS } from "./commands/start.ts";
import { STEER_COMMANDS } from "./commands/steer.ts";
import { WATCH_COMMANDS } from "./commands/watch.ts";
import { overview } from "./help.ts";

declare const GZ_IA_VERSION: string;

/** Every command, under the job that it is for. */
const JOBS: Record<string, Commands> = {
  Start: START_COMMANDS,
  Steer: STEER_COMMANDS,
  Watch: WATCH_COMMANDS,
  Review: REVIEW_COMMANDS,
  Land: LAND_COMMANDS,
  "Go back": GO_BACK_COMMANDS,
  "Clean up": CLEAN_UP_COMMANDS,
  "Set up": SET_UP_COMMANDS,
};

export const COMMANDS: Commands = Object.assign({}, ...Object.values(JOBS));

/** These cannot be typed after the word "session". */
const TOP_LEVEL = ["run", "chat", "web", "preview", "undo", "redo", "history", "uninstall"];
const isOfSession = (name: string): boolean => !TOP_LEVEL.includes(name) && !Object.hasOwn(SET_UP_COMMANDS, name);

function only(commands: Commands, isWanted: (name: string) => boolean): Commands {
  return Object.fromEntries(Object.entries(commands).filter(([name]) => isWanted(name)));
}

function addSessionParent(program: CommandUnknownOpts): CommandUnknownOpts {
  return program
    .command("session")
    .description("The long form: gz-ia session list is gz-ia list")
    .option(...DIR_OPTION)
    .addHelpText("after", "\nExample:\n  gz-ia session list");
}

function subcommandNamed(parent: CommandUnknownOpts, name: string): CommandUnknownOpts {
  const command = parent.commands.find((child) => child.name() === name);
  if (command) return command;
  throw new HarnessError("usage", `There is no command "${name}".`, [hint("See them", ["gz-ia", "help", "--all"])]);
}

function addHelp(program: CommandUnknownOpts): void {
  program
    .command("help")
    .description("Show how a command is used")
    .argument("[topic...]", "the command")
    .option("-a, --all", "list every command, with a line on each")
    .addHelpText("after", "\nExample:\n  gz-ia help get\n  gz-ia help --all")
    .action((words, { all }) => {
      const helper = program.createHelp();
      if (all) process.stdout.write(helper.formatHelp(program, helper));
      else words.reduce(subcommandNamed, program).outputHelp();
    });
}

function addEveryCommand(program: CommandUnknownOpts, frontEnds: FrontEnds): void {
  const addByJob = (parent: CommandUnknownOpts, isWanted: (name: string) => boolean): void => {
    for (const [job, commands] of Object.entries(JOBS))
      addCommands(parent.commandsGroup(`${job}:`), only(commands, isWanted), frontEnds);
    parent.commandsGroup("Other:");
  };
  addByJob(program, () => true);
  const session = addSessionParent(program);
  addByJob(session, isOfSession);
  session.helpCommand("help [topic]", "Show how a command is used");
  addHelp(program);
  program
    .command("complete", { hidden: true })
    .argument("[words...]")
    .action(async (words) => (await import("./completion/candidates.ts")).printCandidates(program, words));
}

/** Defining every command costs a tenth of a quick one's time, so where `args` name one, only that is defined. */
export function buildProgram([first = "", second = ""]: string[], frontEnds: FrontEnds): CommandUnknownOpts {
  const program = new Command("gz-ia")
    .description("Run many AI coding agents at once, each in its own git worktree. With no command: the dashboard.")
    .version(GZ_IA_VERSION)
    .option(...DIR_OPTION)
    .enablePositionalOptions()
    .exitOverride()
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: () => {} });
  program.helpInformation = () => overview(Object.keys(COMMANDS));
  const named = only(COMMANDS, (name) => (first === "session" ? name === second && isOfSession(name) : name === first));
  if (Object.keys(named).length > 0)
    addCommands(first === "session" ? addSessionParent(program) : program, named, frontEnds);
  else if (first !== "--help" && first !== "--version") addEveryCommand(program, frontEnds);
  return program;
}
