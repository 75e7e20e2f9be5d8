import type { Job } from "../../base/model/job.ts";
import type { Origin } from "../../base/model/publish.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import type { LaunchOptions, QueueOptions, RunResult, RunRules } from "../../base/model/start.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { hasNeverStarted, requireNoJob } from "../../core/context/present-state.ts";
import { noteEnding } from "../../core/store/ending.ts";
import type { Layout } from "../../core/store/layout.ts";
import { flushOrder, readOrder, removeOrder, saveOrder } from "../../core/store/order.ts";
import { saveOrigin } from "../../core/store/publication.ts";
import { readRecord } from "../../core/store/records.ts";
import { saveRules } from "../../core/store/rules.ts";
import { asKeeper, readTicket, removeTicket, saveTicket, withQueueLock } from "../../core/store/tickets.ts";
import { runJob } from "../agents/run-job.ts";
import { inBackground, startInBackground, type TurnJob } from "../supervisor/background.ts";
import { announceEnd, markBusy, notifyDeveloper } from "../supervisor/notify.ts";
import { mayHaveToWait, newTicket, termsOf } from "./ticket.ts";
import { take, takeTurn, withdrawn } from "./turn.ts";

/** Call under the queue's lock. */
export function makeWay(layout: Layout, record: SessionRecord): void {
  requireNoJob(layout, record);
  removeTicket(layout, record.id);
  noteEnding(layout, record.id, { resumeAt: null });
}

/** A message to an agent that never had its task comes after that task. */
function withUnheardTask(layout: Layout, record: SessionRecord, job: Job): Job {
  const earlier = hasNeverStarted(layout, record) ? readOrder(layout, record.id)?.job : null;
  if (job.kind !== "agent" || earlier?.kind !== "agent") return job;
  return { ...job, agent: { ...job.agent, prompt: `${earlier.agent.prompt}\n\n${job.agent.prompt}` } };
}

/** A chat never waits its turn: someone is sitting in front of it. */
export async function runChat(context: Context, job: Job, setting: Parameters<typeof runJob>[2]): Promise<RunResult> {
  markBusy(context.layout);
  const result = await runJob(context, job, setting);
  await announceEnd(context, job.id);
  return result;
}

export async function launch(
  context: Context,
  job: Job,
  options: LaunchOptions & RunRules & QueueOptions & { origin?: Origin },
): Promise<RunResult> {
  const { layout } = context;
  const { background, stdio } = options;
  if (job.kind === "command" && !job.main)
    return background ? startInBackground(context, job) : runJob(context, job, { stdio, background: false });
  const record = readRecord(layout, job.id);
  saveOrigin(layout, job.id, options);
  if (job.kind === "agent" && job.agent.interactive) {
    await withQueueLock(layout, () => makeWay(layout, record));
    removeOrder(layout, job.id);
    saveRules(layout, job.id, options);
    if (background) return (await import("../supervisor/in-tmux.ts")).startInTmux(context, job);
    return runChat(context, job, { stdio, background: false });
  }
  const isSubagent = record.parentId !== null;
  const earlier = readOrder(layout, job.id);
  const given = await termsOf(context, { ...options, jobs: options.jobs ?? earlier?.jobs ?? undefined }, isSubagent);
  const terms = { ...given, after: given.after ?? (hasNeverStarted(layout, record) ? (earlier?.after ?? null) : null) };
  const waits = !isSubagent && mayHaveToWait(layout, terms, record.provider, options);
  return asKeeper(layout, async (keeper) => {
    await withQueueLock(layout, () => {
      makeWay(layout, record);
      saveRules(layout, job.id, options);
      saveOrder(layout, { job: withUnheardTask(layout, record, job), ...terms });
      if (waits) flushOrder(layout, job.id);
      saveTicket(layout, { ...newTicket(record, terms, keeper), phase: waits ? "waiting" : "called" });
      markBusy(layout);
    });
    return follow(context, job.id, keeper, options);
  });
}

/** Sees this keeper's one ticket through: to its end in the foreground, and otherwise into other hands. */
export async function follow(context: Context, id: string, keeper: string, options: LaunchOptions): Promise<RunResult> {
  const { layout } = context;
  if (options.background) {
    if (readTicket(layout, id)?.phase === "waiting") await (await import("./round.ts")).playRound(context, keeper);
    const phase = readTicket(layout, id)?.phase;
    if (phase === "called") return startInBackground<TurnJob>(context, { kind: "turn", id, from: keeper });
    if (phase === "waiting") await (await import("./keeper.ts")).handOver(context, keeper);
    return inBackground(context, id);
  }
  for (;;) {
    if (readTicket(layout, id)?.phase === "waiting") await waitForTurn(context, id, keeper);
    const ticket = await take(layout, id, keeper, keeper);
    if (ticket === null) throw withdrawn(id, readRecord(layout, id).finalMessage);
    const { result, isPaused } = await takeTurn(context, ticket, { stdio: options.stdio, background: false });
    if (!isPaused) return result;
    await notifyDeveloper(context, "paused", id);
  }
}

async function waitForTurn(context: Context, id: string, keeper: string): Promise<void> {
  const { layout } = context;
  let told: string | undefined;
  for await (const { kept, called } of (await import("./keeper.ts")).rounds(context, keeper)) {
    if (called.length > 0 || kept.length === 0) return;
    const session = toSession(layout, readRecord(layout, id));
    const message = `Session ${handleOf(session)} is ${session.state}, and waits for ${session.waitingFor}`;
    if (message !== told) context.notify({ level: "info", message });
    told = message;
  }
}
