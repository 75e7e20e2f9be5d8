import { CommanderError, type CommandUnknownOpts } from "@commander-js/extra-typings";
import { errnoOf, HarnessError, hint, toHarnessError } from "../../base/model/error.ts";
import type { FrontEnds } from "./command.ts";
import { buildProgram } from "./program.ts";
import { clearProgress, printJson, showError } from "./terminal.ts";

/** What other tools call these commands. */
const SYNONYMS = new Map(
  Object.entries({
    rm: "delete",
    remove: "delete",
    ls: "list",
    status: "list",
    merge: "get",
    apply: "get",
    stop: "kill",
    start: "run",
  }),
);

/** No command, with or without `--dir`. */
function asksForDashboard(args: string[]): boolean {
  const [flag = ""] = args;
  return args.length === (["-d", "--dir"].includes(flag) ? 2 : flag.startsWith("--dir=") ? 1 : 0);
}

function usageError(error: CommanderError, program: CommandUnknownOpts, args: string[]): HarnessError {
  let command = program;
  const path = ["gz-ia"];
  for (const word of args) {
    const next = command.commands.find((child) => child.name() === word);
    if (next) path.push(word);
    command = next ?? command;
  }
  const message = error.code === "commander.help" ? "A command is missing." : error.message.replace(/^error: /, "");
  const meant = error.code === "commander.unknownCommand" ? SYNONYMS.get(message.split("'")[1] ?? "") : undefined;
  if (meant) return new HarnessError("usage", message.split("\n")[0] ?? "", [hint("You may mean", ["gz-ia", meant])]);
  if (args[0] === "--json")
    return new HarnessError("usage", message, [hint("Put it after the command, as in", ["gz-ia", "list", "--json"])]);
  const isUnknownOption = error.code === "commander.unknownOption";
  const takesText = ["send", "ask", "comment", "comments"].includes(command.name());
  return new HarnessError("usage", message, [
    ...(isUnknownOption && path.includes("exec") ? ["If it is the command's own, put -- before the command."] : []),
    ...(isUnknownOption && takesText ? ["If it is part of the text, put -- before the text."] : []),
    `See how it is used: ${path.join(" ")} --help`,
  ]);
}

function reportLostOutput({ message }: Error): void {
  if (process.exitCode) return;
  showError(
    new HarnessError("failed", `The output could not be written: ${message}`, [
      "Make room for it, or send it elsewhere.",
    ]).toJSON(),
  );
  process.exitCode = 1;
}

export async function main(args: string[], frontEnds: FrontEnds): Promise<void> {
  // A reader that has gone is no error, and must not cut short a change that is under way.
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error) => errnoOf(error) === "EPIPE" || reportLostOutput(error));
  const program = buildProgram(args, frontEnds);
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  try {
    if (!asksForDashboard(args)) await program.parseAsync(args, { from: "user" });
    else if (process.stdout.isTTY && process.stdin.isTTY)
      await frontEnds.dashboard(args.at(-1)?.replace(/^--dir=/, ""));
    else program.outputHelp();
  } catch (thrown) {
    if (thrown instanceof CommanderError && thrown.exitCode === 0) return;
    const error = thrown instanceof CommanderError ? usageError(thrown, program, own) : toHarnessError(thrown);
    if (own.includes("--json")) printJson({ error });
    else showError(error.toJSON());
    process.exitCode = error.exitStatus;
  } finally {
    clearProgress();
  }
}
