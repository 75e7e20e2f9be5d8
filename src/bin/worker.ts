// gz-ia's processes that no person starts: `worker <supervise|tidy|warm|sweep|runners> <base checkout>`, `worker chat <folder>`,
// `worker service <base checkout> <session> <name>`, `worker stop <run>` and `worker gz-ia-<client>-hook`.

import { appendFileSync, readFileSync, writeSync } from "node:fs";
import { setPriority } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { openContext } from "../api/open.ts";
import { DAY_MS } from "../base/model/duration.ts";
import { packError, toHarnessError } from "../base/model/error.ts";
import type { Env } from "../base/model/session.ts";
import { exists, removeTree, unlessMissing } from "../base/system/files.ts";
import { withLock } from "../base/system/lock.ts";
import { processInfo } from "../base/system/process-table.ts";
import { stopFamily } from "../base/system/stop.ts";
import { type Chore, serveRequests } from "../core/context/chores.ts";
import type { Context } from "../core/context/context.ts";
import { lockFile } from "../core/store/layout.ts";
import type { JobReport, WorkerJob } from "../run/supervisor/background.ts";

const LOWEST_PRIORITY = 19;
const [task = "", folder = "", id = "", name = ""] = process.argv.slice(2);

async function runJob(context: Context, job: WorkerJob, onStart: () => void): Promise<unknown> {
  switch (job.kind) {
    case "supervise":
      return (await import("../run/queue/run-task.ts")).takeOver(context, job, onStart);
    case "dispatch":
      return (await import("../run/queue/dispatch.ts")).dispatch(context, job, onStart);
    case "train":
      return (await import("../run/train/train.ts")).buildDueTrain(context, onStart);
    case "command":
      return (await import("../run/supervisor/command.ts")).runExec(context, job, { onStart });
    case "client-worktree":
      return (await import("../run/agents/client-worktrees.ts")).keepOpen(context, job, onStart);
  }
}

async function superviseJob(base: string, job: WorkerJob, env: Env, report: (line: JobReport) => void): Promise<void> {
  try {
    const context = await openContext(base, env, (notice) => report({ notice }));
    await runJob(context, job, () => report({ started: true }));
    // A job on a runner may have ended before its start was seen.
    report({ started: true });
  } catch (error) {
    report({ error: packError(error) });
  }
}

async function superviseDetached(): Promise<void> {
  // The launcher stops listening once it has heard that the process started.
  process.stdout.on("error", () => {});
  const job = (await json(process.stdin)) as WorkerJob;
  await superviseJob(folder, job, process.env, (line) => process.stdout.write(`${JSON.stringify(line)}\n`));
}

/** In a tmux window the standard streams are the agent's, so the job and the reports are files beside the socket. */
async function superviseChat(): Promise<void> {
  const { base, job } = JSON.parse(readFileSync(join(folder, "job"), "utf8"));
  // An agent that runs tmux must not land on this server.
  await superviseJob(base, job, { ...process.env, TMUX: undefined, TMUX_PANE: undefined }, (line) =>
    unlessMissing(() => appendFileSync(join(folder, "reports"), `${JSON.stringify(line)}\n`)),
  );
  // The job is still there while the launcher reads the reports, and then the folder is the launcher's to remove.
  if (!exists(join(folder, "job"))) removeTree(folder);
}

/** What `gz-ia integrate` has a client run. There is no supervisor to forward to. */
async function answerClientHook(name: string): Promise<void> {
  const input = JSON.parse(readFileSync(0, "utf8"));
  const adapter = (await import("../core/providers/providers.ts")).builtIn(name);
  if (!adapter?.integration) throw new Error(`${name} has no hooks of ours`);
  try {
    const context = await openContext(adapter.integration.projectOf(input, process.env), process.env, () => {});
    const { pid, started } = processInfo(process.ppid) ?? { pid: 0, started: "ended" };
    const { answerForWorktrees } = await import("../run/agents/client-worktrees.ts");
    const answer = await answerForWorktrees(context, { adapter, parent: null, clientProcess: { pid, started } }, input);
    if (answer) writeSync(1, typeof answer === "string" ? `${answer}\n` : JSON.stringify(answer));
  } catch (error) {
    const { message, hints } = toHarnessError(error);
    writeSync(2, `gz-ia: ${[message, ...hints].join("\n")}\n`);
    process.exitCode = adapter.integration.failureStatus(input);
  }
}

async function openForChores(base: string): Promise<Context> {
  const opened = await openContext(base, process.env, () => {});
  // Its git commands carry the mark too, so that `uninstall` stops them with it.
  const { GZ_IA_WORKER } = process.env;
  const { repository } = opened;
  return { ...opened, repository: repository && { ...repository, env: { ...repository.env, GZ_IA_WORKER } } };
}

async function doChore(context: Context, chore: Chore): Promise<void> {
  if (chore === "runners") {
    const { retryOnRunners } = await import("../upkeep/far-sides.ts");
    return withLock(lockFile(context.layout, "runners"), () => retryOnRunners(context));
  }
  if (chore === "sweep") await (await import("../upkeep/sweep.ts")).sweep(context, { olderThanMs: DAY_MS });
  const { tidy, tidyTrash } = await import("../session/manage/remove/tidy.ts");
  if (chore !== "warm") return tidy(context);
  // The trash comes first, since recycling a removed worktree is cheaper than a checkout.
  await tidyTrash(context);
  await (await import("../session/provision/pool/pool.ts")).refill(context);
}

/** A chore has nobody to tell of a failure. What it could not do stays for the next one, and `doctor` reports it. */
async function doChores(first: Chore): Promise<void> {
  setPriority(LOWEST_PRIORITY);
  const context = await openForChores(folder);
  await doChore(context, first).catch(() => {});
  await serveRequests(context.layout, (chore, base) =>
    openForChores(base)
      .then((opened) => doChore(opened, chore))
      .catch(() => {}),
  );
}

async function superviseService(): Promise<void> {
  const context = await openContext(folder, process.env, () => {});
  await (await import("../runners/services/supervise.ts")).superviseService(context, id, name);
}

const TASKS: Record<string, () => Promise<void>> = {
  supervise: superviseDetached,
  chat: superviseChat,
  service: superviseService,
  stop: async () => void (await stopFamily({ variable: "GZ_IA_RUN", value: folder, roots: [] })),
};
const client = /^gz-ia-(\w+)-hook$/.exec(task)?.[1];

(client ? answerClientHook(client) : (TASKS[task]?.() ?? doChores(task as Chore))).catch(() => {
  process.exitCode = 1;
});
