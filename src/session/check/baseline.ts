import { treeOf } from "../../base/git/commits.ts";
import { HarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { RunRules } from "../../base/model/start.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { checksOfRun } from "./required.ts";
import { verdictOf } from "./verdict.ts";

/** Checks the commit that a list of tasks starts from, once for each command. Throws if one of them cannot run at all. */
export async function checkBaseline(
  context: Context,
  tasks: { record: SessionRecord; request: RunRules }[],
): Promise<void> {
  const asked = new Set<string>();
  for (const { record, request: rules } of tasks) {
    const { baseCommit: commit, runner, sandboxed, network } = record;
    if (commit === null || rules.baseline === false) continue;
    for (const command of (await checksOfRun(context, record, rules))?.commands ?? []) {
      const question = { command, commit, place: { runner, sandboxed, network } };
      if (asked.has(JSON.stringify(question))) continue;
      if (asked.size === 0)
        context.notify({ level: "info", message: "Checking the commit that the tasks start from." });
      asked.add(JSON.stringify(question));
      const tree = await treeOf(requireRepository(context), commit);
      const { failure, ending } = await verdictOf(context, { ...question, tree }, { output: "on-failure" });
      if (ending === "unrunnable") {
        throw new HarnessError("check-failed", `The check cannot run, so no task was started. ${failure}`, [
          "Correct it, or install what it needs. It runs on a fresh checkout, without uncommitted files.",
          "If the tasks are to make it work, add --no-baseline.",
        ]);
      }
      if (failure === null) continue;
      warnOf(context, {
        message: `The base already fails its check, before any task has changed it. ${failure}`,
        hints: ["The tasks start all the same. None passes until that is mended."],
      });
    }
  }
}
