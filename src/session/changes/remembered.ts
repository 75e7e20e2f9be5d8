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

interface Memory<T> {
  /** All that the answer depends on outside the worktree. */
  setting: string;
  fingerprint: string;
  stillness: Stillness | null;
  unwatched: RawPath[];
  answer: T;
}

/** Raised when an answer changes its meaning or its form, so that one which an earlier release left is not used. */
const VERSION = 2;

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
  const remember = (memory: Memory<T>): void => {
    if (exists(stateFolder(context.layout, record.id))) writeJson(file, memory);
  };
  const setting = `${VERSION} ${target.commit} ${record.updatedAt} ${record.path}`;
  const memory = parseJson(readText(file) ?? "") as Memory<T> | undefined;
  if (memory?.setting === setting && memory.stillness && isStill(memory.stillness)) return memory.answer;
  const statusTime = Date.now();
  const status = await readStatus(checkout);
  const fingerprint = fingerprintOf(checkout, status, memory?.unwatched ?? []);
  if (memory?.setting === setting && memory.fingerprint === fingerprint) {
    const { commonDir } = requireRepository(context);
    const stillness = await noteStillness(checkout, commonDir, branchRef(record.id), statusTime).catch(() => null);
    if (stillness) remember({ ...memory, stillness });
    return memory.answer;
  }
  const inspection = await lookAt(context, record);
  const answer = await ask(inspection);
  // The fingerprint does not cover work outside the snapshot, so an answer that depends on such work is not kept.
  if (inspection.otherWork.length === 0)
    remember({ setting, fingerprint, stillness: null, unwatched: inspection.snapshot.unwatched, answer });
  return answer;
}
