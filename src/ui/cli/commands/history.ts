import { type Operation, operationInWords, type Reversal, timeOf } from "../../../base/model/history.ts";
import { printableLine } from "../../../base/model/text.ts";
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

export const HISTORY_COMMANDS: Commands = {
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
};
