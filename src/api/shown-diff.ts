import { HarnessError } from "../base/model/error.ts";
import type { Harness } from "../base/model/harness.ts";
import type { ChangedFile } from "../base/model/review.ts";

/**
 * `expect` holds only the diff's end. Its start moves with an undo or a change of branch, and the same snapshot then
 * brings other work. Gives the diff's files.
 */
export async function requireSameStart(harness: Harness, id: string, from: string): Promise<ChangedFile[]> {
  const { baseCommit, files } = await harness.read(id, { stat: true, markRead: false });
  if (baseCommit === from) return files;
  throw new HarnessError("refused", "Your branch has moved, or the session was synced, since this diff was shown.", [
    "Look at the latest diff, then try again.",
  ]);
}
