import { createInterface } from "node:readline";
import { HarnessError, type SentError, unpackError } from "../../base/model/error.ts";
import type { Notice } from "../../base/model/event.ts";
import type { Job } from "../../base/model/job.ts";
import type { RunResult } from "../../base/model/start.ts";
import { entryPoint } from "../../base/system/entry-points.ts";
import { start } from "../../base/system/spawn.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { readRecord } from "../../core/store/records.ts";

/** What a background supervisor is to do. It is passed on as JSON, and only `bin/worker.ts` knows every kind. */
export interface BackgroundJob {
  kind: string;
  id: string;
}

/** Take a session over from its owner, and see its job through. A chat's job is not stored, and comes along. */
export interface SuperviseJob extends BackgroundJob {
  kind: "supervise";
  owner: string;
  chat?: Job;
}

/** Take over all the sessions of that owner. */
export interface DispatchJob {
  kind: "dispatch";
  owner: string;
}

/** Build the train that a list has asked for, unless another process is at it. */
export interface TrainJob {
  kind: "train";
}

/** What it tells its launcher, a line each, up to the moment that the process has started. */
export type JobReport = { notice: Notice } | { started: true } | { error: SentError };

/** Starts a supervisor that outlives this process and its terminal, and returns once its process is running. */
export async function startInBackground<Work extends BackgroundJob>(context: Context, job: Work): Promise<RunResult> {
  await startWorker(context, job);
  return inBackground(context, job.id);
}

export function inBackground({ layout }: Context, id: string): RunResult {
  return { session: toSession(layout, readRecord(layout, id)), exitCode: null, finalMessage: null, files: [] };
}

export async function startWorker<Work extends { kind: string }>(context: Context, job: Work): Promise<void> {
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
