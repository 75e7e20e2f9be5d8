import { commentLines } from "./comment.ts";
import { evidenceLine } from "./evidence.ts";
import type { Account, ChangedFile, Review } from "./review.ts";
import { handleOf } from "./session.ts";
import { CONTEXT_HEADING } from "./task-list.ts";
import { listOf, plural, printable, printableLine, shortId } from "./text.ts";

export function sizeInWords(files: Pick<ChangedFile, "additions" | "deletions">[]): string {
  const total = (side: "additions" | "deletions"): number => files.reduce((sum, file) => sum + file[side], 0);
  return `${plural(files.length, "file")}, +${total("additions")} -${total("deletions")}`;
}

export function fileTable(files: ChangedFile[]): string[] {
  const sizes = files.map(({ binary, additions, deletions }) => (binary ? "binary" : `+${additions} -${deletions}`));
  const sizeWidth = sizes.reduce((widest, size) => Math.max(widest, size.length), 0);
  const statusWidth = files.reduce((widest, { status }) => Math.max(widest, status.length), 0);
  return files.map(({ status, path, oldPath }, index) => {
    const name = oldPath === undefined ? path : `${oldPath} -> ${path}`;
    return `  ${status.padEnd(statusWidth)}  ${sizes[index]?.padEnd(sizeWidth)}  ${printableLine(name)}`;
  });
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ["", title, ...lines] : [];
}

/** Indented, and without its middle if it is long. */
function passage(text: string | null | undefined, most = 60): string[] {
  const lines = text?.trim() ? printable(text.trim()).split("\n") : [];
  const left = lines.length - most;
  const shown = left > 1 ? lines.toSpliced(most / 2, left, `[${left} more lines]`) : lines;
  return shown.map((line) => `  ${line}`.trimEnd());
}

function checkLines({ check, checkOutput }: Account): string[] {
  if (check === null) return [];
  const named = (label: string, names: string[] = []): string[] =>
    names.length > 0 ? [`${label}: ${listOf(names)}`] : [];
  const facts = [
    check.status === "outdated" ? "outdated: its files have changed since" : evidenceLine(check),
    ...check.concerns.filter(({ kind }) => kind !== "unproven").map(({ text }) => `! ${text}`),
    ...named("Fail without the change", check.tests?.proving),
    ...named("Fail on the base too", check.tests?.inherited),
    ...check.failures.flatMap(({ name, message }, index) => [
      `Failing: ${name}`,
      ...(index < 5 ? passage(message, 10) : []),
    ]),
  ];
  return [
    ...section(
      `Check: ${printableLine(check.command)}`,
      facts.map((fact) => `  ${printable(fact)}`),
    ),
    ...section("What the check printed", passage(checkOutput, check.failures.length > 0 ? 16 : 60)),
  ];
}

export function accountLines(account: Account): string[] {
  const { prompt, task, finalMessage, needs, check } = account;
  // The check's section says why it failed, or is in doubt.
  const isTold =
    needs === null ||
    ["review", "concern"].includes(needs.kind) ||
    (needs.kind === "failure" && check?.status === "failed");
  return [
    ...section("Task", passage((prompt ?? task)?.split(`\n\n${CONTEXT_HEADING}`, 1)[0])),
    ...section("Answer", passage(finalMessage && needs?.text.includes(finalMessage) && !isTold ? null : finalMessage)),
    ...section(`Needs you (${needs?.kind})`, passage(isTold ? null : needs.text)),
    ...checkLines(account),
  ];
}

export const sessionLine = ({ id, name }: Pick<Review, "id" | "name">): string =>
  `Session   ${name === null ? id : `${printableLine(name)} (${id})`}`;

/** The review document up to its diff, safe for a terminal. */
export function reviewHeading(review: Review): string {
  const { files, commits, warnings } = review;
  return [
    sessionLine(review),
    `Branch    ${review.branch}`,
    `Base      ${shortId(review.baseCommit)}`,
    `Snapshot  ${review.snapshot}`,
    ...accountLines(review),
    ...section(
      review.commitCount > commits.length
        ? `Commits (the newest ${commits.length} of ${review.commitCount})`
        : `Commits (${commits.length})`,
      commits.map((commit) => `  ${shortId(commit.id)}  ${printableLine(commit.subject)}`),
    ),
    ...(files.length > 0 ? section(`Changes (${sizeInWords(files)})`, fileTable(files)) : ["", "No changes."]),
    ...section(
      "Warnings",
      warnings.map((warning) => `  ! ${printableLine(warning)}`),
    ),
    ...section(`Comments (${review.comments.length})`, review.comments.flatMap(commentLines)),
    ...review.repairs.flatMap(({ summary, diff }) =>
      section(`Repair that lands with it in the train: ${printableLine(summary)}`, [printable(diff).trimEnd()]),
    ),
    "",
  ].join("\n");
}

export function truncationNote(review: Review): string {
  return review.truncated ? `\nThe diff is cut short here. See all of it: gz-ia diff ${handleOf(review)}\n` : "";
}

/** The standard review document, as `session read` prints it into a pipe. */
export function reviewText(review: Review): string {
  return `${reviewHeading(review)}${review.diff && `\n${printable(review.diff)}`}${truncationNote(review)}`;
}
