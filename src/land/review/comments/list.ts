import type { Comment } from "../../../base/model/comment.ts";
import { hasWorktree, type SessionRecord } from "../../../base/model/record.ts";
import { callingSession } from "../../../core/context/caller.ts";
import { type Context, requireRepository } from "../../../core/context/context.ts";
import { findSession } from "../../../core/context/lookup.ts";
import { readComments, type StoredComment } from "../../../core/store/comments.ts";
import { lookAt } from "../../../session/worktree/inspect.ts";
import { requireObjectId } from "../file-diffs.ts";
import { type CommentPosition, placesIn, toComment } from "./anchor.ts";

export interface PlacedComment {
  comment: Comment;
  place: CommentPosition | null;
}

/** A session's comments, less those from a forge that the caller, if it is an agent, has not been sent. */
export function visibleComments(context: Context, id: string): StoredComment[] {
  const comments = readComments(context.layout, id);
  const released = comments.filter(({ withheld }) => !withheld);
  if (released.length === comments.length) return comments;
  return context.answersAgent || callingSession(context) !== null ? released : comments;
}

/** A session's comments, each where it is in `tree`: by default, the session's files as they are now. */
export async function placeComments(context: Context, record: SessionRecord, tree?: string): Promise<PlacedComment[]> {
  const stored = visibleComments(context, record.id);
  if (stored.length === 0) return [];
  const now = tree ?? (hasWorktree(record) ? (await lookAt(context, record)).snapshot.tree : null);
  const find = now === null ? null : placesIn(requireRepository(context), now);
  const placed: PlacedComment[] = [];
  for (const comment of stored) {
    const place = comment.anchor && (find ? await find(comment.anchor) : comment.anchor);
    placed.push({ comment: toComment(comment, place), place });
  }
  return placed;
}

export async function commentsOn(context: Context, record: SessionRecord, tree?: string): Promise<Comment[]> {
  return (await placeComments(context, record, tree)).map(({ comment }) => comment);
}

export function listComments(context: Context, handle: string, snapshot?: string): Promise<Comment[]> {
  if (snapshot !== undefined) requireObjectId(snapshot);
  return commentsOn(context, findSession(context, handle), snapshot);
}
