import { join } from "node:path";
import { now } from "../../base/model/clock.ts";
import { HarnessError, toHarnessError } from "../../base/model/error.ts";
import { newTask } from "../../base/model/lifecycle.ts";
import { narrowerNetwork } from "../../base/model/network.ts";
import { isUnbuilt, type SessionRecord } from "../../base/model/record.ts";
import type { AgentOptions, RunOptions } from "../../base/model/start.ts";
import { removeTree } from "../../base/system/files.ts";
import { checkPrompt } from "../../core/config/prompt.ts";
import type { Context } from "../../core/context/context.ts";
import { excludeHarnessFolder } from "../../core/context/installation.ts";
import { withRepositoryLock } from "../../core/context/locks.ts";
import { beginDraft, closeDraft, readDraft } from "../../core/store/drafts.ts";
import { appendEvent } from "../../core/store/events.ts";
import { removeJob, saveJob } from "../../core/store/jobs.ts";
import { eventsFile, recordFile, stateFolder } from "../../core/store/layout.ts";
import { queueFolder, saveAfter } from "../../core/store/lifecycle.ts";
import { addHandedIn, type HandedIn } from "../../core/store/lists.ts";
import { findRecord, scanRecords } from "../../core/store/records.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { strictestPlace } from "../../session/check/place.ts";
import { createPlanned, requireFreeName, withNewSession } from "../../session/manage/create/create.ts";
import { planAlike, planSession, type SessionPlan, type SessionRequest } from "../../session/manage/create/plan.ts";
import { rollBackCreation } from "../../session/manage/create/roll-back.ts";
import { markBusy } from "../supervisor/notify.ts";
import { jobFor, planRun, type RunRequest, saveParticulars } from "./new-run.ts";
import type { Terms } from "./submit.ts";

export interface Entry {
  options: AgentOptions | RunOptions;
  terms: Terms;
  /** Given where the options have been planned already. */
  request?: RunRequest;
  /** The indexes of the other entries that it comes after, beside `terms.after`. */
  follows?: number[];
  /** The file and line that it was read from. */
  origin?: string;
  /** The file gives it a provider, model, agent or check of its own. */
  hasOwnOptions?: boolean;
  handedIn?: Omit<HandedIn, "session">;
  /** Sessions that are removed once it is queued, and whose name it may take. */
  replaces?: string[];
}

type Planned = Entry & SessionPlan & { request: RunRequest };

function withPlaceInFile(origin: string | undefined, error: unknown): HarnessError {
  const { code, message, advice } = toHarnessError(error);
  return new HarnessError(code, origin ? `${origin}: ${message}` : message, advice);
}

const isAfterAnother = ({ terms, follows = [] }: Entry): boolean => terms.after.length + follows.length > 0;

/** What a follower needs so as not to run a sandboxed session's code outside the sandbox. Null if it needs nothing. */
function sandboxOfPredecessors({ layout }: Context, entry: Planned, all: Planned[]): SessionRequest | null {
  const { record, request, terms, follows = [], config } = entry;
  if (request.sandbox !== undefined || !record.isWorktree || runnerOf(record).confines) return null;
  const place = strictestPlace([
    ...terms.after.flatMap((id) => findRecord(layout, id)?.record ?? []),
    ...follows.flatMap((index) => all[index]?.record ?? []),
  ]);
  if (!runnerOf(place).confines) return null;
  return { sandbox: true, network: request.network ?? narrowerNetwork(place.network, config.sandbox.network) };
}

/** Entries that differ only in name and task are planned once, since a plan takes several processes. */
async function planAll(context: Context, entries: Entry[]): Promise<Planned[]> {
  const plans = new Map<string, Pick<Planned, "request" | "record" | "config">>();
  const planOne = async (entry: Entry, sandbox: SessionRequest = {}): Promise<Planned> => {
    const { options } = entry;
    let { origin } = entry;
    try {
      const isReview = "review" in options && options.review !== undefined;
      if (isAfterAnother(entry) && (options.base !== undefined || options.withChanges || isReview)) {
        throw new HarnessError("usage", "A session that comes after another starts from that one's work.", [
          "Leave out --base, --with-changes and --review.",
        ]);
      }
      const prompt = "command" in options || isReview ? null : checkPrompt(options.prompt ?? "");
      // What stops the whole list, such as a missing client, is not the fault of its first line.
      if (!entry.hasOwnOptions) origin = undefined;
      const key = JSON.stringify({
        ...options,
        ...sandbox,
        name: null,
        description: null,
        ...(!isReview && { prompt: null }),
      });
      let plan = plans.get(key);
      if (!plan) {
        const request = { ...(entry.request ?? (await planRun(context, options))), ...sandbox };
        plan = { ...(await planSession(context, request)), request };
        plans.set(key, plan);
      }
      const request = { ...plan.request, name: options.name };
      if (prompt !== null) {
        request.prompt = prompt;
        request.description = options.description ?? prompt;
      }
      if (!plan.record.isWorktree && entries.length > 1)
        throw new HarnessError("usage", "Several sessions need a worktree each.", [
          "Work in a git repository, with isolation on.",
        ]);
      return { ...entry, ...plan, request, record: planAlike(plan.record, request) };
    } catch (error) {
      throw withPlaceInFile(origin, error);
    }
  };
  const planned: Planned[] = [];
  for (const entry of entries) planned.push(await planOne(entry));
  // A task may follow one that comes later in the list, so the search starts again after each move.
  for (let index = 0; index < planned.length; index++) {
    const sandbox = sandboxOfPredecessors(context, planned[index] as Planned, planned);
    if (sandbox === null) continue;
    planned[index] = await planOne(entries[index] as Entry, sandbox);
    index = -1;
  }
  return planned;
}

function requireFreeNames(context: Context, planned: Planned[]): void {
  const replaced = new Set(planned.flatMap(({ replaces = [] }) => replaces));
  const records = scanRecords(context.layout).records.filter(({ id }) => !replaced.has(id));
  for (const { record, origin } of planned) {
    try {
      requireFreeName(records, record);
    } catch (error) {
      throw withPlaceInFile(origin, error);
    }
  }
}

/** Puts new sessions in the queue, in this owner's care: all of them or, if one is refused or this process dies, none. */
export async function enqueue(context: Context, entries: Entry[], owner: string): Promise<SessionRecord[]> {
  const { layout } = context;
  const planned = await planAll(context, entries);
  // A follower, or a session with your uncommitted changes, starts from other files than its commit has.
  const listed = planned.filter(
    (entry) => entry.origin !== undefined && !isAfterAnother(entry) && !entry.request.withChanges,
  );
  // A name that is taken is refused before the wait.
  requireFreeNames(context, planned);
  if (listed.length > 0) await (await import("../../session/check/baseline.ts")).checkBaseline(context, listed);
  beginDraft(
    layout,
    owner,
    planned.map(({ record }) => record.id),
  );
  try {
    addHandedIn(
      layout,
      planned.flatMap(({ handedIn, record }) => (handedIn ? { ...handedIn, session: record.id } : [])),
    );
    await putOnRecord(context, planned, owner);
  } catch (error) {
    await discardDraft(context, owner);
    throw error;
  }
  closeDraft(layout, owner);
  return planned.map(({ record }) => record);
}

async function putOnRecord(context: Context, planned: Planned[], owner: string): Promise<void> {
  const { layout, repository } = context;
  // Your uncommitted changes may be others by its turn, and a session in place has no checkout to put off.
  const isMadeNow = ({ request, record }: Planned): boolean => request.withChanges === true || !record.isWorktree;
  for (const entry of planned.filter(isMadeNow)) {
    entry.record = await (entry.record.isWorktree
      ? createPlanned(context, entry, entry.request)
      : withNewSession(context, entry.request, async (record) => record));
  }
  // Lists go by the time, so each has its own.
  const first = now() - planned.length + 1;
  await withRepositoryLock(context, () => {
    requireFreeNames(context, planned);
    if (repository) excludeHarnessFolder(context, repository);
    markBusy(layout);
    for (const [index, entry] of planned.entries()) {
      const { record, request, terms, follows = [] } = entry;
      const after = [...terms.after, ...follows.flatMap((other) => planned[other]?.record.id ?? [])];
      const task = newTask(first + index, { ...terms, after, atOnce: false });
      saveJob(layout, jobFor(context, record, request), true);
      saveParticulars(context, record, request);
      // Last, so that a session is never without its job.
      saveAfter(
        layout,
        { ...record, follows: after, createdAt: new Date(task.since).toISOString() },
        { type: "submitted", task, owner },
      );
      if (!isMadeNow(entry)) appendEvent(layout, record.id, { type: "created", baseCommit: record.baseCommit });
    }
  });
}

/** Removes the sessions of a list that was not handed in whole. None of them has run. Safe to repeat. */
export async function discardDraft(context: Context, owner: string): Promise<void> {
  const { layout } = context;
  for (const id of readDraft(layout, owner)) {
    const record = findRecord(layout, id)?.record;
    removeJob(layout, id);
    if (record?.isWorktree && !isUnbuilt(record)) await rollBackCreation(context, record);
    for (const path of [stateFolder(layout, id), eventsFile(layout, id), recordFile(layout, id)]) removeTree(path);
    removeTree(join(queueFolder(layout), id));
  }
  closeDraft(layout, owner);
}
