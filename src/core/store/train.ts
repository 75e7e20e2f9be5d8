import { join } from "node:path";
import * as v from "valibot";
import { objectId } from "../../base/model/object-id.ts";
import { TRAIN_STATUSES } from "../../base/model/session.ts";
import { exists, readText, removeTree, writeAtomically } from "../../base/system/files.ts";
import { type Layout, lockFile, sessionRefs, stateFolder } from "./layout.ts";
import { inSession, stateFile } from "./state-file.ts";

const agentRepairSchema = v.object({
  kind: v.picklist(["conflicts", "breaks"]),
  /** The sessions that it is for, as they were. It is void once one of them changes. */
  with: v.array(v.object({ id: v.string(), snapshot: v.string() })),
  /** The branch's commit when it was asked for. */
  onto: objectId,
  /** The files that conflicted. */
  paths: v.array(v.string()),
  /** A commit of the files before the repair. */
  before: objectId,
  /** The name of the temporary session that makes it, until that has been removed. */
  session: v.nullable(v.string()),
  /** The repair, whose parent is `before`, or else why there is none. Neither while it is being made. */
  commit: v.nullable(objectId),
  failure: v.nullable(v.string()),
});

/** What trains have found out about one snapshot of a session. Only the holder of `trainLock` writes it. */
const trainNotesSchema = v.object({
  snapshot: v.string(),
  /** How it fared in the last train. */
  place: v.nullable(
    v.object({
      status: v.picklist(TRAIN_STATUSES),
      with: v.array(v.string()),
      why: v.nullable(v.string()),
      repairs: v.array(v.object({ commit: objectId, summary: v.string() })),
    }),
  ),
  agentRepairs: v.array(agentRepairSchema),
  /** Commits with lock files that a tool wrote again, each under a hash of what the tool was given. */
  relocks: v.array(v.object({ key: v.string(), commit: objectId })),
  /** Trees that failed a second time with this session last, so that the failure is not flaky. */
  failedTwice: v.array(objectId),
});

export type AgentRepair = v.InferOutput<typeof agentRepairSchema>;
export type TrainNotes = v.InferOutput<typeof trainNotesSchema>;

const notesFile = stateFile(inSession("train.json"), trainNotesSchema);
export const readTrainNotes = notesFile.read;

export const trainLock = (layout: Layout): string => lockFile(layout, `train-${encodeURIComponent(layout.baseGitDir)}`);
export const repairRefs = (id: string): string => `${sessionRefs(id)}/repairs`;

export function saveTrainNotes(layout: Layout, id: string, notes: TrainNotes): void {
  if (exists(stateFolder(layout, id))) notesFile.save(layout, id, notes);
}

/** Held for the whole of a `train`, also while it waits for an agent. */
export const repairLock = (layout: Layout): string => `${trainLock(layout)}.repair`;

const dueFile = (layout: Layout): string => join(layout.home, `train-due-${encodeURIComponent(layout.baseGitDir)}`);

/** A train is to be built once the queue is empty. `id` is the last session of the list that asks for it. */
export const markTrainDue = (layout: Layout, id: string): void => writeAtomically(dueFile(layout), id);

export const readTrainDue = (layout: Layout): string | null => readText(dueFile(layout));

/** A list that has been handed in since keeps its mark. */
export function clearTrainDue(layout: Layout, id: string): void {
  if (readTrainDue(layout) === id) removeTree(dueFile(layout));
}
