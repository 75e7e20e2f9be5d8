import { posix } from "node:path";
import { readBlobs } from "../../../base/git/blobs.ts";
import { pathChangesBetween, renamesBetween, type TreeChange } from "../../../base/git/diff.ts";
import { hunksBetween } from "../../../base/git/hunks.ts";
import { resolveRevision, updateRefs } from "../../../base/git/refs.ts";
import { type Checkout, fromRaw } from "../../../base/git/run.ts";
import type { Comment, NewComment } from "../../../base/model/comment.ts";
import { HarnessError, hint } from "../../../base/model/error.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { handleOf } from "../../../base/model/session.ts";
import { plural } from "../../../base/model/text.ts";
import type { Anchor, StoredComment } from "../../../core/store/comments.ts";
import { sessionRefs } from "../../../core/store/layout.ts";
import { followLines, type LineRange } from "./follow-lines.ts";

const MOST_LINES = 500;

async function blobAt(at: Checkout, tree: string, path: string): Promise<string | null> {
  const object = await resolveRevision(at, `${tree}:${path}`);
  return object !== null && (await resolveRevision(at, `${object}^{blob}`)) ? object : null;
}

/** Null for a file that is binary, or too large to read. */
export async function linesOfBlob(at: Checkout, blob: string): Promise<string[] | null> {
  const text = (await readBlobs(at, [blob])).get(blob);
  if (text === undefined || text.includes("\0")) return null;
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** Ties a comment to lines of `tree`, and keeps that tree. */
export async function anchorIn(
  at: Checkout,
  record: SessionRecord,
  tree: string,
  place: Omit<NewComment, "text">,
): Promise<Anchor> {
  const { line: first, endLine: last = first } = place;
  const path = posix.normalize(place.path);
  const refuse = (message: string): never => {
    throw new HarnessError("usage", message, [hint("See its files", ["gz-ia", "read", handleOf(record)])]);
  };
  const isInside = !/^(\/|\.\.?(\/|$))|\0/.test(path);
  const blob = isInside ? await blobAt(at, tree, path) : null;
  const wasDeleted = isInside && blob === null && (await blobAt(at, record.baseCommit ?? tree, path)) !== null;
  if (blob === null && (!wasDeleted || first !== undefined)) refuse(`Session ${handleOf(record)} has no file ${path}.`);
  let code = "";
  if (first === undefined && last !== undefined) refuse("A last line needs a first one.");
  if (blob !== null && first !== undefined && last !== undefined) {
    const lines =
      (await linesOfBlob(at, blob)) ?? refuse(`${path} is binary or over 4 MB, so comment on it as a whole.`);
    if (![first, last].every(Number.isInteger) || first < 1 || last < first || last > lines.length)
      refuse(
        `${path} has ${plural(lines.length, "line")}, so not ${first === last ? `line ${first}` : `lines ${first} to ${last}`}.`,
      );
    if (last - first >= MOST_LINES) refuse(`A comment covers at most ${MOST_LINES} lines.`);
    code = lines.slice(first - 1, last).join("\n");
  }
  await updateRefs(at, [{ ref: `${sessionRefs(record.id)}/comments/${tree}`, to: tree }], "comment");
  return { tree, path, blob, lines: first === undefined || last === undefined ? null : { first, last }, code };
}

/** Where a comment's file and lines are now. */
export interface CommentPosition {
  path: string;
  blob: string | null;
  lines: LineRange | null;
}

async function changesByOldPath(at: Checkout, from: string, to: string): Promise<Map<string, TreeChange>> {
  const changes = await pathChangesBetween(at, from, to);
  const renames = changes.some(({ status }) => status === "deleted") ? await renamesBetween(at, from, to) : [];
  return new Map([...changes, ...renames].map((change) => [fromRaw(change.oldPath ?? change.path), change]));
}

/** Gives the function that finds an anchor in `tree`, or null if its file is gone or its lines have changed. */
export function placesIn(at: Checkout, tree: string): (anchor: Anchor) => Promise<CommentPosition | null> {
  const changesSince = new Map<string, Promise<Map<string, TreeChange>>>();
  return async (anchor) => {
    if (!changesSince.has(anchor.tree)) changesSince.set(anchor.tree, changesByOldPath(at, anchor.tree, tree));
    const change = (await changesSince.get(anchor.tree))?.get(anchor.path);
    if (change === undefined) return anchor;
    if (anchor.blob === null || change.status === "deleted" || change.status === "type-changed") return null;
    const file = { path: fromRaw(change.path), blob: change.newId };
    if (anchor.lines === null) return { ...file, lines: null };
    const [hunks, before, after] = await Promise.all([
      hunksBetween(at, anchor.blob, change.newId),
      linesOfBlob(at, anchor.blob),
      linesOfBlob(at, change.newId),
    ]);
    const lines = before && after && followLines(anchor.lines, hunks, before, after);
    return lines && { ...file, lines };
  };
}

export function toComment(
  { id, author, text, time, anchor, state, replies }: StoredComment,
  place: CommentPosition | null,
): Comment {
  return {
    id,
    path: place?.path ?? anchor?.path ?? null,
    line: place?.lines?.first ?? null,
    endLine: place?.lines?.last ?? null,
    text,
    author,
    state: anchor !== null && place === null && state !== "resolved" ? "outdated" : state,
    isUnsent: state === "open",
    snapshot: anchor?.tree ?? null,
    replies: replies.map((reply) => ({ author: reply.author, text: reply.text, time: reply.time })),
    time,
    code: anchor?.code ?? "",
  };
}
