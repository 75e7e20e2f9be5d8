import { dateAndTime, parseDuration } from "../../../base/model/duration.ts";
import type { Checkpoint } from "../../../base/model/review.ts";
import { handleOf } from "../../../base/model/session.ts";
import { printable, printableLine, shortId } from "../../../base/model/text.ts";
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
  checkpoints(add) {
    add("List the snapshots taken after each turn and each run", "checkpoints fix")
      .argument("<id>", ID_HELP)
      .action(async (id, { json }, self) => {
        const checkpoints = await (await harnessOf(self)).checkpoints(id);
        if (json) return printJson({ checkpoints });
        if (checkpoints.length === 0) return tell("No checkpoints yet.");
        const { table } = await import("../render/table.ts");
        const lines = await table<Checkpoint>(checkpoints, [
          { title: "NUMBER", text: ({ number }) => String(number) },
          { title: "TAKEN", text: ({ time }) => dateAndTime(time) },
          { title: "COMMIT", text: ({ commit }) => shortId(commit) },
          { title: "WHEN", text: ({ label }) => label, shrinksTo: 10 },
        ]);
        print(...lines);
      });
  },

  rewind(add) {
    add("Return a session's files, index and branch to a checkpoint", "rewind fix 2")
      .argument("<id>", ID_HELP)
      .argument("<checkpoint>", "its number or commit")
      .action(async (id, checkpoint, { json }, self) => {
        const before = await (await harnessOf(self)).rewind(id, checkpoint);
        if (json) return printJson({ before });
        print(printableLine(`Rewound ${id} to checkpoint ${checkpoint}. How it was is checkpoint ${before.number}.`));
      });
  },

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

  restore(add) {
    add("Bring back a deleted or swept session, uncommitted files included", "restore fix")
      .argument("<id>", ID_HELP)
      .action(async (id, { json }, self) => {
        const session = await (await harnessOf(self)).restore(id);
        if (json) printJson(session);
        else print(printableLine(`Session ${handleOf(session)} is at ${session.path}`));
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
};
