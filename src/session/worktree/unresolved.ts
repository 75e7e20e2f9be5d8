import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { handleOf } from "../../base/model/session.ts";
import type { Inspection } from "./inspection.ts";
import { enterWorktree } from "./unfinished-command.ts";

export function refuseUnresolved({ record, unfinished, unresolved }: Inspection): void {
  const handle = handleOf(record);
  const files = unresolved.map(fromRaw);
  const there = unfinished?.enter ?? enterWorktree(record);
  if (files.length > 0) {
    throw new HarnessError(
      "conflict",
      `Session ${handle} has unresolved conflicts.`,
      [
        `Resolve them, leaving no <<<<<<< marker, and \`git add\` them: ${there}`,
        ...(record.provider ? [hint("Or hand them to its agent", ["gz-ia", "sync", handle, "--resolve"])] : []),
        ...(unfinished ? [`Or give up: ${unfinished.abort}`] : []),
      ],
      files,
    );
  }
  if (unfinished === null || unfinished.name === "merge") return;
  throw new HarnessError("refused", `Session ${handle} is in the middle of a ${unfinished.name}.`, [
    `Finish it there: ${there}`,
    `Or give it up: ${unfinished.abort}`,
  ]);
}
