import { relative } from "node:path";
import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { flagsOf } from "../../base/model/rules.ts";
import type { LaunchOptions, RunOptions, RunResult } from "../../base/model/start.ts";
import { shellWord } from "../../base/model/text.ts";
import { requireMayChange } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { currentFolder } from "../../core/context/start-folder.ts";
import { withNewSession } from "../../session/manage/create/create.ts";
import { planCheck } from "../../session/manage/rules.ts";

function checkCommand(command: string[]): void {
  if (command[0]) return;
  throw new HarnessError("usage", "There is no command to run.", [
    hint("Put it after --, as in", ["gz-ia", "run", "--", "npm", "test"]),
  ]);
}

export function startFolder(context: Context, record: SessionRecord, { here }: LaunchOptions): string {
  if (!record.isWorktree) return here ? relative(record.path, context.dir) : "";
  const folder = currentFolder(context);
  if (here || folder === "") return folder;
  context.notify({
    level: "info",
    message: `The command starts at the session's root. To start in ${folder}, add --here.`,
  });
  return "";
}

function launch(
  context: Context,
  record: SessionRecord,
  command: string[],
  main: boolean,
  options: LaunchOptions,
): Promise<RunResult> {
  const { id } = record;
  const folder = startFolder(context, record, options);
  const { timeoutMs } = options;
  return context.services.launch(context, { kind: "command", id, command, folder, main, timeoutMs }, options);
}

/** Refuses the rules that only an agent can be held to, and gives the options with their check settled. */
export async function planCommand(context: Context, options: RunOptions): Promise<RunOptions> {
  checkCommand(options.command);
  const [flag] = flagsOf(options, ["model", "maxCost", "maxTokens"]);
  if (flag) {
    throw new HarnessError("usage", `${flag} is for an agent, and a command cannot be held to it.`, [
      "Limit a command with --timeout, --idle-timeout or --max-memory.",
    ]);
  }
  const description = options.description ?? options.command.map(shellWord).join(" ");
  return {
    ...options,
    description,
    ...(await planCheck(context, options, { hasWorktree: options.isolation !== "none" })),
  };
}

export async function runCommand(context: Context, given: RunOptions): Promise<RunResult> {
  const options = await planCommand(context, given);
  return withNewSession(context, options, (record) => launch(context, record, options.command, true, options));
}

export function execCommand(
  context: Context,
  handle: string,
  command: string[],
  options: LaunchOptions,
): Promise<RunResult> {
  checkCommand(command);
  const record = findSession(context, handle);
  requireMayChange(context, record);
  return launch(context, record, command, false, options);
}
