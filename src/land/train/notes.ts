import { scratchCommit } from "../../base/git/commits.ts";
import { changesBetween, streamDiff, toChangedFile } from "../../base/git/diff.ts";
import { listRefs, updateRefs } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import type { Repair } from "../../base/model/train.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { readTrainNotes, repairRefs, saveTrainNotes, type TrainNotes } from "../../core/store/train.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";

const DIFF_LIMIT = 1024 * 1024;

/** What is known of a session as it is now. A temporary session that is still on record stays there, to be removed. */
export function notesOf({ layout }: Context, { record, snapshot }: Inspection): TrainNotes {
  const saved = readTrainNotes(layout, record.id);
  if (saved?.snapshot === snapshot.id) return saved;
  const agentRepairs = (saved?.agentRepairs ?? [])
    .filter(({ session }) => session !== null)
    .map((repair) => ({ ...repair, paths: [], with: [{ id: record.id, snapshot: "" }], failure: "it is out of date" }));
  return { snapshot: snapshot.id, place: null, agentRepairs, relocks: [], failedTwice: [] };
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

/** A change from one tree to another, as a commit that reaches nothing else. The same change gives the same commit. */
export async function commitOfChange(at: Checkout, from: string, to: string): Promise<string> {
  return scratchCommit(at, to, [await scratchCommit(at, from, [])]);
}

/** The repairs that a session had in the last train, to be read. */
export function describeRepairs(at: Checkout, notes: TrainNotes | null): Promise<Repair[]> {
  const describe = async ({ commit, summary }: Pick<Repair, "commit" | "summary">): Promise<Repair> => {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of streamDiff(at, `${commit}^`, commit, "readable")) {
      chunks.push(chunk);
      size += chunk.length;
      if (size < DIFF_LIMIT) continue;
      chunks.push(Buffer.from(`\nThe rest is left out. See all of it: git show ${commit}\n`));
      break;
    }
    const files = (await changesBetween(at, `${commit}^`, commit)).map(toChangedFile);
    return { commit, summary, files, diff: Buffer.concat(chunks).toString() };
  };
  return Promise.all(notes?.place?.repairs.map(describe) ?? []);
}
