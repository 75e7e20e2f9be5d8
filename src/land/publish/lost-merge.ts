import { countCommits, hasObject, isAncestor } from "../../base/git/commits.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { readEvents } from "../../core/store/events.ts";

/** A commit that a sync merged and `pushed` has, but that `kept` no longer reach: a rewind or a reset has taken it out. */
export async function lostMerge(
  context: Context,
  { id }: SessionRecord,
  pushed: string,
  kept: string[],
): Promise<string | null> {
  const base = requireRepository(context);
  for (const event of readEvents(context.layout, id).events.toReversed()) {
    if (event.type !== "synced" || !(await hasObject(base, event.commit))) continue;
    const { commit } = event;
    if ((await isAncestor(base, commit, pushed)) && (await countCommits(base, [commit], kept)) > 0) return commit;
  }
  return null;
}
