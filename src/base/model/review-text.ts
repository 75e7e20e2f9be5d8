import { commentLines } from "./comment.ts";
import type { ChangedFile, Review } from "./review.ts";
import { handleOf } from "./session.ts";
import { plural, printable, printableLine, shortId } from "./text.ts";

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

/** The review document up to its diff, safe for a terminal. */
export function reviewHeading(review: Review): string {
  const { id, name, files, commits, warnings } = review;
  return [
    `Session   ${name === null ? id : `${printableLine(name)} (${id})`}`,
    `Branch    ${review.branch}`,
    `Base      ${shortId(review.baseCommit)}`,
    `Snapshot  ${review.snapshot}`,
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
