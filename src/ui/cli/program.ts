import { Command, type CommandUnknownOpts } from "@commander-js/extra-typings";
import { HarnessError, hint } from "../../base/model/error.ts";
import { addCommands, type Commands, DIR_OPTION, type FrontEnds } from "./command.ts";
import { ATTEMPT_COMMANDS } from "./commands/attempts.ts";
import { CLEAN_UP_COMMANDS } from "./commands/clean-up.ts";
import { COMMENT_COMMANDS } from "./commands/comments.ts";
import { HISTORY_COMMANDS } from "./commands/history.ts";
import { INTEGRATE_COMMANDS } from "./commands/integrate.ts";
import { PROJECT_COMMANDS } from "./commands/project.ts";
import { PUBLISH_COMMANDS } from "./commands/publish.ts";
import { REVIEW_COMMANDS } from "./commands/review.ts";
import { RUN_COMMANDS, START_COMMANDS } from "./commands/start.ts";
import { TRAIN_COMMANDS } from "./commands/train.ts";
import { WATCH_COMMANDS } from "./commands/watch.ts";
import { WEB_COMMANDS } from "./commands/web.ts";
import { JOBS, OVERVIEW } from "./help.ts";

declare const GZ_IA_VERSION: string;

/** These can also be typed after the word "session". */
const SESSION_COMMANDS: Commands = {
  ...START_COMMANDS,
  ...WATCH_COMMANDS,
  ...REVIEW_COMMANDS,
  ...ATTEMPT_COMMANDS,
  ...COMMENT_COMMANDS,
  ...TRAIN_COMMANDS,
  ...INTEGRATE_COMMANDS,
  ...PUBLISH_COMMANDS,
  ...CLEAN_UP_COMMANDS,
};

export const COMMANDS: Commands = {
  ...SESSION_COMMANDS,
  ...RUN_COMMANDS,
  ...WEB_COMMANDS,
  ...HISTORY_COMMANDS,
  ...PROJECT_COMMANDS,
};

function only(commands: Commands, names: string[]): Commands {
  return Object.fromEntries(names.flatMap((name) => Object.entries(commands).filter(([key]) => key === name)));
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
  const addByJob = (parent: CommandUnknownOpts, commands: Commands): void => {
    for (const [job, names] of Object.entries(JOBS))
      addCommands(parent.commandsGroup(`${job}:`), only(commands, names), frontEnds);
    parent.commandsGroup("Other:");
  };
  addByJob(program, COMMANDS);
  const session = addSessionParent(program);
  addByJob(session, SESSION_COMMANDS);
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
  program.helpInformation = () => OVERVIEW;
  if (Object.hasOwn(COMMANDS, first)) addCommands(program, only(COMMANDS, [first]), frontEnds);
  else if (first === "session" && Object.hasOwn(SESSION_COMMANDS, second))
    addCommands(addSessionParent(program), only(SESSION_COMMANDS, [second]), frontEnds);
  else if (first !== "--help" && first !== "--version") addEveryCommand(program, frontEnds);
  return program;
}
