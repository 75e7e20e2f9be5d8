import { printable, printableLine } from "./text.ts";

/** The author of what a human writes. An agent's is `agent:<provider>`. */
export const DEVELOPER = "developer";

export interface Reply {
  author: string;
  text: string;
  time: string;
}

export interface Comment extends Reply {
  id: string;
  /** The file's present name. Null for a comment on the session as a whole. */
  path: string | null;
  /** Where its lines are now, from 1. Null for a comment on a whole file, and once the lines have changed. */
  line: number | null;
  endLine: number | null;
  /** The lines as they were when it was made. */
  code: string;
  state: "open" | "sent" | "resolved" | "outdated";
  /** The next `sendComments` takes it, also if it is outdated. */
  isUnsent: boolean;
  /** The snapshot that it was made on. */
  snapshot: string | null;
  replies: Reply[];
}

export interface NewComment {
  /** Relative to the repository's root. */
  path: string;
  line?: number;
  endLine?: number;
  text: string;
  /** The snapshot that the lines were counted in. Default: the present one. */
  snapshot?: string;
}

export function locationOf({ path, line, endLine }: Comment): string {
  return `${path ?? "the session"}${line === null ? "" : `:${line}`}${endLine === line ? "" : `-${endLine}`}`;
}

/** Safe for a terminal. */
export function commentLines(comment: Comment): string[] {
  const said = ({ author, text }: Reply): string =>
    `      ${printableLine(author)}: ${printable(text).replaceAll("\n", "\n        ")}`;
  return [
    `  ${comment.id}  ${printableLine(locationOf(comment))}  (${comment.state})`,
    ...[comment, ...comment.replies].map(said),
  ];
}

/** Reads `path`, `path:12` or `path:12-20`. */
export function parsePlace(place: string): Pick<NewComment, "path" | "line" | "endLine"> {
  const [, path, line, endLine = line] = place.match(/^(.+):(\d+)(?:-(\d+))?$/s) ?? [];
  return path === undefined ? { path: place } : { path, line: Number(line), endLine: Number(endLine) };
}
