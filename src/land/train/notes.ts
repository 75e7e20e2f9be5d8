import { listRefs, updateRefs } from "../../base/git/refs.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { readTrainNotes, repairRefs, saveTrainNotes, type TrainNotes } from "../../core/store/train.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";

export const blankNotes = (snapshot: string): TrainNotes => ({
  snapshot,
  place: null,
  agentRepairs: [],
  relocks: [],
  failedTwice: [],
});

/** What is known of a session as it is now. A temporary session that is still on record stays there, to be removed. */
export function notesOf({ layout }: Context, { record, snapshot }: Inspection): TrainNotes {
  const saved = readTrainNotes(layout, record.id);
  if (saved?.snapshot === snapshot.id) return saved;
  const agentRepairs = (saved?.agentRepairs ?? [])
    .filter(({ session }) => session !== null)
    .map((repair) => ({ ...repair, paths: [], with: [{ id: record.id, snapshot: "" }], failure: "it is out of date" }));
  return { ...blankNotes(snapshot.id), agentRepairs };
}

const commitsIn = (notes: TrainNotes | null): string[] => [
  ...new Set([
    ...(notes?.agentRepairs.map(({ before, commit }) => commit ?? before) ?? []),
    ...[...(notes?.relocks ?? []), ...(notes?.place?.repairs ?? [])].map(({ commit }) => commit),
  ]),
];

/** Saves them, and keeps `git gc` off just the commits that they name. */
export async function keepNotes(context: Context, id: string, notes: TrainNotes): Promise<void> {
  const base = requireRepository(context);
  const commits = commitsIn(notes);
  if (commits.join() !== commitsIn(readTrainNotes(context.layout, id)).join()) {
    const stale = [...(await listRefs(base, [repairRefs(id)]))].filter(([, commit]) => !commits.includes(commit));
    const kept = commits.map((commit) => ({ ref: `${repairRefs(id)}/${commit}`, to: commit }));
    await updateRefs(base, [...kept, ...stale.map(([ref]) => ({ ref, to: null }))], "train");
  }
  saveTrainNotes(context.layout, id, notes);
}
