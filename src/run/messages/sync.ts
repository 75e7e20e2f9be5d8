import type { SyncResult } from "../../base/model/integration.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { LaunchOptions } from "../../base/model/start.ts";
import type { Context } from "../../core/context/context.ts";
import { syncWithPushed } from "../../land/publish/incoming.ts";

/** `sync`, with conflicts handed to the session's agent if that is asked for. */
export function sync(
  context: Context,
  handle: string,
  options: { resolve?: boolean } & Pick<LaunchOptions, "stdio">,
): Promise<SyncResult> {
  const resolve = async (record: SessionRecord, conflicts: string[]): Promise<void> =>
    (await import("./resolve-conflicts.ts")).handToAgent(context, record, conflicts, options.stdio);
  return syncWithPushed(context, handle, options.resolve ? { resolve } : {});
}
