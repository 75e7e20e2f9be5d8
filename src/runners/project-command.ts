import { readSettings } from "../base/git/config.ts";
import type { Config } from "../base/model/config.ts";
import { HarnessError } from "../base/model/error.ts";
import type { SessionRecord } from "../base/model/record.ts";
import { randomId } from "../base/system/files.ts";
import { throwIfInterrupted } from "../base/system/signals.ts";
import { type Context, warnOf } from "../core/context/context.ts";
import { configChanges } from "../core/guard/git/baseline.ts";
import { type Program, runProcess } from "./launch.ts";
import { runnerOf } from "./runner-of.ts";

const OUTPUT_FOR_ADVICE = 64 * 1024;

export interface CommandFailure {
  message: string;
  status: number;
  timedOut: boolean;
  wasSignalled: boolean;
}

/** A command that readies a checkout has failed. For a check, that is a result. */
export class SetupError extends HarnessError {}

/** A plain `git config` in a worktree changes every checkout, the developer's own too. */
async function reportingConfigChanges<T>(context: Context, role: string, work: () => Promise<T>): Promise<T> {
  const { repository } = context;
  if (repository === null) return work();
  const before = await readSettings(repository);
  const result = await work();
  for (const { what, restore } of configChanges(before, await readSettings(repository))) {
    warnOf(context, {
      message: `During the ${role} command, ${what}, for your own checkout too.`,
      hints: [`Take it back: ${restore}`],
    });
  }
  return result;
}

/** Runs one of the developer's own shell commands in a session. Gives how it failed, or null. */
export async function runProjectCommand(
  context: Context,
  record: SessionRecord,
  role: "install" | "setup" | "teardown" | "check",
  command: string,
  timeoutMs?: number,
  halt?: AbortSignal,
  { argv = ["sh", "-c", command], folder }: Partial<Pick<Program, "argv" | "folder">> = {},
): Promise<CommandFailure | null> {
  throwIfInterrupted(`Interrupted before the ${role} command.`);
  context.notify({ level: "info", message: `Running ${role}: ${command}` });
  const options = { stdio: "notices", key: `${record.id}-${randomId()}`, timeoutMs, endsOnSignal: true } as const;
  let output = "";
  const notify: Context["notify"] = (notice) => {
    if (notice.level === "output") output = `${output}${notice.message}\n`.slice(-OUTPUT_FOR_ADVICE);
    context.notify(notice);
  };
  const end = await reportingConfigChanges(context, role, () =>
    runProcess(
      { ...context, notify },
      record,
      { argv, folder, isSetup: role === "setup" || role === "install", needsServices: role !== "install", halt },
      options,
    ),
  );
  throwIfInterrupted(`Interrupted during the ${role} command, so nothing further was done.`);
  const { status, timedOut } = end;
  if (status === 0 && !timedOut) return null;
  const fate = timedOut ? `was stopped after ${(timeoutMs ?? 0) / 1000} s` : `failed with exit status ${status}`;
  const advice = await runnerOf(record).adviseOn?.(record, output);
  return {
    message: `The ${role} command ${fate}: ${command}${advice ? `\n${advice}` : ""}`,
    status,
    timedOut,
    wasSignalled: runnerOf(record).wasSignalled(end),
  };
}

export async function runSetup(context: Context, record: SessionRecord, config: Config): Promise<void> {
  const failure =
    config.setup && (await runProjectCommand(context, record, "setup", config.setup, config.setupTimeoutMs));
  if (!failure) return;
  const fix = failure.timedOut
    ? 'Allow it longer in the config: setup_timeout = "30m"'
    : "Fix `setup` in .gz-ia/config.toml, or in your own config.";
  throw new SetupError(failure.timedOut ? "timeout" : "failed", failure.message, [`No session was made. ${fix}`]);
}
