// Brings what formats 1 and 2 stored forward. No other file knows of them.
// Each file is replaced in one step, and what it was made from is removed afterwards, so a killed migration is run again.

import { join } from "node:path";
import * as v from "valibot";
import { HarnessError } from "../../base/model/error.ts";
import { jobSchema } from "../../base/model/job.ts";
import { ending, type Lifecycle, NEW, newTask } from "../../base/model/lifecycle.ts";
import {
  FORMAT_VERSION,
  type Integration,
  isUnbuilt,
  recordSchema,
  type SessionRecord,
} from "../../base/model/record.ts";
import { handleOf, STOP_REASONS } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import {
  flush,
  listFolder,
  readText,
  removeTree,
  statOf,
  writeAtomically,
  writeJsonDurably,
} from "../../base/system/files.ts";
import { isLocked, withLock } from "../../base/system/lock.ts";
import { isAlive } from "../../base/system/process-table.ts";
import { readEvents, readEventsFrom } from "./events.ts";
import { readHold } from "./holds.ts";
import type { MoveStep } from "./journal.ts";
import { claimFile, type Layout, lockFile, recordBackup, recordFile, stateFolder, trashFolder } from "./layout.ts";
import { queueFolder } from "./lifecycle.ts";
import { listedLink } from "./links.ts";
import { markFormat, recordIds } from "./records.ts";
import { liveRuns } from "./runs.ts";
import { readStateFile } from "./state-file.ts";
import { type BaseEffect, keyOf, type SessionEffect, sessionId } from "./step.ts";
import { trashIds } from "./trash.ts";

const oldRecordSchema = v.looseObject({
  ...v.omit(recordSchema, ["lifecycle", "worktreeRemoved", "costUsd"]).entries,
  formatVersion: v.picklist([1, 2]),
  state: v.picklist(["ready", "working", "waiting", "done", "failed", "stopped", "no-changes", "integrated"]),
  exitCode: v.nullable(v.number()),
});
type OldRecord = v.InferOutput<typeof oldRecordSchema>;

// Format 2 spread a session's state over these four files and its record.
const orderSchema = v.object({ job: jobSchema, jobs: v.nullable(v.number()), after: v.nullable(v.string()) });
const ticketSchema = v.object({ phase: v.string(), keeper: v.string(), since: v.number() });
const progressSchema = v.object({ attempt: v.number(), pauses: v.number() });
const endingSchema = v.object({
  stopReason: v.nullable(v.picklist(STOP_REASONS)),
  resumeAt: v.nullable(v.string()),
  costUsd: v.number(),
});

const readOld = (file: string): OldRecord | null => readStateFile(file, oldRecordSchema);
const ticketFile = (layout: Layout, id: string): string => join(queueFolder(layout), `${id}.json`);
const manifestFile = (layout: Layout, id: string): string => join(trashFolder(layout, id), "manifest.json");

/** `folder` is the session's state folder, in the trash or not. */
function lifecycleOf(layout: Layout, old: OldRecord, folder: string): Lifecycle {
  const { id, state, exitCode } = old;
  const order = readStateFile(join(folder, "order.json"), orderSchema);
  const ticket = readStateFile(ticketFile(layout, id), ticketSchema);
  const { stopReason = null, resumeAt = null } = readStateFile(join(folder, "ending.json"), endingSchema) ?? {};
  const wasRunning = state === "working" || state === "waiting";
  const isQueued = ticket ? ticket.phase !== "started" : isUnbuilt(old) && state === "ready" && order !== null;
  const hasRun =
    old.conversationId !== null ||
    readEventsFrom(join(folder, "events.jsonl")).events.some(({ type }) => type === "started");
  const hasBegun = resumeAt !== null || wasRunning || exitCode === 0 || (hasRun && !isQueued);
  const { attempt = 1, pauses = 0 } = readStateFile(join(folder, "progress.json"), progressSchema) ?? {};
  const task = newTask(ticket?.since ?? Date.parse(old.createdAt), {
    jobs: order?.jobs ?? null,
    after: order?.after ? [order.after] : [],
    isChat: order === null,
    progress: { step: hasBegun ? "turn" : "unstarted", attempt, pauses },
  });
  const link = listedLink(layout, id);
  // No process has this name, so the next command gives the job on the runner a new supervisor.
  if (link?.run && !link.leaving) return { kind: "running", task, owner: "0", activity: "working", isStopping: false };
  if (resumeAt !== null) return { kind: "paused", task, owner: null, until: Date.parse(resumeAt), reason: "limit" };
  if (isQueued) return { kind: "queued", task, owner: null };
  if (state === "ready") return NEW;

  const hold = readHold(layout, old.provider);
  const wasLoggedOut = Boolean(exitCode) && hold?.kind === "login" && hold.sessions.includes(id);
  const whyUnstarted = state === "failed" ? "start" : stopReason === "killed" || !order?.after ? null : "after";
  const cause = wasLoggedOut ? "login" : isUnbuilt(old) ? whyUnstarted : null;
  const isStopped = wasRunning || state === "stopped" || (state === "no-changes" && stopReason !== null);
  const hasFailed = state === "failed" || (state === "no-changes" && Boolean(exitCode));
  const how = ending(isStopped ? "stopped" : hasFailed ? "failed" : "done", {
    exitCode,
    stopReason: wasRunning ? "interrupted" : stopReason,
    cause,
    failure: isUnbuilt(old) ? old.finalMessage : null,
    changedNothing: state === "no-changes",
  });
  return { kind: "ended", task: order || wasRunning ? task : null, ...how, isLanded: state === "integrated" };
}

/** Also gives the state folder the job. */
function newRecord(layout: Layout, old: OldRecord, folder: string): SessionRecord {
  const { job, after } = readStateFile(join(folder, "order.json"), orderSchema) ?? {};
  if (job) writeJsonDurably(join(folder, "job.json"), job);
  return v.parse(recordSchema, {
    ...old,
    formatVersion: FORMAT_VERSION,
    lifecycle: lifecycleOf(layout, old, folder),
    follows: after ? [after] : [],
    worktreeRemoved: old.state === "no-changes",
    costUsd: readStateFile(join(folder, "ending.json"), endingSchema)?.costUsd ?? 0,
  });
}

function removeOldFiles(folder: string): void {
  for (const name of ["order.json", "ending.json", "progress.json"]) removeTree(join(folder, name));
}

/** Another checkout's record is left to that checkout, which then takes it from the copy that is made here. */
function migrateSession(layout: Layout, id: string): void {
  const [own, copy] = [readOld(recordFile(layout, id)), readOld(recordBackup(layout, id))];
  const old = own ?? copy;
  const done = readStateFile(recordBackup(layout, id), recordSchema);
  const record = done ?? (old && newRecord(layout, old, stateFolder(layout, id)));
  if (!record) return;
  if (!done) writeJsonDurably(recordBackup(layout, id), record);
  if (own) writeJsonDurably(recordFile(layout, id), record);
  if (own && record.lifecycle.kind === "running") writeAtomically(join(queueFolder(layout), id), "");
  removeOldFiles(stateFolder(layout, id));
  removeTree(ticketFile(layout, id));
}

function migrateTrashed(layout: Layout, id: string): void {
  const old = readOld(manifestFile(layout, id));
  const folder = join(trashFolder(layout, id), "state");
  if (old && v.is(v.looseObject({ snapshotDueAt: v.optional(v.string()) }), old.removal)) {
    // While the snapshot was due, two fields were set to keep format 1 away from the files.
    const removal = old.removal.snapshotDueAt ? { ...old.removal, snapshot: null, compacted: false } : old.removal;
    writeJsonDurably(manifestFile(layout, id), { ...newRecord(layout, old, folder), removal });
  }
  removeOldFiles(folder);
}

/** A get, as format 1 kept it for `undo`. `after` is the same as `integration.onto` when it was left uncommitted. */
const oldGetSchema = v.object({
  kind: v.literal("get"),
  id: sessionId,
  batch: v.string(),
  ref: v.nullable(v.string()),
  after: v.string(),
  tree: v.string(),
  integration: recordSchema.entries.integrations.item,
});
const oldDeleteSchema = v.object({ kind: v.literal("delete"), id: sessionId, batch: v.string() });

const DELETION: SessionEffect = {
  type: "session",
  before: { place: "worktree", files: null },
  after: { place: "trash", reason: "deleted", listed: false },
};

function effectOfGet({ ref, after, tree, integration }: v.InferOutput<typeof oldGetSchema>): BaseEffect {
  const { onto } = integration;
  return {
    type: "base",
    ref,
    // The tree was not stored, and git takes a commit in its place.
    before: { commit: onto, tree: onto },
    after: { commit: after, tree, integration: { ...integration, landed: after === onto ? null : after } },
  };
}

const oldHistories = ({ home }: Layout): string[] =>
  listFolder(join(home, "history")).flatMap((name) => (name.endsWith(".json") ? join(home, "history", name) : []));

/** Format 1's undo history has no times, so those come from the events or the trash, or else from the file itself. */
function migrateHistory(layout: Layout, file: string): void {
  const written = statOf(file)?.mtime.toISOString();
  const facts = v.object({ name: v.nullable(v.string()), removal: v.optional(v.object({ time: v.string() })) });
  const steps = (readStateFile(file, v.array(v.unknown())) ?? []).flatMap((stored): object[] => {
    const { success, output: entry } = v.safeParse(v.variant("kind", [oldGetSchema, oldDeleteSchema]), stored);
    if (!success) return [];
    const { kind, id, batch } = entry;
    const known = readStateFile(manifestFile(layout, id), facts) ?? readStateFile(recordBackup(layout, id), facts);
    const step = { operation: batch, kind, session: id, name: known?.name ?? null };
    if (entry.kind === "delete") return [{ ...step, time: known?.removal?.time ?? written, effect: DELETION }];
    const event = readEvents(layout, id).events.find((one) => one.type === "integrated" && one.commit === entry.after);
    return [{ ...step, time: event?.time ?? written, effect: effectOfGet(entry) }];
  });
  // A step that stands in the log twice, after a migration that was killed here, counts once.
  const log = `${file}l`;
  writeAtomically(log, steps.map((step) => `${JSON.stringify(step)}\n`).join("") + (readText(log) ?? ""));
  flush(log);
  removeTree(file);
}

const purposeSchema = v.union([
  v.object({ id: sessionId, batch: v.string(), snapshot: v.string(), commits: v.boolean(), integration: v.any() }),
  v.object({ entry: oldGetSchema }),
  v.object({ id: sessionId, cause: v.any(), effect: v.any() }),
]);
const oldJournalSchema = v.variant("kind", [
  v.looseObject({ kind: v.literal("remove"), undoBatch: v.nullable(v.string()) }),
  v.looseObject({ kind: v.literal("move-branch"), id: sessionId, cause: v.looseObject({}), effect: v.looseObject({}) }),
  v.looseObject({
    kind: v.literal("move-base"),
    key: v.string(),
    head: v.string(),
    ref: v.nullable(v.string()),
    fromTree: v.string(),
    toTree: v.string(),
    purpose: purposeSchema,
  }),
]);
type OldEntry = v.InferOutput<typeof oldJournalSchema>;

function stepOfMove({ purpose, key, head, ref, fromTree, toTree }: OldEntry & { kind: "move-base" }): MoveStep {
  if ("effect" in purpose) return purpose;
  if ("entry" in purpose) {
    const { id, batch } = purpose.entry;
    const get = effectOfGet(purpose.entry);
    const origin = keyOf({ operation: batch, session: id, effect: get });
    const cause = { operation: key.slice(-8), kind: "undo", undoes: batch, origin } as const;
    return { id, cause, effect: { ...get, before: get.after, after: { commit: get.before.commit, tree: toTree } } };
  }
  const integration: Integration = { ...purpose.integration, landed: null };
  const [before, after] = [
    { commit: head, tree: fromTree },
    { commit: head, tree: toTree, integration },
  ];
  const { id, snapshot, batch } = purpose;
  return { id, snapshot, cause: { operation: batch, kind: "get" }, effect: { type: "base", ref, before, after } };
}

/** The entry of a command that was killed. The next command finishes it as one of its own. */
function newJournalEntry(entry: OldEntry): object {
  if (entry.kind === "remove") {
    const cause = entry.undoBatch === null ? undefined : { operation: entry.undoBatch, kind: "delete" };
    return { ...entry, undoBatch: undefined, cause };
  }
  if (entry.kind === "move-branch") {
    const { id, cause, effect, ...rest } = entry;
    return { ...rest, steps: [{ id, cause, effect }] };
  }
  const runsGitCommit = "commits" in entry.purpose && entry.purpose.commits;
  return { ...entry, purpose: undefined, steps: [stepOfMove(entry)], runsGitCommit };
}

function oldJournal({ home }: Layout): { lock: string; file: string; entry: OldEntry }[] {
  return listFolder(join(home, "journal")).flatMap((name) => {
    const file = join(home, "journal", name);
    const entry = name.endsWith(".json") ? readStateFile(file, oldJournalSchema) : null;
    return entry ? { lock: name.slice(0, -".json".length), file, entry } : [];
  });
}

function requireNoneAlive(layout: Layout, records: OldRecord[]): void {
  const busy = records.filter(({ id }) => {
    const keeper = readStateFile(ticketFile(layout, id), ticketSchema)?.keeper;
    const locks = [claimFile(layout, id), ...(keeper ? [lockFile(layout, `keeper-${keeper}`)] : [])];
    return liveRuns(layout, id).length > 0 || locks.some(isLocked);
  });
  const isCommandAlive = oldJournal(layout).some(({ lock }) => isLocked(lockFile(layout, lock)));
  if (busy.length === 0 && !isCommandAlive) return;
  const where = busy.length > 0 ? `running or queueing ${listOf(busy.map(handleOf))}` : "running a command";
  // A supervisor outlives its child, whose id may by then be 0 or another process's.
  const pids = busy.flatMap(({ id }) =>
    liveRuns(layout, id).flatMap(({ child }) => (child && isAlive(child) ? child.pid : [])),
  );
  throw new HarnessError("refused", `An older gz-ia is still ${where} here, so nothing was upgraded or changed.`, [
    "Wait for it to end, or stop it with that release's gz-ia kill. Then run this command again.",
    ...(pids.length > 0 ? [`Or end its processes, which keeps their work: kill ${pids.join(" ")}`] : []),
  ]);
}

/** Safe to repeat, and writes nothing where nothing is old. */
export async function migrate(layout: Layout): Promise<void> {
  const ids = [...new Set([...recordIds(layout), ...trashIds(layout)])];
  const old = ids.flatMap(
    (id) =>
      readOld(recordFile(layout, id)) ?? readOld(recordBackup(layout, id)) ?? readOld(manifestFile(layout, id)) ?? [],
  );
  if (old.length + oldHistories(layout).length + oldJournal(layout).length === 0) return;
  requireNoneAlive(layout, old);
  await withLock(lockFile(layout, "migration"), async () => {
    for (const file of oldHistories(layout)) migrateHistory(layout, file);
    for (const { file, entry } of oldJournal(layout)) writeJsonDurably(file, newJournalEntry(entry));
    for (const id of ids) {
      // The older release may still be emptying the trash in the background.
      await withLock(lockFile(layout, id), () => {
        migrateTrashed(layout, id);
        migrateSession(layout, id);
      });
    }
    markFormat(layout);
  });
}
