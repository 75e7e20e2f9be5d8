import { commitTree, treeOf } from "../../base/git/commits.ts";
import { keepLargeFiles } from "../../base/git/large-files.ts";
import { listRefCommits, updateRefs } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import { stagedTree } from "../../base/git/snapshot.ts";
import { timestamp } from "../../base/model/clock.ts";
import type { Checkpoint } from "../../base/model/review.ts";
import type { Context } from "../../core/context/context.ts";
import { appendEvent } from "../../core/store/events.ts";
import { sessionRefs } from "../../core/store/layout.ts";
import type { Inspection } from "./inspection.ts";

/** A checkpoint is a commit of the files. Its parents are HEAD and, if anything was staged, a commit of the index. */
export interface StoredCheckpoint extends Checkpoint {
  tree: string;
  head: string;
  staged: string | null;
}

const checkpointRefs = (id: string): string => `${sessionRefs(id)}/checkpoints`;

/** Oldest first. */
export async function readCheckpoints(at: Checkout, id: string): Promise<StoredCheckpoint[]> {
  const stored = (await listRefCommits(at, checkpointRefs(id))).map(({ ref, commit, tree, parents, date, subject }) => {
    const number = Number(ref.slice(ref.lastIndexOf("/") + 1));
    return {
      number,
      commit,
      time: new Date(date).toISOString(),
      label: subject,
      tree,
      head: parents[0] ?? "",
      staged: parents[1] ?? null,
    };
  });
  return stored.sort((one, other) => one.number - other.number);
}

export function toCheckpoint({ number, commit, time, label }: Checkpoint): Checkpoint {
  return { number, commit, time, label };
}

/** The index as a tree, or null when it is the same as HEAD. */
export async function stagedTreeOf({ checkout, snapshot }: Inspection): Promise<string | null> {
  if (snapshot.head && snapshot.status.isIndexAtHead) return null;
  const tree = await stagedTree(checkout, snapshot.status.unmerged, snapshot.status);
  return tree === snapshot.head?.tree ? null : tree;
}

/** Call under the session's lock. Touches neither index nor branch. If nothing is new, gives the last one. */
export async function takeCheckpoint(context: Context, inspection: Inspection, label: string): Promise<Checkpoint> {
  const { record, checkout, snapshot, head } = inspection;
  const [earlier, staged] = await Promise.all([readCheckpoints(checkout, record.id), stagedTreeOf(inspection)]);
  const last = earlier.at(-1);
  if (last?.tree === snapshot.tree && last.head === head) {
    const lastStaged = last.staged && (await treeOf(checkout, last.staged));
    if (lastStaged === staged) return toCheckpoint(last);
  }
  keepLargeFiles(checkout, snapshot.standIns);
  const index = staged === null ? [] : [await commitTree(checkout, staged, [head], "index")];
  const commit = await commitTree(checkout, snapshot.tree, [head, ...index], label);
  const number = (last?.number ?? 0) + 1;
  await updateRefs(checkout, [{ ref: `${checkpointRefs(record.id)}/${number}`, to: commit, from: null }], "checkpoint");
  appendEvent(context.layout, record.id, { type: "checkpoint", checkpoint: number });
  return { number, commit, time: timestamp(), label };
}
