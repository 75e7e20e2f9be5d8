import type { CheckOutcome } from "../../../base/model/check.ts";
import { exitStatusOf } from "../../../base/model/error.ts";
import { handleOf } from "../../../base/model/session.ts";
import { printable } from "../../../base/model/text.ts";
import { type Commands, harnessOf, ID_HELP } from "../command.ts";
import { errorLines, print, printJson } from "../terminal.ts";

function outcomeLine(outcome: CheckOutcome): string {
  const { check, error } = outcome;
  if (error) return `${handleOf(outcome)}: not checked. ${errorLines(error).join("\n")}`;
  return printable(`${handleOf(outcome)}: ${check?.failure ?? `The check passed: ${check?.command}`}`);
}

export const ATTEMPT_COMMANDS: Commands = {
  check(add) {
    add(
      "Run the check on each session's merged result, and record it",
      "check fix",
      'check api docs --command "npm test"',
    )
      .argument("<ids...>", ID_HELP)
      .option("--command <command>", "a shell command (default: the session's check, or the configured one)")
      .action(async (ids, { command, json }, self) => {
        const results = await (await harnessOf(self)).check(ids, { command });
        if (json) printJson({ results });
        else print(...results.map(outcomeLine));
        const hasFailed = results.some(({ check }) => check?.status === "failed");
        const code = hasFailed ? "check-failed" : results.find(({ error }) => error)?.error?.code;
        if (code) process.exitCode = exitStatusOf(code);
      });
  },

  compare(add) {
    add("Set attempts side by side: check, size, cost, time, and where they differ", "compare fix-claude fix-codex")
      .argument("<ids...>", ID_HELP)
      .action(async (ids, { json }, self) => {
        const comparison = await (await harnessOf(self)).compare(ids);
        if (json) printJson(comparison);
        else print(...(await (await import("../render/comparison.ts")).comparisonLines(comparison)));
      });
  },
};
