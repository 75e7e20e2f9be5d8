import { parseDuration } from "../../../base/model/duration.ts";
import { handleOf } from "../../../base/model/session.ts";
import { printable } from "../../../base/model/text.ts";
import type { PruneAction } from "../../../base/model/upkeep.ts";
import { sessionNamer } from "../../../base/model/wording.ts";
import { type Commands, harnessOf, ID_HELP } from "../command.ts";
import { print, printJson, tell } from "../terminal.ts";

const PRUNE_VERBS: Record<PruneAction["action"], [done: string, planned: string]> = {
  removed: ["Removed", "Would remove"],
  archived: ["Archived", "Would archive"],
  expired: ["Erased", "Would erase"],
  kept: ["Kept", "Would keep"],
};

export const CLEAN_UP_COMMANDS: Commands = {
  delete(add) {
    add("Stop sessions and move them to the trash", "delete fix")
      .argument("<ids...>", ID_HELP)
      .action(async (ids, { json }, self) => {
        const sessions = await (await harnessOf(self)).delete(ids);
        if (json) return printJson({ sessions });
        for (const session of sessions) {
          const handle = handleOf(session);
          print(
            session.isWorktree
              ? `Deleted ${handle}. For 30 days you can bring it back: gz-ia restore ${handle}`
              : `Deleted the record of ${handle}.`,
          );
        }
      });
  },

  prune(add) {
    add("Remove unchanged and integrated sessions, and spares; archive those idle for 30 days", "prune --dry-run")
      .option("--dry-run", "show what would happen")
      .option("--older-than <duration>", "keep whatever was used more recently", parseDuration)
      .action(async ({ dryRun, olderThan, json }, self) => {
        const harness = await harnessOf(self);
        const nameOf = await sessionNamer(harness);
        const actions = await harness.prune({ dryRun, olderThanMs: olderThan });
        if (json) return printJson({ actions });
        if (actions.length === 0) return tell("Nothing to remove.");
        for (const { id, action, reason } of actions) {
          print(printable(`${PRUNE_VERBS[action][dryRun ? 1 : 0]}${id ? ` ${nameOf(id)}` : ""}: ${reason}`));
        }
        if (!dryRun) tell("  See what can be restored: gz-ia list --deleted");
      });
  },

  uninstall(add) {
    add("Remove every trace of gz-ia from this repository", "uninstall")
      .option("--force", "even if that erases work which is not integrated")
      .action(async ({ force, json }, self) => {
        await (await harnessOf(self)).uninstall({ force });
        if (json) printJson({ uninstalled: true });
        else print("gz-ia has left this repository.");
      });
  },
};
