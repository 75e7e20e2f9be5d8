import { evidenceLine } from "../../../base/model/evidence.ts";
import { fileTable, sizeInWords } from "../../../base/model/review-text.ts";
import { handleOf } from "../../../base/model/session.ts";
import type { RunResult } from "../../../base/model/start.ts";
import { printable, printableLine } from "../../../base/model/text.ts";
import { nextSteps, stepLines } from "./next-steps.ts";

const LISTED_FILES = 15;

/** What changed, and the commands to type next. */
export function runSummary(result: RunResult): string[] {
  const { session, exitCode } = result;
  const passed = exitCode === 0 && session.check?.status === "passed" ? session.check : null;
  if (passed === null) return changeLines(result);
  const evidence = [...(passed.tests ? [evidenceLine(passed)] : []), ...passed.concerns.map(({ text }) => text)];
  const lines = [`The check passed: ${passed.command}`, ...evidence.map((line) => `  ${line}`)];
  return [...lines.map(printableLine), ...changeLines(result)];
}

function changeLines({ session, exitCode, files }: RunResult): string[] {
  const title = `Session ${handleOf(session)}`;
  const steps = stepLines(nextSteps(session));
  if (session.waitingFor)
    return [printableLine(`${title} is ${session.state}, and waits for ${session.waitingFor}`), ...steps];
  if (session.question) return [printable(`${title} asks: ${session.question}`), ...steps];
  if (exitCode === null && session.failure) return [printable(`${title}: ${session.failure}`), ...steps];
  if (exitCode === null) return [`${title} is running in the background.`, ...steps];
  const ending = exitCode === 0 ? "" : exitCode === 124 ? " timed out and" : ` ended with status ${exitCode} and`;
  if (!session.isWorktree) return [];
  if (session.state === "no-changes") return [`${title}${ending} changed nothing, so its worktree was removed.`];
  if (session.problem) return [`${title}${ending} is kept, but its changes could not be listed.`];
  if (files.length === 0) return [`${title}${ending} has no changed files.`];
  const more = files.length > LISTED_FILES ? [`  and ${files.length - LISTED_FILES} more`] : [];
  return [
    `${title}${ending} changed ${sizeInWords(files)}:`,
    ...fileTable(files.slice(0, LISTED_FILES)),
    ...more,
    "Next:",
    ...steps,
  ];
}
