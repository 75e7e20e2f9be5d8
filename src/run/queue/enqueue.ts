import { now } from "../../base/model/clock.ts";
import { HarnessError, toHarnessError } from "../../base/model/error.ts";
import type { Job } from "../../base/model/job.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { AgentOptions, RunOptions, RunRules } from "../../base/model/start.ts";
import { checkPrompt } from "../../core/config/prompt.ts";
import type { Context } from "../../core/context/context.ts";
import { excludeHarnessFolder } from "../../core/context/installation.ts";
import { withRepositoryLock } from "../../core/context/locks.ts";
import { currentFolder } from "../../core/context/start-folder.ts";
import { appendEvent } from "../../core/store/events.ts";
import { flushOrder, saveOrder } from "../../core/store/order.ts";
import { saveOrigin } from "../../core/store/publication.ts";
import { scanRecords, writeRecord } from "../../core/store/records.ts";
import { saveRules } from "../../core/store/rules.ts";
import { saveWholeTask } from "../../core/store/task.ts";
import { saveTicket, withQueueLock } from "../../core/store/tickets.ts";
import { requireFreeName, withNewSession } from "../../session/manage/create/create.ts";
import { planAlike, planSession, type SessionRequest } from "../../session/manage/create/plan.ts";
import { saveAgentFolder } from "../agents/agent-folder.ts";
import { planAgent } from "../agents/start.ts";
import { planCommand, startFolder } from "../supervisor/command.ts";
import { markBusy } from "../supervisor/notify.ts";
import { newTicket, type Terms } from "./ticket.ts";

export interface Entry {
  options: AgentOptions | RunOptions;
  terms: Terms;
  /** The index of another entry that it comes after, in place of `terms.after`. */
  follows?: number;
  /** The file and line that it was read from. */
  origin?: string;
}

interface Planned extends Entry {
  request: SessionRequest & RunRules & { prompt?: string };
  record: SessionRecord;
}

function withPlaceInFile(origin: string | undefined, error: unknown): HarnessError {
  const { code, message, advice } = toHarnessError(error);
  return new HarnessError(code, origin ? `${origin}: ${message}` : message, advice);
}

/** Entries that differ only in name and task are planned once, since a plan takes several processes. */
async function planAll(context: Context, entries: Entry[]): Promise<Planned[]> {
  const plans = new Map<string, Pick<Planned, "request" | "record">>();
  const planned: Planned[] = [];
  for (const entry of entries) {
    const { options } = entry;
    try {
      const isReview = "review" in options && options.review !== undefined;
      const isFollower = entry.terms.after !== null || entry.follows !== undefined;
      if (isFollower && (options.base !== undefined || options.withChanges || isReview)) {
        throw new HarnessError("usage", "A session that comes after another starts from that one's work.", [
          "Leave out --base, --with-changes and --review.",
        ]);
      }
      const key = JSON.stringify({ ...options, name: null, ...(!isReview && { prompt: null }) });
      let plan = plans.get(key);
      if (!plan) {
        const request =
          "command" in options ? await planCommand(context, options) : (await planAgent(context, options)).request;
        plan = { request, record: (await planSession(context, request)).record };
        plans.set(key, plan);
      }
      const request = { ...plan.request, name: options.name };
      if (!("command" in options) && !isReview) {
        request.prompt = checkPrompt(options.prompt ?? "");
        request.description = options.description ?? request.prompt;
      }
      if (!plan.record.isWorktree && entries.length > 1)
        throw new HarnessError("usage", "Several sessions need a worktree each.", [
          "Work in a git repository, with isolation on.",
        ]);
      planned.push({ ...entry, request, record: planAlike(plan.record, request) });
    } catch (error) {
      throw withPlaceInFile(entry.origin, error);
    }
  }
  return planned;
}

function requireFreeNames(context: Context, planned: Planned[]): void {
  const { records } = scanRecords(context.layout);
  for (const { record, origin } of planned) {
    try {
      requireFreeName(records, record);
    } catch (error) {
      throw withPlaceInFile(origin, error);
    }
  }
}

function jobOf(context: Context, { options, request, record }: Planned): Job {
  const { id } = record;
  const { timeoutMs } = options;
  if ("command" in options) {
    const folder = startFolder(context, record, options);
    return { kind: "command", id, command: options.command, folder, main: true, timeoutMs };
  }
  return { kind: "agent", id, agent: { prompt: request.prompt ?? null, interactive: false }, timeoutMs };
}

/** Puts new sessions in the queue, in this keeper's care. If any one of them is refused, none is made. */
export async function enqueue(context: Context, entries: Entry[], keeper: string): Promise<SessionRecord[]> {
  const { layout, repository } = context;
  const planned = await planAll(context, entries);
  // A follower, or a session with your uncommitted changes, starts from other files than its commit has.
  const listed = planned.filter(
    ({ origin, follows, terms, request }) =>
      origin !== undefined && follows === undefined && terms.after === null && !request.withChanges,
  );
  if (listed.length > 0) {
    // A name that is taken is refused before the wait.
    requireFreeNames(context, planned);
    await (await import("../../session/check/baseline.ts")).checkBaseline(context, listed);
  }
  // Your uncommitted changes may be others by its turn, and a session in place has no checkout to put off.
  const isMadeNow = ({ request, record }: Planned): boolean => request.withChanges === true || !record.isWorktree;
  if (planned.some(isMadeNow)) requireFreeNames(context, planned);
  for (const entry of planned.filter(isMadeNow))
    entry.record = await withNewSession(context, entry.request, async (record) => record);
  const folder = planned[0]?.record.isWorktree ? currentFolder(context) : "";
  const since = now() - planned.length;

  await withRepositoryLock(context, async () => {
    requireFreeNames(context, planned);
    if (repository) excludeHarnessFolder(context, repository);
    await withQueueLock(layout, () => {
      markBusy(layout);
      for (const [index, entry] of planned.entries()) {
        const { record, options, follows } = entry;
        const { id, baseCommit } = record;
        const terms = { ...entry.terms, after: planned[follows ?? -1]?.record.id ?? entry.terms.after };
        saveOrder(layout, { job: jobOf(context, entry), ...terms });
        flushOrder(layout, id);
        saveRules(layout, id, entry.request);
        if ("prompt" in options) saveWholeTask(layout, record, options.prompt ?? null);
        saveOrigin(layout, id, entry.request);
        if (record.provider !== null) saveAgentFolder(layout, id, { folder, here: options.here ?? false });
        saveTicket(layout, { ...newTicket(record, terms, keeper), since: since + index + 1 });
        if (isMadeNow(entry)) continue;
        // Last, so that a session is never without its task. Lists go by the time, so each has its own.
        writeRecord(layout, { ...record, createdAt: new Date(since + index + 1).toISOString() });
        appendEvent(layout, id, { type: "created", baseCommit });
      }
    });
  });
  return planned.map(({ record }) => record);
}
