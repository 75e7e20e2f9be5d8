import { callingSession } from "../../../core/context/caller.ts";
import type { Context } from "../../../core/context/context.ts";
import { readComments, type StoredComment } from "../../../core/store/comments.ts";

/** A session's comments, less those from a forge that the caller, if it is an agent, has not been sent. */
export function visibleComments(context: Context, id: string): StoredComment[] {
  const comments = readComments(context.layout, id);
  const released = comments.filter(({ withheld }) => !withheld);
  if (released.length === comments.length) return comments;
  return context.answersAgent || callingSession(context) !== null ? released : comments;
}
