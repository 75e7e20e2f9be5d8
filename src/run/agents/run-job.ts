import type { Job } from "../../base/model/job.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { RunResult } from "../../base/model/start.ts";
import type { Context } from "../../core/context/context.ts";
import { readRecord } from "../../core/store/records.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { type Supervision, supervise } from "../supervisor/supervise.ts";
import { superviseTurns, type Turn } from "./turns/turns.ts";

export interface JobSetting extends Pick<Supervision, "stdio" | "onStart"> {
  /** Nobody waits for it, so by default it waits at a usage limit. */
  background: boolean;
}

/** Runs a session's own job to its end in this process. The session is `running`, and has its worktree and its rules. */
export async function runJob(context: Context, job: Job, setting: JobSetting): Promise<RunResult> {
  const { id, timeoutMs } = job;
  const record = readRecord(context.layout, id);
  if (runnerOf(record).hasMirror) return (await import("./far-job.ts")).runFarJob(context, record, job, setting);
  if (job.kind === "command") {
    const program = { argv: job.command, folder: job.folder };
    return superviseTurns(context, id, { ...setting, timeoutMs, takesFeedback: false, programFor: () => program });
  }
  const { agentProgram } = await import("./program.ts");
  const stdio = setting.stdio ?? (job.agent.interactive ? "inherit" : "log");
  const programFor = (current: SessionRecord, turn: Turn | null = null) =>
    agentProgram(context, current, job.agent, stdio !== "log", turn);
  if (job.agent.interactive) return supervise(context, id, programFor, { ...setting, main: true, stdio, timeoutMs });
  return superviseTurns(context, id, { ...setting, stdio, timeoutMs, takesFeedback: true, programFor });
}
