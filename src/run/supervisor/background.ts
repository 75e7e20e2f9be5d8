import { createInterface } from "node:readline";
import { HarnessError, type SentError, unpackError } from "../../base/model/error.ts";
import type { Notice } from "../../base/model/event.ts";
import type { Job } from "../../base/model/job.ts";
import type { RunResult } from "../../base/model/start.ts";
import { entryPoint } from "../../base/system/entry-points.ts";
import type { ProcessIdentity } from "../../base/system/process-table.ts";
import { start } from "../../base/system/spawn.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { readRecord } from "../../core/store/records.ts";

/** Take a session over from its owner, and see its job through. A chat's job is not stored, and comes along. */
export type SuperviseJob = { kind: "supervise"; id: string; owner: string; chat?: Job };

/** Keep a session open for as long as a client uses it as a worktree of its own. */
export type ClientWorktreeJob = {
  kind: "client-worktree";
  id: string;
  program: string;
  clientProcess: ProcessIdentity;
};

/** What a process in the background is to do. A command is an `exec`, and `dispatch` takes all of an owner's sessions. */
export type WorkerJob =
  | SuperviseJob
  | ClientWorktreeJob
  | (Job & { kind: "command" })
  | { kind: "dispatch"; owner: string }
  | { kind: "train" };

/** What it tells its launcher, a line each, up to the moment that the process has started. */
export type JobReport = { notice: Notice } | { started: true } | { error: SentError };

/** Starts a supervisor that outlives this process and its terminal, and returns once its process is running. */
export async function startInBackground(context: Context, job: WorkerJob & { id: string }): Promise<RunResult> {
  await startWorker(context, job);
  return inBackground(context, job.id);
}

export function inBackground({ layout }: Context, id: string): RunResult {
  return { session: toSession(layout, readRecord(layout, id)), exitCode: null, finalMessage: null, files: [] };
}

export async function startWorker(context: Context, job: WorkerJob): Promise<void> {
  const { layout } = context;
  // The variable lets `uninstall` find it.
  const env = { ...context.env, GZ_IA_WORKER: layout.home };
  const worker = start(
    { argv: [...entryPoint("worker"), "supervise", layout.base], cwd: "/", env },
    ["pipe", "pipe", "ignore"],
    true,
  );
  worker.on("error", () => {}).unref();
  worker.stdin?.on("error", () => {}).end(JSON.stringify(job));
  try {
    await followJobReports(context, worker.stdout ? createInterface({ input: worker.stdout }) : []);
  } finally {
    worker.stdout?.destroy();
  }
}

export async function followJobReports(context: Context, lines: AsyncIterable<string> | string[]): Promise<void> {
  for await (const line of lines) {
    const report: JobReport = JSON.parse(line);
    if ("notice" in report) context.notify(report.notice);
    else if ("error" in report) throw unpackError(report.error);
    else return;
  }
  throw new HarnessError("failed", "The background supervisor ended before it had started anything.", [
    "Run the command again without --background to see why.",
  ]);
}
