import { readBlobs } from "../../base/git/blobs.ts";
import type { TreeChange } from "../../base/git/diff.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";

/** A changed file, before and after. A side is null where the file does not exist, and its blob's id if it is too large. */
export interface ChangedText {
  path: string;
  before: string | null;
  after: string | null;
}

export async function textsOf(at: Checkout, changes: TreeChange[]): Promise<ChangedText[]> {
  const ids = changes.flatMap(({ oldId, newId }) => [oldId, newId]);
  const texts = await readBlobs(at, ids);
  return changes.map(({ path, status, oldId, newId }) => ({
    path: fromRaw(path),
    before: status === "added" ? null : (texts.get(oldId) ?? oldId),
    after: status === "deleted" ? null : (texts.get(newId) ?? newId),
  }));
}
