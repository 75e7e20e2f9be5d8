import { timeInWords } from "../../../base/model/duration.ts";
import type { Attempt, Comparison } from "../../../base/model/review.ts";
import { handleOf, STOP_WORDS } from "../../../base/model/session.ts";
import type { Column } from "../../../base/model/table.ts";
import { listOf, plural, printableLine } from "../../../base/model/text.ts";
import { table } from "./table.ts";

const COLUMNS: Column<Attempt>[] = [
  { title: "SESSION", text: handleOf, shrinksTo: 12 },
  { title: "AGENT", text: ({ provider }) => provider ?? "", expendable: 2 },
  {
    title: "STATE",
    text: ({ state, stopReason }) => (stopReason ? `${state}: ${STOP_WORDS[stopReason]}` : state),
    shrinksTo: 10,
  },
  {
    title: "CHECK",
    text: ({ check }) => (check ? `${check.status}${check.attempts > 1 ? ` (${check.attempts} attempts)` : ""}` : ""),
  },
  {
    title: "SIZE",
    text: ({ change }) => (change ? `${plural(change.files, "file")} +${change.additions} -${change.deletions}` : ""),
  },
  { title: "COST", text: ({ usage }) => (usage.costUsd > 0 ? `$${usage.costUsd.toFixed(2)}` : "") },
  { title: "TOKENS", text: ({ usage }) => String(usage.inputTokens + usage.outputTokens || ""), expendable: 1 },
  { title: "TIME", text: ({ durationMs }) => timeInWords(durationMs) },
];

export async function comparisonLines({ sessions, files, same }: Comparison): Promise<string[]> {
  type File = Comparison["files"][number];
  const versionIn = (id: string, { versions }: File): string =>
    String(versions.findIndex((ids) => ids.includes(id)) + 1 || "-");
  const matrix = await table<File>(files, [
    { title: "FILE", text: ({ path }) => path, shrinksTo: 20 },
    ...sessions.map((session) => ({
      title: printableLine(handleOf(session)),
      text: (file: File) => versionIn(session.id, file),
    })),
  ]);
  return [
    ...(await table(sessions, COLUMNS)),
    "",
    ...(files.length > 0
      ? [...matrix, "", "Equal numbers are equal contents, and - is unchanged."]
      : ["They differ in no file."]),
    ...(same.length > 0 ? [printableLine(`The same in all: ${listOf(same)}`)] : []),
  ];
}
