import type { Command, CommandUnknownOpts } from "@commander-js/extra-typings";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { Notice } from "../../base/model/event.ts";
import type { Harness } from "../../base/model/harness.ts";
import { showNotice } from "./terminal.ts";

export const DIR_OPTION = ["-d, --dir <path>", "the project's folder (default: the current one)"] as const;
export const ID_HELP = "a session's id, a prefix of it, or its name";

/** The other front ends that a command can start. `bin/cli.ts` supplies them, since no front end imports another. */
export type FrontEnds = Record<"dashboard" | "mcp", (dir?: string) => Promise<void>>;

type CommonFlags = { dir?: string; json?: true };

/** These give no one result to print. */
const WITHOUT_JSON = ["attach", "completion", "logs", "mcp"];

/** Each entry defines the command of its name, starting from `add`. */
export type Commands = Record<
  string,
  (add: (description: string, ...examples: string[]) => Command<[], CommonFlags>, frontEnds: FrontEnds) => void
>;

/** Every command takes `--dir` and nearly every one `--json`, and its help ends with an example. */
export function addCommands(parent: CommandUnknownOpts, commands: Commands, frontEnds: FrontEnds): void {
  for (const [name, define] of Object.entries(commands)) {
    define(
      (description, ...examples) =>
        (parent.command(name) as unknown as Command)
          .description(description)
          .option(...DIR_OPTION)
          .addHelpText("after", `\nExample:\n${examples.map((example) => `  gz-ia ${example}`).join("\n")}`),
      frontEnds,
    );
    if (!WITHOUT_JSON.includes(name)) parent.commands.at(-1)?.option("--json", "print one JSON document");
  }
}

/** For a command that takes either sessions or a flag, and was given both or neither. */
export const misnamed = (message: string): HarnessError =>
  new HarnessError("usage", message, [hint("See the sessions", ["gz-ia", "list"])]);

/** `--dir` may also come before the command's name. */
export function dirOf(command: CommandUnknownOpts): string {
  return String(command.opts().dir ?? command.optsWithGlobals().dir ?? ".");
}

export async function harnessOf(
  command: CommandUnknownOpts,
  onNotice: (notice: Notice) => void = showNotice,
): Promise<Harness> {
  const { openHarness } = await import("../../api/open-harness.ts");
  return openHarness({ dir: dirOf(command), onNotice });
}
