import { readBlobs } from "../../base/git/blobs.ts";
import { treeOf } from "../../base/git/commits.ts";
import { HarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { RunRules } from "../../base/model/start.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { parseTable, tableOf } from "../provision/install/manifests.ts";
import { checksOfRun } from "./required.ts";
import { verdictOf } from "./verdict.ts";

/** Says so if the command only names a package script that is missing. npm then ends as it does when a test fails. */
async function missingScript(context: Context, commit: string, command: string): Promise<string | null> {
  const name = /^(?:p?npm run|(?:p?npm|yarn)(?= test$)) ([\w:.-]+)$/.exec(command)?.[1];
  if (name === undefined) return null;
  const [manifest = ""] = (await readBlobs(requireRepository(context), [`${commit}:package.json`])).values();
  const script = tableOf(parseTable(".json", manifest).scripts)[name];
  // `npm init` writes a script that only fails.
  const exists = typeof script === "string" && !script.includes("no test specified");
  return exists ? null : `No committed package.json has a working "${name}" script.`;
}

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
      if (failure === null) continue;
      const cause = ending === "unrunnable" ? failure : await missingScript(context, commit, command);
      if (cause !== null) {
        throw new HarnessError("check-failed", `The check cannot run, so no task was started. ${cause}`, [
          "Correct it, or install what it needs. It runs on a fresh checkout, without uncommitted files.",
          "To find this project's check: gz-ia init",
          "If the tasks are to make it work, add --no-baseline.",
        ]);
      }
      warnOf(context, {
        message: `The base already fails its check, before any task has changed it. ${failure}`,
        hints: ["The tasks start all the same. None passes until that is mended."],
      });
    }
  }
}
