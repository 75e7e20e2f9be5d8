import { realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { commitTree } from "../../../base/git/commits.ts";
import { readHead, updateRefs } from "../../../base/git/refs.ts";
import { type Repository, sessionCheckout } from "../../../base/git/repository.ts";
import { takeSnapshot } from "../../../base/git/snapshot.ts";
import { registerWorktree } from "../../../base/git/worktrees.ts";
import type { Config } from "../../../base/model/config.ts";
import { HarnessError, hint } from "../../../base/model/error.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { branchOf, handleOf } from "../../../base/model/session.ts";
import { makeFolder } from "../../../base/system/files.ts";
import { withLock } from "../../../base/system/lock.ts";
import { despiteInterruption } from "../../../base/system/signals.ts";
import { loadConfig, requireTrust } from "../../../core/config/load.ts";
import { startChore } from "../../../core/context/chores.ts";
import { type Context, requireRepository, warnOf } from "../../../core/context/context.ts";
import { ensureGuard } from "../../../core/context/guard.ts";
import { excludeHarnessFolder } from "../../../core/context/installation.ts";
import { beginJournal, withRepositoryLock, withSessionLock } from "../../../core/context/locks.ts";
import { allowBranchesOf } from "../../../core/guard/git/install.ts";
import { appendEvent } from "../../../core/store/events.ts";
import { closeJournal } from "../../../core/store/journal.ts";
import { claimFile, guardFolder, sessionRefs } from "../../../core/store/layout.ts";
import { portsInUse, readRecord, scanRecords, updateRecord, writeRecord } from "../../../core/store/records.ts";
import { runnerOf } from "../../../runners/runner-of.ts";
import { warnOfStaleDependencies } from "../../provision/dependencies.ts";
import { fillWorktree } from "../../provision/fill.ts";
import { noteSessionStart } from "../../provision/pool/size.ts";
import { allocatePorts } from "../../provision/ports.ts";
import { markSetUp } from "../../worktree/ignored-files.ts";
import { provisionedFilter } from "../../worktree/inspect.ts";
import { tearDown } from "../remove/teardown.ts";
import { planSession, type SessionPlan, type SessionRequest } from "./plan.ts";
import { rollBackCreation } from "./roll-back.ts";

/** Nothing runs in a mirror. */
const FILES_ONLY: Partial<Config> = { dependencies: "none", builds: "none", copy: [] };

/** Makes a session and keeps the sweep off it, unchanged as it is, until `use` has finished. */
export async function withNewSession<T>(
  context: Context,
  request: SessionRequest,
  use: (record: SessionRecord) => Promise<T>,
): Promise<T> {
  const plan = await planSession(context, request);
  const { repository, layout } = context;
  const { id, isWorktree } = plan.record;
  return withLock(claimFile(layout, id), async () => {
    if (!repository || !isWorktree) return use(await createInPlace(context, plan.record));
    const record = await createPlanned(context, plan, request);
    warnOfStaleDependencies(context, record.path, record.provisioned);
    return use(record);
  });
}

export function createPlanned(context: Context, plan: SessionPlan, request: SessionRequest): Promise<SessionRecord> {
  return withSessionLock(context, plan.record.id, () =>
    journalled(context, plan, (marked) => build(marked, plan, request)),
  );
}

/** Gives a queued session its checkout, at `from` if that is given. If this fails, the session is as it was. */
export async function buildQueuedSession(context: Context, id: string, from: string | null): Promise<void> {
  const { layout } = context;
  const loaded = await loadConfig(layout, context.env);
  requireTrust(loaded, "worktrees", "setup", "sandbox");
  const record = await withSessionLock(context, id, () => {
    const queued = readRecord(layout, id);
    const record: SessionRecord = {
      ...queued,
      baseCommit: from ?? queued.baseCommit,
      finalMessage: null,
    };
    const plan = { record, config: loaded.values };
    return journalled(context, plan, (marked) => build(marked, plan, {}));
  });
  warnOfStaleDependencies(context, record.path, record.provisioned);
}

interface TemporaryOptions {
  beforeSetup?(plan: SessionPlan): Promise<void>;
  skipsSetup?: boolean;
  /** Its services run from before `setup` to the end, so that they keep what `setup` put in their memory. */
  needsServices?: boolean;
}

/** A session that is never listed and leaves no file behind, even after a crash. `teardown` runs however `use` ends. */
export async function withTemporarySession<T>(
  context: Context,
  request: SessionRequest,
  use: (plan: SessionPlan) => Promise<T>,
  { beforeSetup, skipsSetup, needsServices }: TemporaryOptions = {},
): Promise<T> {
  const plan = await planSession(context, { ...request, temporary: true });
  if (skipsSetup) plan.config = { ...plan.config, setup: null };
  return withSessionLock(context, plan.record.id, () =>
    journalled(context, plan, async (marked) => {
      let releaseServices: (() => Promise<void>) | undefined;
      const prepare = async (filled: SessionPlan): Promise<void> => {
        await beforeSetup?.(filled);
        if (!needsServices) return;
        const { holdServices } = await import("../../../runners/services/hold.ts");
        releaseServices = await holdServices(context, filled.record);
      };
      const runThenTearDown = (record: SessionRecord): Promise<T> =>
        use({ ...plan, record }).finally(async () => {
          await runnerOf(record).stop(context, record.id);
          if (!skipsSetup) await despiteInterruption(() => tearDown(context, record));
        });
      const result = await build(marked, plan, { ...request, temporary: true }, prepare)
        .then(runThenTearDown)
        .finally(() => releaseServices?.());
      await rollBackCreation(context, plan.record);
      return result;
    }),
  );
}

async function journalled<T>(
  context: Context,
  { record }: SessionPlan,
  work: (marked: Context) => Promise<T>,
): Promise<T> {
  const { id, path } = record;
  const marked = beginJournal(context, id, { kind: "create", id, path });
  let result: T;
  try {
    result = await work(marked);
  } catch (error) {
    await rollBackCreation(context, { id, path });
    closeJournal(context.layout, id);
    throw error;
  }
  closeJournal(context.layout, id);
  return result;
}

export function requireFreeName(records: SessionRecord[], planned: SessionRecord): void {
  const namesake = records.find(
    ({ id, name, worktreeRemoved }) => name === planned.name && id !== planned.id && !worktreeRemoved,
  );
  if (planned.name === null || !namesake) return;
  throw new HarnessError("usage", `There is already a session named "${planned.name}".`, [
    hint("Choose another name, or delete that one", ["gz-ia", "delete", handleOf(namesake)]),
  ]);
}

/** Call under the repository lock: takes the name and the ports. */
async function reserve(context: Context, planned: SessionRecord): Promise<SessionRecord> {
  const { layout, repository } = context;
  const wasQueued = planned.lifecycle.kind !== "new";
  if (planned.name !== null && !wasQueued) requireFreeName(scanRecords(layout).records, planned);
  if (repository) excludeHarnessFolder(context, repository);
  const record = { ...planned, port: await allocatePorts(portsInUse(layout)) };
  if (wasQueued) return updateRecord(layout, record.id, record);
  writeRecord(layout, record);
  appendEvent(layout, record.id, { type: "created", baseCommit: record.baseCommit });
  return record;
}

async function createInPlace(context: Context, planned: SessionRecord): Promise<SessionRecord> {
  const record = await withRepositoryLock(context, () => reserve(context, planned));
  // There is no git directory to exclude the folder in, and there may be one later.
  if (!context.repository) writeFileSync(join(context.layout.harness, ".gitignore"), "*\n");
  const why = context.repository ? "Isolation is off" : "This is not a git repository, or git is not installed";
  warnOf(context, {
    message: `${why}: running directly in ${record.path}, with no worktree and no guards.`,
  });
  return record;
}

async function register(context: Context, repository: Repository, planned: SessionRecord): Promise<SessionRecord> {
  const { id, baseCommit } = planned;
  makeFolder(dirname(planned.path));
  const record = await reserve(context, { ...planned, path: join(realpathSync(dirname(planned.path)), id) });
  await registerWorktree(repository, record.path, branchOf(id), baseCommit ?? "");
  return record;
}

/** A temporary session's finished record is not saved: while `start` is null, nothing takes the tree for anyone's work. */
async function build(
  context: Context,
  plan: SessionPlan,
  request: SessionRequest,
  beforeSetup?: (plan: SessionPlan) => Promise<void>,
): Promise<SessionRecord> {
  const repository = requireRepository(context);
  const { config } = plan;
  const registered = await withRepositoryLock(context, () => register(context, repository, plan.record));
  const { hasMirror } = runnerOf(registered);
  await ensureGuard(context, registered);
  if (registered.parentId) allowBranchesOf(guardFolder(context.layout, registered.parentId), registered.id);
  const { provisioned, provisionedAt, pristine, wantsSpare } = await fillWorktree(
    context,
    registered,
    hasMirror ? { ...config, ...FILES_ONLY } : config,
  );
  let record: SessionRecord = { ...registered, provisioned, provisionedAt };
  const checkout = sessionCheckout(repository, record);
  if (request.withChanges) await (await import("./with-changes.ts")).copyBaseChanges(context, repository, checkout);
  if (hasMirror) {
    await (await import("./far-session.ts")).ensureFarSession(context, record);
    record = { ...record, port: readRecord(context.layout, record.id).port };
  }
  await beforeSetup?.({ record, config });
  if (!hasMirror && config.setup !== null)
    await (await import("../../../runners/project-command.ts")).runSetup(context, record, config);
  const untouched = pristine && !request.withChanges && config.setup === null && !hasMirror;
  markSetUp(checkout);
  record = { ...record, start: await noteStart(context, record, untouched) };
  if (!request.temporary) record = await updateRecord(context.layout, record.id, record);
  if (wantsSpare) {
    await noteSessionStart(context.layout);
    startChore(context, "warm");
  }
  return record;
}

async function noteStart(
  context: Context,
  record: SessionRecord,
  isUntouched: boolean,
): Promise<SessionRecord["start"]> {
  const checkout = sessionCheckout(requireRepository(context), record);
  const snapshot = isUntouched ? null : await takeSnapshot(checkout, provisionedFilter(context, record));
  const head = snapshot?.head ?? (await readHead(checkout));
  if (head === null)
    throw new HarnessError("failed", "The setup command left the worktree with no commit.", ["Fix `setup`."]);
  if (!snapshot || snapshot.tree === head.tree) return { head: head.commit, tree: head.tree, carried: null };
  const carried = await commitTree(
    checkout,
    snapshot.tree,
    [head.commit],
    "gz-ia: the files that the session began with",
  );
  await updateRefs(checkout, [{ ref: `${sessionRefs(record.id)}/start`, to: carried }], "create session");
  return { head: head.commit, tree: snapshot.tree, carried };
}
