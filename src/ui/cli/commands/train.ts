import { exitStatusOf } from "../../../base/model/error.ts";
import { handleOf } from "../../../base/model/session.ts";
import { plural, printable, printableLine } from "../../../base/model/text.ts";
import { isAboard, type Train } from "../../../base/model/train.ts";
import { type Commands, harnessOf, ID_HELP } from "../command.ts";
import { print, printJson, tell } from "../terminal.ts";

function showTrain({ sessions, runs, checked }: Train): void {
  if (sessions.length === 0) {
    tell("No finished session has passed its check and has work to give. See them: gz-ia list");
    return;
  }
  for (const { repairs } of sessions)
    for (const { summary, diff } of repairs) print(`Repair: ${printableLine(summary)}`, printable(diff));
  for (const session of sessions) {
    const detail = session.why ?? session.repairs.map(({ summary }) => summary).join("; ");
    print(printableLine(`${session.status.padEnd(9)} ${handleOf(session)}${detail && `: ${detail}`}`));
  }
  const aboard = sessions.filter(isAboard).length;
  if (aboard === 0) return;
  const checks = runs === 0 ? "No check had to run" : `That took ${plural(runs, "run")} of the check`;
  print(
    checked ? `${plural(aboard, "session")} can land together. ${checks}.` : "They have not been checked together.",
  );
  const others = sessions.length > aboard ? "; the rest are left out" : "";
  tell(`  Land what passes${others}: gz-ia get --passing`);
}

export const TRAIN_COMMANDS: Commands = {
  train(add) {
    add(
      "Merge sessions on top of your branch, check the whole and have clashes repaired; moves no branch",
      "train",
      "train --except risky",
    )
      .argument("[ids...]", `${ID_HELP}; default: every finished session whose check passed`)
      .option("--except <ids...>", "leave these out")
      .option("--no-repair", "start no agent")
      .option("--dry-run", "merge only: run no check and start no agent")
      .action(async (ids, { except, repair, dryRun, json }, self) => {
        const train = await (await harnessOf(self)).train({ ids, except, repair, dryRun });
        if (json) printJson(train);
        else showTrain(train);
        const left = train.sessions.filter((session) => !isAboard(session));
        if (left.length > 0)
          process.exitCode = exitStatusOf(
            left.some(({ status }) => status === "conflicts") ? "conflict" : "check-failed",
          );
      });
  },
};
