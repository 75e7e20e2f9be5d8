import type { SessionRecord } from "../../base/model/record.ts";
import type { Context } from "../../core/context/context.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import { readRecord } from "../../core/store/records.ts";
import { runnerOf } from "../../runners/runner-of.ts";

/**
 * The way to change a session's files, branch or index: under its lock, with its runner's git state brought back
 * before and ours sent in after. A change that throws may have done something, as a merge with conflicts has.
 */
export function changeWorktree<T>(
  context: Context,
  id: string,
  change: (record: SessionRecord) => Promise<T>,
): Promise<T> {
  return withSessionLock(context, id, async () => {
    const record = readRecord(context.layout, id);
    const runner = runnerOf(record);
    await runner.bringBack(context, record);
    try {
      return await change(record);
    } finally {
      await runner.sendIn(context, record);
    }
  });
}
