import type { Job } from "../../base/model/job.ts";
import type { RunResult } from "../../base/model/start.ts";
import type { Context } from "../../core/context/context.ts";
import { readRecord } from "../../core/store/records.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { announce, runProgram, superviseWork } from "../supervisor/supervise.ts";
import { type JobSetting, type ProgramFor, superviseTurns } from "./turns/turns.ts";

/** Runs a session's own job to its end in this process. The session is `running`, and has its worktree and its rules. */
export async function runJob(context: Context, job: Job, given: JobSetting): Promise<RunResult> {
  const isChat = job.kind === "agent" && job.agent.interactive;
  const setting = { ...given, stdio: given.stdio ?? (isChat ? "inherit" : "log"), timeoutMs: job.timeoutMs };
  if (runnerOf(readRecord(context.layout, job.id)).hasMirror)
    return (await import("./far/follow.ts")).superviseFarJob(context, job, setting);
  if (job.kind === "command")
    return superviseTurns(context, job, setting, async () => ({ argv: job.command, folder: job.folder }));
  const { agentProgram } = await import("./program.ts");
  const programFor: ProgramFor = (current, turn) =>
    agentProgram(context, current, job.agent, setting.stdio !== "log", turn);
  if (!isChat) return superviseTurns(context, job, setting, programFor);
  return superviseWork(context, job.id, true, async (held) => {
    const program = await programFor(held.record, null);
    announce(context, held.record, program.handlers?.hook !== undefined);
    return runProgram(context, held, program, setting);
  });
}
