import { shortBranch } from "../../base/git/refs.ts";
import { HarnessError, toHarnessError } from "../../base/model/error.ts";
import { type Hint, hint } from "../../base/model/hint.ts";
import type { GetOptions, GetOutcome, GetResult } from "../../base/model/integration.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import { randomId } from "../../base/system/files.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { withBaseLock, withSessionLock } from "../../core/context/locks.ts";
import { findSessions } from "../../core/context/lookup.ts";
import { warnOf } from "../../core/context/warn.ts";
import { readRecord } from "../../core/store/records.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { stopSession } from "../../runners/stop.ts";
import { lookAt, requireWorktree } from "../../session/worktree/inspect.ts";
import { requireCleanBase } from "./base-state.ts";
import { type Batch, getOne, rehearseGet, targetOf } from "./get-one.ts";

export function checkOptions(count: number, options: GetOptions): void {
  const refuse = (message: string, next: Hint): never => {
    throw new HarnessError("usage", message, [next]);
  };
  const alone = {
    "--no-commit": options.commit === false,
    "--leave-conflicts": options.leaveConflicts,
    "A get of some paths": options.paths !== undefined,
    "--expect": options.expect !== undefined,
  };
  const [flag] = Object.entries(alone).find(([, used]) => used) ?? [];
  if (count === 0) refuse("Name a session to integrate.", hint("See the sessions", ["gz-ia", "list"]));
  if (flag && count > 1) refuse(`${flag} takes one session at a time.`, "Integrate them one by one.");
  if (options.delete && options.commit === false)
    refuse("--delete needs a commit to have been made.", hint("Commit, then", ["gz-ia", "prune"]));
  if (options.delete && options.paths)
    refuse("--delete would remove the files that are not taken.", "Leave out --delete.");
  if (options.into !== undefined && (options.commit === false || options.leaveConflicts))
    refuse("--into touches no file, so it can leave nothing staged.", "Leave out --no-commit and --leave-conflicts.");
  if (options.message?.trim() === "") refuse("The commit message is empty.", "Write one, or leave out --message.");
  if (options.expect !== undefined && !/^[0-9a-f]{7,64}$/.test(options.expect)) {
    refuse(
      "--expect takes a snapshot id of at least 7 hex digits.",
      hint("It is in the header of", ["gz-ia", "read"], "<id>"),
    );
  }
}

export async function checkCommand(context: Context, options: GetOptions): Promise<string | null> {
  const loaded = await loadConfig(context.layout, context.env);
  if (options.delete) requireTrust(loaded, "teardown");
  if (options.check !== undefined) return options.check || null;
  requireTrust(loaded, "check");
  return loaded.values.check;
}

export async function getSessions(
  context: Context,
  handles: string | string[],
  options: GetOptions,
): Promise<GetResult> {
  requireHuman(context, "get");
  const records = findSessions(context, handles);
  checkOptions(records.length, options);
  // Under the lock, so that a session which is half-way to the trash is reported as deleted.
  for (const { id } of records.length === 1 || context.repository === null ? records : [])
    await withSessionLock(context, id, async () => requireWorktree(context, readRecord(context.layout, id)));
  const check = await checkCommand(context, options);
  const candidates = records.map((record) => ({ record, check }));
  return getInTurn(context, candidates, options, records.length === 1);
}

export interface Candidate {
  record: SessionRecord;
  check: string | null;
  /** Other attempts at the same task, by id. It is passed over once one of them has landed. */
  rivals?: string[];
}

export function warnOfRival(context: Context, loser: SessionRecord, winner: SessionRecord | GetOutcome): void {
  warnOf(context, { message: `${handleOf(loser)} is left out: ${handleOf(winner)} did the same task.` });
}

/** One operation, whatever the number of sessions. One that fails is skipped and reported, unless `throws`. */
export async function getInTurn(
  context: Context,
  candidates: Candidate[],
  options: GetOptions,
  throws: boolean,
): Promise<GetResult> {
  const operation = randomId();
  let target = await withBaseLock(context, async () => {
    if (options.into === undefined && !options.allowDirty) await requireCleanBase(requireRepository(context));
    return targetOf(context, options);
  });
  const rehearse = async ({ id }: SessionRecord): Promise<GetOutcome> => {
    const { outcome, after } = await rehearseGet(context, id, target, options);
    target = after;
    return outcome;
  };
  const results: GetOutcome[] = [];
  for (const { record, check, rivals = [] } of candidates) {
    const batch: Batch = { id: operation, options, check };
    const winner = results.find(({ id, outcome }) => rivals.includes(id) && outcome !== "skipped");
    if (winner) {
      warnOfRival(context, record, winner);
      continue;
    }
    const outcome = await (options.dryRun ? rehearse(record) : getOne(context, record, batch)).catch((error) => {
      if (throws) throw error;
      return skipped(record, error);
    });
    const isDone = outcome.outcome === "integrated" || outcome.outcome === "nothing-new";
    const deletes = options.delete === true && isDone && !options.dryRun;
    results.push({ ...outcome, deleted: deletes && (await deleteAfterwards(context, outcome, batch)) });
  }
  return { branch: shortBranch(target.ref), results };
}

function skipped({ id, name }: SessionRecord, error: unknown): GetOutcome {
  const nothing = { commit: null, snapshot: null, files: [], warnings: [], deleted: false };
  return { id, name, outcome: "skipped", ...nothing, error: toHarnessError(error).toJSON() };
}

async function reasonToKeep(
  context: Context,
  record: SessionRecord,
  { snapshot, unconfirmed }: GetOutcome,
): Promise<string | null> {
  const inspection = await lookAt(context, record);
  if (inspection.snapshot.id !== snapshot) return "it has changed since the snapshot that was integrated";
  if (inspection.otherWork.length > 0) return "it holds work that was not integrated";
  return unconfirmed ? `your branch may not have its work in ${listOf(unconfirmed)}` : null;
}

/** The integration stands even if this fails. */
async function deleteAfterwards(context: Context, outcome: GetOutcome, batch: Batch): Promise<boolean> {
  try {
    const record = readRecord(context.layout, outcome.id);
    let reason = await reasonToKeep(context, record, outcome);
    // What still runs in it may write until it is stopped.
    if (reason === null && (await runnerOf(record).isAlive(context, record.id))) {
      await stopSession(context, record);
      reason = await reasonToKeep(context, record, outcome);
    }
    if (reason !== null) {
      throw new HarnessError("refused", `Session ${handleOf(record)} is kept, as ${reason}.`, [
        hint("See what it holds", ["gz-ia", "read", handleOf(record)]),
        hint("Delete it all the same", ["gz-ia", "delete", handleOf(record)]),
      ]);
    }
    await (await import("../../session/manage/remove/delete.ts")).deleteSession(context, record, batch.id);
    return true;
  } catch (error) {
    warnOf(context, toHarnessError(error));
    return false;
  }
}
