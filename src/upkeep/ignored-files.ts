import { join } from "node:path";
import type { Checkout } from "../base/git/run.ts";
import type { SessionRecord } from "../base/model/record.ts";
import { isUnbuilt } from "../base/model/record.ts";
import { type Context, requireRepository } from "../core/context/context.ts";
import type { TrashEntry } from "../core/store/trash.ts";
import { filesBeside, trashedCheckout } from "../session/manage/remove/ignored.ts";
import { isWorktreePresent, lookAt } from "../session/worktree/inspect.ts";

/** The ignored files of these worktrees and removed sessions that exist nowhere else. */
export async function ignoredFilesOf(
  context: Context,
  records: SessionRecord[],
  removed: TrashEntry[],
): Promise<string[]> {
  const files: string[] = [];
  const note = async (at: Checkout, snapshot: string, record: SessionRecord): Promise<void> => {
    const paths = isWorktreePresent(at) ? await filesBeside(at, snapshot, record).catch(() => ["."]) : [];
    for (const path of paths) files.push(join(at.workTree, path));
  };
  for (const record of records) {
    const { checkout, snapshot } = await lookAt(context, record);
    await note(checkout, snapshot.tree, record);
  }
  for (const entry of removed.filter(({ record }) => !isUnbuilt(record))) {
    const checkout = trashedCheckout(requireRepository(context), context.layout, entry);
    await note(checkout, entry.removal.snapshot ?? "HEAD", entry.record);
  }
  return files;
}
