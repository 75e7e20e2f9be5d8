import { dateAndTime } from "../../../base/model/duration.ts";
import { type Operation, operationInWords, type Reversal, timeOf } from "../../../base/model/history.ts";
import type { Checkpoint } from "../../../base/model/review.ts";
import { handleOf } from "../../../base/model/session.ts";
import { printableLine, shortId } from "../../../base/model/text.ts";
import { type Commands, harnessOf, ID_HELP } from "../command.ts";
import { print, printJson, tell } from "../terminal.ts";

const DRY_RUN_OPTION = ["--dry-run", "say what would be taken back"] as const;

function showReversal({ operation }: Reversal, dryRun = false): void {
  print(printableLine(`${dryRun ? "Would take" : "Took"} back the ${operationInWords(operation)}.`));
}

function stateInWords({ undone, nextToUndo }: Operation): string {
  if (undone) return "undone";
  return nextToUndo ? "next to undo" : "";
}

export const GO_BACK_COMMANDS: Commands = {
  undo(add) {
    add(
      "Take back the last get or delete, another operation, or one session's work",
      "undo",
      "undo fix",
      "undo 1a2b3c4d --dry-run",
    )
      .argument("[operation]", "its id from gz-ia history, or a session to take out of your branch")
      .option("--no-check", "with a session: do not check what remains")
      .option(...DRY_RUN_OPTION)
      .action(async (operation, { dryRun, check, json }, self) => {
        const reversal = await (await harnessOf(self)).undo({ operation, dryRun, check });
        if (json) return printJson(reversal);
        showReversal(reversal, dryRun);
        if (!dryRun && reversal.undone !== "undo") tell("  Do it again: gz-ia redo");
      });
  },

  redo(add) {
    add("Take back the last undo", "redo")
      .option(...DRY_RUN_OPTION)
      .action(async ({ dryRun, json }, self) => {
        const reversal = await (await harnessOf(self)).redo({ dryRun });
        if (json) printJson(reversal);
        else showReversal(reversal, dryRun);
      });
  },

  history(add) {
    add("List what has been done, newest first", "history", "history fix")
      .argument("[id]", ID_HELP)
      .action(async (id, { json }, self) => {
        const operations = await (await harnessOf(self)).history(id);
        if (json) return printJson({ operations });
        if (operations.length === 0) return tell("No operations yet.");
        const { table } = await import("../render/table.ts");
        const lines = await table<Operation>(operations, [
          { title: "OPERATION", text: ({ id }) => id },
          { title: "DONE", text: timeOf },
          { title: "STATE", text: stateInWords },
          { title: "WHAT", text: ({ summary }) => summary, shrinksTo: 20 },
        ]);
        print(...lines);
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
};
