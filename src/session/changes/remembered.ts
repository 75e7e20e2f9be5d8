import { join } from "node:path";
import { indexOf } from "../../base/git/index-file.ts";
import type { Head } from "../../base/git/refs.ts";
import { type Checkout, type RawPath, rawLocation } from "../../base/git/run.ts";
import { readStatus, type Status } from "../../base/git/status.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { branchRef } from "../../base/model/session.ts";
import { exists, parseJson, readText, removeTree, statOf, writeJson } from "../../base/system/files.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { stateFolder } from "../../core/store/layout.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { lookAt, requireWorktree } from "../worktree/inspect.ts";
import type { Inspection } from "../worktree/inspection.ts";
import { isStill, noteStillness, type Stillness } from "../worktree/stillness.ts";

type Seen = Pick<Inspection, "snapshot" | "head"> & { branches: [string, string][] };

interface Memory<T> {
  /** All that the inspection depends on outside the worktree. */
  setting: string;
  fingerprint: string;
  stillness: Stillness | null;
  unwatched: RawPath[];
  seen: Seen | null;
  /** The commit that the answer compares it with. */
  target: string;
  answer: T;
}

/** Raised when an answer changes its meaning or its form, so that one which an earlier release left is not used. */
const VERSION = 3;

function fingerprintOf(checkout: Checkout, status: Status, unwatched: RawPath[]): string {
  const files = [...status.changed, ...status.untracked, ...unwatched].map((path) =>
    rawLocation(checkout.workTree, path),
  );
  const stamps = [indexOf(checkout), ...files]
    .map((file) => statOf(file))
    .map((stats) => [stats?.size, stats?.ctimeMs]);
  return JSON.stringify([status.text, stamps]);
}

const memoryFile = ({ layout }: Context, id: string, question: string): string =>
  join(stateFolder(layout, id), `${question}.json`);

export function forget(context: Context, id: string, question: string): void {
  removeTree(memoryFile(context, id, question));
}

/** Null for a worktree in any unusual state, which is looked at afresh. */
function toSeen({ snapshot, head, branches, unresolved, unfinished }: Inspection): Seen | null {
  const isUsual = snapshot.staleSubmodules.size === 0 && unresolved.length === 0 && unfinished === null;
  return isUsual ? { snapshot, head, branches: [...branches] } : null;
}

function fromSeen({ snapshot, head, branches }: Seen, record: SessionRecord, checkout: Checkout): Inspection {
  const usual = { unresolved: [], unfinished: null, otherWork: [] };
  return {
    ...usual,
    record,
    checkout,
    head,
    branches: new Map(branches),
    snapshot: { ...snapshot, staleSubmodules: new Map() },
  };
}

/**
 * Answers a question about a session for at most one `git status`, while neither it nor the target has moved. This
 * trusts time stamps, so it serves display only: nothing is ever integrated or removed on its word.
 */
export async function remembered<T>(
  context: Context,
  record: SessionRecord,
  target: Head,
  question: string,
  ask: (inspection: Inspection) => Promise<T>,
): Promise<T> {
  const checkout = requireWorktree(context, record);
  await runnerOf(record).bringBack(context, record);
  const file = memoryFile(context, record.id, question);
  const remember = (memory: Memory<T>): T => {
    if (exists(stateFolder(context.layout, record.id))) writeJson(file, memory);
    return memory.answer;
  };
  const setting = `${VERSION} ${record.updatedAt} ${record.path}`;
  const stored = parseJson(readText(file) ?? "") as Memory<T> | undefined;
  const memory = stored?.setting === setting ? stored : undefined;
  const statusTime = Date.now();
  const isIdle = memory?.stillness != null && isStill(memory.stillness);
  const fingerprint = isIdle
    ? memory.fingerprint
    : fingerprintOf(checkout, await readStatus(checkout), stored?.unwatched ?? []);
  if (memory?.fingerprint === fingerprint && memory.target === target.commit) {
    if (isIdle) return memory.answer;
    const { commonDir } = requireRepository(context);
    const stillness = await noteStillness(checkout, commonDir, branchRef(record.id), statusTime).catch(() => null);
    return stillness ? remember({ ...memory, stillness }) : memory.answer;
  }
  if (memory?.fingerprint === fingerprint && memory.seen) {
    // Only the target has moved. This fails if `git gc` has taken the snapshot.
    const answer = await ask(fromSeen(memory.seen, record, checkout)).catch(() => null);
    if (answer !== null) return remember({ ...memory, target: target.commit, answer });
  }
  const inspection = await lookAt(context, record);
  const answer = await ask(inspection);
  // The fingerprint does not cover work outside the snapshot, so an answer that depends on such work is not kept.
  if (inspection.otherWork.length > 0) return answer;
  const { unwatched } = inspection.snapshot;
  return remember({
    setting,
    fingerprint,
    stillness: null,
    unwatched,
    seen: toSeen(inspection),
    target: target.commit,
    answer,
  });
}
