// Which sessions ride the train, and in what order.

import { listCommits } from "../../base/git/commits.ts";
import { type Head, resolveRevision } from "../../base/git/refs.ts";
import { type Hint, hint, toHarnessError } from "../../base/model/error.ts";
import { holdingConcerns } from "../../base/model/evidence.ts";
import type { GetOptions } from "../../base/model/integration.ts";
import { hasWorktree, type SessionRecord } from "../../base/model/record.ts";
import { handleOf, isActive } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { findSessions } from "../../core/context/lookup.ts";
import { noteSnapshot, readSavedCheck, type SavedCheck } from "../../core/store/checks.ts";
import { scanRecords } from "../../core/store/records.ts";
import { readWholeTask } from "../../core/store/task.ts";
import type { TrainNotes } from "../../core/store/train.ts";
import { type Offer, offerOf, predictMerge } from "../../session/changes/offer.ts";
import { changedProtectedPaths } from "../../session/changes/protected.ts";
import { lentCommits } from "../../session/changes/stack.ts";
import { gatherEvidence } from "../../session/check/evidence/gather.ts";
import { checksToLand } from "../../session/check/required.ts";
import { inspect, lookAt } from "../../session/worktree/inspect.ts";
import { notesOf } from "./notes.ts";

/** A session on the train, with what it has for the developer's branch alone. */
export interface Rider extends Offer {
  notes: TrainNotes;
  /** The keys of the lock files that its tool could not write in this train. */
  failedRelocks: Set<string>;
  /** The riders whose commits it started from. */
  buildsOn: Rider[];
}

export interface LeftOut {
  record: SessionRecord;
  why: string;
  hints?: Hint[];
  /** It passed, but in a way that the developer should look at. */
  isHeld?: boolean;
}

export interface Choice extends Pick<GetOptions, "again" | "ancestors"> {
  ids?: string[];
  except?: string[];
  /** Large files are stored in git only for a train that is to land. */
  isForLanding?: boolean;
  /** Sessions that wait on the remote ride too, as others may be stacked on them. */
  withPublished?: boolean;
}

/** Whether the developer has integrated or published this snapshot. If their branch lacks it, they chose that. */
export async function wasIntegrated(context: Context, record: SessionRecord, snapshot: string): Promise<boolean> {
  const last = record.integrations.at(-1);
  return (
    last !== undefined && (await resolveRevision(requireRepository(context), `${last.commit}^{tree}`)) === snapshot
  );
}

export const wholeTaskOf = ({ layout }: Context, record: SessionRecord): string | null =>
  record.provider === null ? record.task : (readWholeTask(layout, record.id) ?? record.task);

/** Attempts at one task, of which only one may land. */
export function areRivals(context: Context, one: SessionRecord, other: SessionRecord): boolean {
  const areAlike = one.id !== other.id && one.task === other.task && one.baseCommit === other.baseCommit;
  return (
    areAlike &&
    one.provider !== null &&
    other.provider !== null &&
    wholeTaskOf(context, one) === wholeTaskOf(context, other)
  );
}

export function lostTo(winner: SessionRecord, record: SessionRecord): LeftOut {
  return { record, why: `${handleOf(winner)} did the same task.` };
}

/** Files that have changed since their check still ride, as the train checks them. What the change shows is looked at. */
async function concernOf({ base, from, snapshot }: Offer, check: SavedCheck | null): Promise<string | undefined> {
  const [known] = holdingConcerns(check);
  if (known || check === null || check.snapshot === snapshot.id) return known?.text;
  const evidence = await gatherEvidence({
    at: base,
    base: from,
    tree: snapshot.tree,
    command: check.command,
    own: { status: "passed", report: null },
    isBrief: true,
    outcomeOn: async () => null,
  });
  return holdingConcerns(evidence)[0]?.text;
}

/** Null for a session with nothing to give. */
async function consider(
  context: Context,
  record: SessionRecord,
  target: Head,
  choice: Choice,
): Promise<Rider | LeftOut | null> {
  const { layout } = context;
  const handle = handleOf(record);
  const leaveOut = (why: string, ...hints: Hint[]): LeftOut => ({ record, why, hints });
  const anyway = hint("Take it all the same", ["gz-ia", "get", handle]);
  const session = toSession(layout, record);
  if (session.question)
    return leaveOut("it waits for your answer.", hint("Answer it", ["gz-ia", "send", handle], "<answer>"));
  if (isActive(session) || session.state === "waiting") return leaveOut("it has not ended.");

  const inspection = await (choice.isForLanding ? inspect : lookAt)(context, record);
  const { snapshot } = inspection;
  noteSnapshot(layout, record.id, snapshot.id);
  const offer = await offerOf(context, inspection, target, { again: choice.again });
  const merged = await predictMerge(offer);
  if (merged.clean && merged.tree === target.tree) return null;

  const check = readSavedCheck(layout, record.id);
  if (choice.ids === undefined) {
    if (check && check.status !== "passed")
      return leaveOut("its check failed.", hint("See why", ["gz-ia", "read", handle]));
    if (check?.snapshot !== snapshot.id && record.provider !== null && ["failed", "stopped"].includes(session.state))
      return leaveOut("its agent did not finish.", hint("Have it go on", ["gz-ia", "send", handle], "<text>"));
    if (!check) return leaveOut("it has not been checked.", hint("Run its check", ["gz-ia", "check", handle]));
    const isProposed =
      record.integrations.at(-1)?.into?.startsWith("refs/remotes/") &&
      !["merged", "closed"].includes(session.pullRequest?.state ?? "");
    if (!(choice.withPublished && isProposed) && (await wasIntegrated(context, record, snapshot.id)))
      return leaveOut("it has not changed since you integrated or published it.", anyway);
  }

  const patterns = (await checksToLand(context, record))?.protect ?? [];
  const touched = await changedProtectedPaths(inspection, offer, patterns);
  if (touched.length > 0) return { record, why: `it changes protected paths: ${listOf(touched)}.`, isHeld: true };
  const concern = await concernOf(offer, check);
  if (concern !== undefined) return { record, why: `${concern}.`, hints: [anyway], isHeld: true };
  return { ...offer, notes: notesOf(context, offer), failedRelocks: new Set(), buildsOn: [] };
}

/** As they were handed in, each after those that it builds on. A later turn does not change a session's place. */
async function inOrder(riders: Rider[]): Promise<Rider[]> {
  const sorted = riders.toSorted((one, other) => one.record.createdAt.localeCompare(other.record.createdAt));
  const followers = sorted.filter(({ foreign }) => foreign.length > 0);
  for (const rider of followers.length > 0 ? sorted : []) {
    const { base, tip, known, foreign } = rider;
    const tips = [tip, ...(await lentCommits(base, rider.record.id))];
    const own = new Set(
      (await listCommits(base, tips, [...known, ...foreign.map(({ id }) => id)])).map(({ id }) => id),
    );
    for (const follower of followers) if (follower.foreign.some(({ id }) => own.has(id))) follower.buildsOn.push(rider);
  }
  const seen = new Set<Rider>();
  const afterItsParents = (rider: Rider): Rider[] => {
    if (seen.has(rider)) return [];
    seen.add(rider);
    return [...rider.buildsOn.flatMap(afterItsParents), rider];
  };
  return sorted.flatMap(afterItsParents);
}

export async function findRiders(
  context: Context,
  target: Head,
  choice: Choice,
): Promise<{ riders: Rider[]; leftOut: LeftOut[] }> {
  const except = choice.except?.length ? findSessions(context, choice.except).map(({ id }) => id) : [];
  // A subagent's work is its parent's to take, and its check is one that an agent chose.
  const all = scanRecords(context.layout).records.filter((record) => record.parentId === null);
  const records = choice.ids ? findSessions(context, choice.ids) : all.filter(hasWorktree);
  const [riders, leftOut]: [Rider[], LeftOut[]] = [[], []];
  for (const record of records.filter(({ id }) => !except.includes(id))) {
    const found = await consider(context, record, target, choice).catch((error): LeftOut => {
      const { message, advice } = toHarnessError(error);
      return { record, why: message, hints: advice };
    });
    const winner = all.find((other) => other.integrations.length > 0 && areRivals(context, record, other));
    if (found === null) continue;
    if ("why" in found) leftOut.push(found);
    else if (winner && !choice.ids && record.integrations.length === 0) leftOut.push(lostTo(winner, record));
    else riders.push(found);
  }
  return { riders: await inOrder(riders), leftOut };
}
