// `gz-ia train`, and the train that follows a list: builds it, and asks for one repair after another until none is left.

import { toHarnessError } from "../../base/model/error.ts";
import { taskOf } from "../../base/model/lifecycle.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { LOCAL_RUNNER } from "../../base/model/runner.ts";
import { handleOf } from "../../base/model/session.ts";
import type { AgentOptions } from "../../base/model/start.ts";
import type { Train, TrainOptions } from "../../base/model/train.ts";
import { tryLock, withLock } from "../../base/system/lock.ts";
import { whileAwake } from "../../base/system/platform.ts";
import { throwIfInterrupted } from "../../base/system/signals.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, warnInSession } from "../../core/context/context.ts";
import { appendEvent } from "../../core/store/events.ts";
import { readJob } from "../../core/store/jobs.ts";
import { readStopped } from "../../core/store/lists.ts";
import { asOwner } from "../../core/store/owners.ts";
import { readRules } from "../../core/store/rules.ts";
import { clearTrainDue, readTrainDue, repairLock } from "../../core/store/train.ts";
import { beginRepair, type RepairTask } from "../../land/train/agent-repairs.ts";
import { namesOf } from "../../land/train/assemble.ts";
import { buildTrain, withTrainLock } from "../../land/train/build.ts";
import { describeTrain } from "../../land/train/describe.ts";
import { rehearseLanding } from "../../land/train/land.ts";
import { preparing } from "../../land/train/prepared.ts";
import type { Rider } from "../../land/train/riders.ts";
import { enqueue } from "../queue/enqueue.ts";
import { planRun } from "../queue/new-run.ts";
import { seeThrough } from "../queue/run-task.ts";
import { announceQueueEmpty, isQueueEmpty } from "../supervisor/notify.ts";

/** Runs the session's agent on the repair, at its turn in the queue, until that has ended. True if `kill --all` ended it. */
async function runRepair(
  context: Context,
  parent: SessionRecord,
  { name, base, prompt, place }: RepairTask,
): Promise<boolean> {
  const { layout } = context;
  // A subagent draws on its parent's budget, so it needs none of its own.
  const { maxCost: _cost, maxTokens: _tokens, ...rules } = readRules(layout, parent.id);
  const options: AgentOptions = {
    ...rules,
    name,
    base,
    prompt,
    description: `Make ${handleOf(parent)} fit the train`,
    provider: parent.provider ?? undefined,
    agent: parent.agent ?? undefined,
    permission: parent.permission,
    sandbox: place.sandboxed,
    ...(place.sandboxed && { network: place.network }),
    on: parent.runner?.name ?? LOCAL_RUNNER,
    timeoutMs: readJob(layout, parent.id)?.timeoutMs,
    baseline: false,
    onLimit: rules.onLimit ?? "wait",
  };
  const request = { ...(await planRun(context, options)), parent, runner: parent.runner };
  const terms = { jobs: taskOf(parent.lifecycle)?.jobs ?? null, after: [], atOnce: false, isChat: false };
  return asOwner(layout, async (owner) => {
    const [{ id }] = (await enqueue(context, [{ options, request, terms }], owner)) as [SessionRecord];
    appendEvent(layout, parent.id, { type: "subagent", id, description: options.description ?? "" });
    const withoutOutput: Context = {
      ...context,
      notify: (notice) => notice.level === "warning" && context.notify(notice),
    };
    await seeThrough(withoutOutput, { id, owner }, {});
    return readStopped(layout).includes(id);
  });
}

/** The train's lock is free while an agent works, so that the developer can land the rest meanwhile. */
async function buildAndRepair(
  context: Context,
  options: TrainOptions,
  mayStartAgents = (): boolean => options.repair !== false && !options.dryRun,
): Promise<Train> {
  const unstartable = new Set<string>();
  let isCalledOff = false;
  const canRepair = ({ record }: Rider): boolean =>
    !isCalledOff && mayStartAgents() && record.provider !== null && !unstartable.has(record.id);
  let runs = 0;
  for (;;) {
    const step = await withTrainLock(context, () =>
      preparing(context, async (context, keep) => {
        const built = await buildTrain(context, { ...options, canRepair });
        if (built.wanted !== null) {
          runs += built.judge.runs;
          return { clash: built.wanted.clash, task: await beginRepair(context, built.wanted) };
        }
        if (!options.dryRun) await rehearseLanding(context, built).then(keep);
        return describeTrain(context, built, options.ids !== undefined);
      }),
    );
    if ("sessions" in step) return { ...step, runs: runs + step.runs };

    const { record } = step.clash.rider;
    const message = `${handleOf(record)} clashes with ${namesOf(step.clash.with) || "your branch"}. Its agent is asked to repair that.`;
    context.notify({ level: "info", message });
    isCalledOff = await runRepair(context, record, step.task).catch((error) => {
      unstartable.add(record.id);
      warnInSession(context, record.id, { message: `No repair could be started: ${toHarnessError(error).message}` });
      return false;
    });
    throwIfInterrupted("Interrupted. The next train goes on from here.");
  }
}

export function train(context: Context, options: TrainOptions): Promise<Train> {
  requireHuman(context, "train");
  const given = { ...options, ids: options.ids?.length ? options.ids : undefined };
  if (options.dryRun) return buildAndRepair(context, given);
  return withLock(
    repairLock(context.layout),
    () => buildAndRepair(context, given),
    () => context.notify({ level: "info", message: "Waiting for the train that is being built." }),
  );
}

/** What the worker does that is started when a list has ended. Another list may be handed in, and end, meanwhile. */
export async function buildDueTrain(context: Context, onStart: () => void): Promise<void> {
  const { layout } = context;
  const lock = tryLock(repairLock(layout));
  onStart();
  if (lock === null) return;
  try {
    for (let due = readTrainDue(layout); due !== null && isQueueEmpty(layout); due = readTrainDue(layout)) {
      const id = due;
      // `kill --all` calls the train off.
      const isStillDue = (): boolean => readTrainDue(layout) !== null;
      await whileAwake(context.env, () => buildAndRepair(context, {}, isStillDue)).catch((error) => {
        const { message, advice } = toHarnessError(error);
        warnInSession(context, id, { message: `The train could not be built: ${message}`, hints: advice });
      });
      clearTrainDue(layout, id);
      await announceQueueEmpty(context, id);
    }
  } finally {
    lock.release();
  }
}
