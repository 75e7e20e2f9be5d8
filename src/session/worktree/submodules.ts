import { GITLINK_MODE, type TreeChange } from "../../base/git/diff.ts";
import { fromRaw } from "../../base/git/run.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import { type Context, warnOf } from "../../core/context/context.ts";

/** Like git, gz-ia moves a submodule's entry and not its checkout. No `session` means the base checkout. */
export function warnOfMovedSubmodules(context: Context, changes: TreeChange[], session?: SessionRecord): void {
  const paths = changes.filter(({ newMode }) => newMode === GITLINK_MODE).map(({ path }) => fromRaw(path));
  if (paths.length === 0) return;
  warnOf(context, {
    message: `The checkout of submodule ${listOf(paths)} has not been moved to its new commit.`,
    hints: [`Move it: ${session ? `gz-ia exec ${handleOf(session)} -- ` : ""}git submodule update --init`],
  });
}
