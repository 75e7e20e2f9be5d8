import { shortBranch } from "../../base/git/refs.ts";
import { HarnessError, type Hint, hint, toHarnessError } from "../../base/model/error.ts";
import type { GetOptions, GetOutcome, GetResult } from "../../base/model/integration.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import { randomId } from "../../base/system/files.ts";
import { throwIfInterrupted } from "../../base/system/signals.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { withBaseLock, withSessionLock } from "../../core/context/locks.ts";
import { findSessions } from "../../core/context/lookup.ts";
import { findRecord, readRecord } from "../../core/store/records.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { stopSession } from "../../runners/stop.ts";
import { lookAt, requireWorktree } from "../../session/worktree/inspect.ts";
import { requireCleanBase } from "./base-state.ts";
import { checkMergedResult, landingCheck } from "./check.ts";
import { withHooks } from "./hooks.ts";
import { commitsInCheckout, land } from "./land.ts";
import { type Batch, commitLanding, hooksBeforeCommit, type Landing, planLanding, targetOf } from "./landing.ts";
import { tickFile, withListOptions } from "./lists.ts";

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

export async function getSessions(context: Context, handles: string | string[], given: GetOptions): Promise<GetResult> {
  requireHuman(context, "get");
  const options = await withListOptions(context, given);
  const records = findSessions(context, handles);
  checkOptions(records.length, options);
  // Under the lock, so that a session which is half-way to the trash is reported as deleted.
  for (const { id } of records.length === 1 || context.repository === null ? records : [])
    await withSessionLock(context, id, async () => requireWorktree(context, readRecord(context.layout, id)));
  const throws = records.length === 1;
  await requireRoomToLand(context, options);
  return inOneOperation(context, records, options, async (batch) => {
    // Hooks that run in the developer's checkout need each commit to be made there, one after the other.
    const groups = commitsInCheckout(batch.hooks, options) ? records.map((one) => [one]) : [records];
    for (const group of groups) await landTogether(context, group, batch, throws);
  });
}

/** A branch that moves during every check is most likely moved by the check. */
export const MOST_ROUNDS = 5;

/** Refuses early, before any check has run, what would stop the get at its end. */
export async function requireRoomToLand(context: Context, options: GetOptions): Promise<void> {
  if (options.delete) requireTrust(await loadConfig(context.layout, context.env), "teardown");
  if (options.into === undefined && !options.allowDirty)
    await withBaseLock(context, () => requireCleanBase(requireRepository(context)));
}

/** All that `work` lands is one operation, which one `undo` takes back. */
export async function inOneOperation(
  context: Context,
  sessions: SessionRecord[],
  options: GetOptions,
  work: (batch: Batch) => Promise<void>,
): Promise<GetResult> {
  const { ref } = await withBaseLock(context, () => targetOf(context, options));
  const operation = randomId();
  const results = new Map<string, GetOutcome>();
  const request = { sessions, events: hooksBeforeCommit(options), runHooks: options.runHooks };
  await withHooks(context, request, (hooks) => work({ operation, options, hooks, results }));
  for (const { id, outcome } of options.tick && options.into === undefined && !options.paths ? results.values() : [])
    if (outcome === "integrated") await tickFile(context, id).catch((error) => warnOf(context, toHarnessError(error)));
  for (const outcome of options.delete && !options.dryRun ? results.values() : []) {
    if (outcome.outcome === "integrated" || outcome.outcome === "nothing-new")
      outcome.deleted = await deleteAfterwards(context, outcome, operation);
  }
  return {
    branch: shortBranch(ref),
    results: [...new Set([...sessions.map(({ id }) => id), ...results.keys()])].flatMap((id) => results.get(id) ?? []),
  };
}

export const branchKeptMoving = (): HarnessError =>
  new HarnessError("refused", `Your branch moved during each of ${MOST_ROUNDS} checks, so nothing was changed.`, [
    "Run the command again once it is still.",
  ]);

/**
 * Checks and hooks take long, so no lock is held during them. If the branch moves meanwhile, all is planned again.
 * A session that cannot land is skipped and reported, unless `throws`.
 */
async function landTogether(context: Context, records: SessionRecord[], batch: Batch, throws: boolean): Promise<void> {
  let chain: Landing[] = [];
  try {
    for (let round = 1; round <= MOST_ROUNDS; round++) {
      chain = await planChain(context, records, batch, throws, chain);
      if (await land(context, chain, batch)) return;
    }
    throw branchKeptMoving();
  } catch (error) {
    if (throws) throw error;
    // One that had nothing new on top of the chain has not landed either.
    for (const record of records)
      if (batch.results.get(record.id)?.outcome !== "skipped") batch.results.set(record.id, skipped(record, error));
  }
}

/** Plans and checks each session on top of the one before. `earlier` is the chain that the branch has moved away from. */
async function planChain(
  context: Context,
  records: SessionRecord[],
  batch: Batch,
  throws: boolean,
  earlier: Landing[],
): Promise<Landing[]> {
  const { options, hooks, results } = batch;
  const start = await withBaseLock(context, () => targetOf(context, options));
  const chain: Landing[] = [];
  for (const record of records) results.delete(record.id);
  const landed = [...results.values()].flatMap(({ id, outcome }) =>
    outcome === "integrated" ? (findRecord(context.layout, id)?.record ?? []) : [],
  );
  for (const [index, record] of records.entries()) {
    try {
      throwIfInterrupted("Interrupted before its turn.");
      context.notify({ level: "progress", message: `Merging ${handleOf(record)}, ${index + 1} of ${records.length}` });
      const before = [...landed, ...chain.map((one) => one.record)];
      const check = await landingCheck(context, record, options, false, before);
      const first = earlier.find((landing) => landing.record.id === record.id);
      const request = { ...batch, start, chain, first };
      const planned = await planLanding(context, record.id, request);
      if ("outcome" in planned) {
        results.set(record.id, planned);
        continue;
      }
      if (check !== null && planned.merged.clean && !options.dryRun)
        planned.check = await checkMergedResult(context, planned, planned.commit.tip, check, before);
      chain.push(commitsInCheckout(hooks, options) ? planned : await commitLanding(context, planned, request));
    } catch (error) {
      if (throws) throw error;
      results.set(record.id, skipped(record, error));
    }
  }
  return chain;
}

export function skipped({ id, name }: SessionRecord, error: unknown): GetOutcome {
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
async function deleteAfterwards(context: Context, outcome: GetOutcome, operation: string): Promise<boolean> {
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
    await (await import("../../session/manage/remove/delete.ts")).deleteSession(context, record, operation);
    return true;
  } catch (error) {
    warnOf(context, toHarnessError(error));
    return false;
  }
}
