import { changesBetween, streamDiff, toChangedFile } from "../../base/git/diff.ts";
import type { Checkout } from "../../base/git/run.ts";
import type { Repair } from "../../base/model/review.ts";
import type { TrainNotes } from "../../core/store/train.ts";

const DIFF_LIMIT = 1024 * 1024;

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
