// A repair by an agent is made in a temporary session, a subagent of the later one, so that it has the same limits and
// draws on the same budget. `run/train/` starts it. This file says what it is asked, and takes its result.

import { commitTree, scratchCommit } from "../../base/git/commits.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { fromRaw } from "../../base/git/run.ts";
import { hasFailed, holdingConcerns } from "../../base/model/evidence.ts";
import { isInQueue, isInterrupted } from "../../base/model/lifecycle.ts";
import { hasWorktree, type SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { headline, listOf } from "../../base/model/text.ts";
import { randomId } from "../../base/system/files.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import { stateOf } from "../../core/store/lifecycle.ts";
import { readStopped } from "../../core/store/lists.ts";
import { readRecord, scanRecords } from "../../core/store/records.ts";
import { type AgentRepair, readTrainNotes } from "../../core/store/train.ts";
import { stopSession } from "../../runners/stop.ts";
import { textsOf } from "../../session/changes/texts.ts";
import { evidenceFor } from "../../session/check/evidence/weigh.ts";
import { type Place, strictestPlace } from "../../session/check/place.ts";
import { removeSession } from "../../session/manage/remove/remove.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import { type Clash, type Conflict, conflictName } from "./assemble.ts";
import { failureAmong, type Judge } from "./judge.ts";
import { keepNotes } from "./notes.ts";
import { type Rider, wholeTaskOf } from "./riders.ts";

const TASK_LENGTH = 20_000;

/** What to repair. A tree that merely fails has no `paths`, and is both `before` and `marked`. */
export type RepairRequest = Conflict & { clash: Exclude<Clash, { status: "held" }> };

const isUnderWay = ({ commit, failure }: AgentRepair): boolean => commit === null && failure === null;

/** The repair that has been asked for, for this clash on the branch as it is. */
export function repairTriedFor({ rider, status, with: partners }: Clash): AgentRepair | undefined {
  const group = partners.map(({ record, snapshot }) => `${record.id} ${snapshot.id}`).join();
  return rider.notes.agentRepairs.findLast(
    (repair) =>
      isUnderWay(repair) ||
      (repair.kind === status &&
        repair.onto === rider.target.commit &&
        repair.with.map(({ id, snapshot }) => `${id} ${snapshot}`).join() === group),
  );
}

function promptFor(context: Context, { clash, paths }: RepairRequest): string {
  const taskOf = ({ record }: Rider): string => (wholeTaskOf(context, record) ?? "(not given)").slice(0, TASK_LENGTH);
  const others = clash.with.map(
    (other) => `The task of ${handleOf(other.record)}, done by another agent:\n${taskOf(other)}`,
  );
  const where = others.length > 0 ? "with other work" : "with the developer's newer commits";
  const failures = clash.status === "breaks" ? (clash.verdict.report?.cases.filter(hasFailed) ?? []).slice(0, 20) : [];
  const trouble =
    clash.status === "conflicts"
      ? [
          `Your finished work has been merged ${where}, and these files conflict:`,
          ...paths.slice(0, 200).map((path) => `- ${JSON.stringify(fromRaw(path))}`),
          "Edit each so that the intent of both sides is kept and no conflict marker is left.",
        ]
      : [
          `Your finished work has been merged ${where}. Each side passes its check alone, but together they fail it.`,
          `The check: ${clash.verdict.command}`,
          ...failures.map(({ name, message }) => `- ${name}\n${message ?? ""}`),
          ...(failures.length === 0 ? [clash.verdict.digest] : []),
          "Make them work together.",
        ];
  const limits = "Change no more than that takes. Do not undo either side, and do not weaken, skip or remove tests.";
  return [[...trouble, limits].join("\n"), `Your task was:\n${taskOf(clash.rider)}`, ...others].join("\n\n");
}

export interface RepairTask {
  name: string;
  /** The commit that the temporary session starts from. */
  base: string;
  prompt: string;
  place: Place;
}

/** Notes the repair before its session exists, so that a crash leaves no session that nobody knows of. */
export async function beginRepair(context: Context, request: RepairRequest): Promise<RepairTask> {
  const { rider, status, with: partners, among } = request.clash;
  const { record, notes, base, target } = rider;
  const name = `repair-${handleOf(record).slice(0, 60)}-${randomId().slice(0, 4)}`;
  notes.agentRepairs.push({
    kind: status,
    with: partners.map((other) => ({ id: other.record.id, snapshot: other.snapshot.id })),
    onto: target.commit,
    paths: request.paths.map(conflictName),
    before: await scratchCommit(base, request.before, []),
    session: name,
    commit: null,
    failure: null,
  });
  await keepNotes(context, record.id, notes);
  const message = `The work of ${handleOf(record)}, merged with what it clashes with`;
  return {
    name,
    base: await commitTree(base, request.marked, [target.commit], message),
    prompt: promptFor(context, request),
    place: strictestPlace([rider, ...rider.buildsOn, ...among].map((one) => one.record)),
  };
}

/** The repair's commit, or why it will not do. It gets the same check and the same concerns as any work. */
async function resultOf(
  context: Context,
  temporary: SessionRecord,
  repair: AgentRepair,
  group: Rider[],
  judge: Judge,
): Promise<Pick<AgentRepair, "commit" | "failure">> {
  const at = requireRepository(context);
  const failed = (why: string) => ({ commit: null, failure: headline(why, 300) });
  const { state, needs } = toSession(context.layout, temporary);
  if (state === "waiting") return failed(`its agent asked: ${needs?.text}`);
  if (state === "failed" || state === "stopped") return failed(needs?.text ?? "its agent did not finish.");
  const tree = hasWorktree(temporary) ? (await inspect(context, temporary)).snapshot.tree : temporary.start?.tree;
  if (tree === undefined || tree === temporary.start?.tree) return failed("its agent changed nothing.");

  const changes = await pathChangesBetween(at, repair.before, tree);
  const conflicted = changes.filter(({ path }) => repair.paths.includes(conflictName(path)));
  const markers = (text: string | null): number => text?.match(/^(<{7}|>{7}) /gm)?.length ?? 0;
  const marked = (await textsOf(at, conflicted)).filter(({ before, after }) => markers(after) > markers(before));
  if (marked.length > 0) return failed(`conflict markers are left in ${listOf(marked.map(({ path }) => path))}.`);

  const commit = await scratchCommit(at, tree, [repair.before]);
  const verdicts = await judge.verdictsOn(group, { commit, tree }, false, temporary);
  const failure = failureAmong(verdicts)?.failure;
  if (failure) return failed(failure);
  // Before the repair, a file that conflicts has only the other side's tests. The rider's own are in its snapshot.
  const edited = (await pathChangesBetween(at, temporary.start?.tree ?? repair.before, tree)).map(({ path }) =>
    fromRaw(path),
  );
  const own = repair.kind === "conflicts" ? [await (group[0] as Rider).theirs()] : [];
  for (const base of [repair.before, ...own]) {
    const evidence = await evidenceFor(context, { base, place: temporary, verdicts, isBrief: true }, {});
    const concern = holdingConcerns(evidence).find(({ path }) => path === undefined || edited.includes(path));
    if (concern) return failed(`${concern.text}.`);
  }
  return { commit, failure: null };
}

function sessionOf({ layout }: Context, repair: AgentRepair, parent: string): SessionRecord | undefined {
  return scanRecords(layout).records.find(({ name, parentId }) => name === repair.session && parentId === parent);
}

async function removeTemporary(context: Context, temporary: SessionRecord): Promise<void> {
  await stopSession(context, temporary);
  await withSessionLock(context, temporary.id, () =>
    removeSession(context, readRecord(context.layout, temporary.id), { reason: "deleted" }),
  );
}

/** The developer may land a session while it is being repaired. It then rides no train that would collect the repair. */
export async function dropRepairsOfLanded(context: Context, riders: Rider[]): Promise<void> {
  for (const { id, lifecycle } of scanRecords(context.layout).records) {
    if (lifecycle.kind !== "ended" || !lifecycle.isLanded || riders.some(({ record }) => record.id === id)) continue;
    for (const repair of readTrainNotes(context.layout, id)?.agentRepairs.filter(({ session }) => session !== null) ??
      []) {
      const temporary = sessionOf(context, repair, id);
      if (temporary) await removeTemporary(context, temporary);
    }
  }
}

/**
 * Takes the result of each temporary session that has ended, and removes it. One that a crash or `kill --all` cut
 * off is asked for anew.
 * `mayBeStarting`: another process is building a train, and may be about to make the session of a repair that it noted.
 */
export async function collectRepairs(
  context: Context,
  riders: Rider[],
  judge: Judge,
  mayBeStarting: boolean,
): Promise<void> {
  for (const rider of riders) {
    const { notes, record } = rider;
    for (const repair of notes.agentRepairs.filter(({ session }) => session !== null)) {
      const temporary = sessionOf(context, repair, record.id);
      if (!temporary && mayBeStarting) continue;
      // The record may still name an owner that has been killed.
      const state = temporary && stateOf(context.layout, temporary);
      if (temporary && state && state.kind !== "new" && !isInterrupted(state) && isUnderWay(repair)) {
        if (isInQueue(state)) continue;
        const group = [rider, ...riders.filter((other) => repair.with.some(({ id }) => id === other.record.id))];
        if (!readStopped(context.layout).includes(temporary.id))
          Object.assign(repair, await resultOf(context, temporary, repair, group, judge));
        await keepNotes(context, record.id, notes);
      }
      if (temporary) await removeTemporary(context, temporary);
      repair.session = null;
      if (isUnderWay(repair)) notes.agentRepairs = notes.agentRepairs.filter((other) => other !== repair);
      await keepNotes(context, record.id, notes);
    }
  }
}
