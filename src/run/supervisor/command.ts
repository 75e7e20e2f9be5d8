import { relative } from "node:path";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { Job } from "../../base/model/job.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { flagsOf } from "../../base/model/rules.ts";
import type { LaunchOptions, RunOptions, RunResult, RunRules } from "../../base/model/start.ts";
import { shellWord } from "../../base/model/text.ts";
import { requireMayChange } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { currentFolder } from "../../core/context/start-folder.ts";
import { planCheck } from "../../session/manage/rules.ts";
import { startInBackground } from "./background.ts";
import { announce, runProgram, type Supervision, superviseWork } from "./supervise.ts";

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

/** Refuses the rules that only an agent can be held to. */
export function requireRulesForCommand(options: RunRules): void {
  const [flag] = flagsOf(options, ["model", "maxCost", "maxTokens"]);
  if (flag) {
    throw new HarnessError("usage", `${flag} is for an agent, and a command cannot be held to it.`, [
      "Limit a command with --timeout, --idle-timeout or --max-memory.",
    ]);
  }
}

/** Gives the options with their check settled. */
export async function planCommand(context: Context, options: RunOptions): Promise<RunOptions> {
  checkCommand(options.command);
  requireRulesForCommand(options);
  const description = options.description ?? options.command.map(shellWord).join(" ");
  return {
    ...options,
    description,
    ...(await planCheck(context, options, { hasWorktree: options.isolation !== "none" })),
  };
}

/** An `exec` runs beside the session's own job, so it has no place in the queue. */
export function execCommand(
  context: Context,
  handle: string,
  command: string[],
  options: LaunchOptions,
): Promise<RunResult> {
  checkCommand(command);
  const record = findSession(context, handle);
  requireMayChange(context, record);
  const { background, stdio, timeoutMs } = options;
  const folder = startFolder(context, record, options);
  const job: Job = { kind: "command", id: record.id, command, folder, main: false, timeoutMs };
  return background ? startInBackground(context, job) : runExec(context, job, { stdio });
}

export function runExec(context: Context, job: Job & { kind: "command" }, setting: Supervision): Promise<RunResult> {
  const { id, command: argv, folder, timeoutMs } = job;
  return superviseWork(context, id, false, (held) => {
    announce(context, held.record, false);
    return runProgram(context, held, { argv, folder }, { ...setting, timeoutMs });
  });
}
