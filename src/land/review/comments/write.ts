import { resolveRevision } from "../../../base/git/refs.ts";
import { timestamp } from "../../../base/model/clock.ts";
import { type Comment, DEVELOPER, type NewComment, type Reply } from "../../../base/model/comment.ts";
import { HarnessError, hint } from "../../../base/model/error.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { randomId } from "../../../base/system/files.ts";
import { callingRecord, callingSession, requireHuman } from "../../../core/context/caller.ts";
import type { Context } from "../../../core/context/context.ts";
import { findSession } from "../../../core/context/lookup.ts";
import { type StoredComment, updateComments } from "../../../core/store/comments.ts";
import { scanRecords } from "../../../core/store/records.ts";
import { lookAt } from "../../../session/worktree/inspect.ts";
import { anchorIn, placesIn, toComment } from "./anchor.ts";
import { commentsOn, visibleComments } from "./list.ts";

export const LIMITS = { characters: 10_000, comments: 1000, replies: 100 };

function saidByCaller(context: Context, text: string): Reply {
  if (text.trim() === "" || text.length > LIMITS.characters || text.includes("\0")) {
    throw new HarnessError("usage", `A comment is text of 1 to ${LIMITS.characters} characters.`, [
      "Write it again within that.",
    ]);
  }
  const session = callingSession(context);
  return {
    author: session === null ? DEVELOPER : `agent:${callingRecord(context)?.provider ?? session}`,
    text,
    time: timestamp(),
  };
}

function requireRoom(count: number, limit: number, what: string): void {
  if (count >= limit)
    throw new HarnessError("refused", `There are ${limit} ${what} already, which is the limit.`, [
      "Say it in a message to the agent.",
    ]);
}

export async function addComment(context: Context, handle: string, request: NewComment): Promise<Comment> {
  const record = findSession(context, handle);
  const said = saidByCaller(context, request.text);
  const { checkout, snapshot } = await lookAt(context, record);
  const seen = request.snapshot ?? snapshot.id;
  const tree = snapshot.id.startsWith(seen)
    ? snapshot.tree
    : /^[0-9a-f]{7,64}$/.test(seen) && (await resolveRevision(checkout, `${seen}^{tree}`));
  if (!tree)
    throw new HarnessError("not-found", `There is no snapshot "${seen}".`, [
      hint("Read it again", ["gz-ia", "read", handle]),
    ]);
  const anchor = await anchorIn(checkout, record, tree, request);
  const comment: StoredComment = { id: randomId(), ...said, anchor, state: "open", replies: [] };
  await updateComments(context.layout, record.id, (comments) => {
    requireRoom(comments.length, LIMITS.comments, "comments");
    return [...comments, comment];
  });
  return toComment(comment, await placesIn(checkout, snapshot.tree)(anchor));
}

function findComment(
  context: Context,
  records: SessionRecord[],
  prefix: string,
): { record: SessionRecord; id: string } {
  const [found, another] = records.flatMap((record) =>
    visibleComments(context, record.id).flatMap(({ id }) =>
      prefix !== "" && id.startsWith(prefix) ? { record, id } : [],
    ),
  );
  if (found && !another) return found;
  const message = found ? `"${prefix}" could be any of several comments.` : `There is no comment "${prefix}".`;
  throw new HarnessError("not-found", message, [hint("See them", ["gz-ia", "comments"], "<id>")]);
}

/** With no session named, the comment is looked for in all of them. */
async function changeComment(
  context: Context,
  handle: string | null,
  prefix: string,
  change: (comment: StoredComment) => StoredComment,
): Promise<Comment> {
  const records = handle === null ? scanRecords(context.layout).records : [findSession(context, handle)];
  const { record, id } = findComment(context, records, prefix);
  await updateComments(context.layout, record.id, (comments) =>
    comments.map((one) => (one.id === id ? change(one) : one)),
  );
  return (await commentsOn(context, record)).find((comment) => comment.id === id) as Comment;
}

/** The developer's reply is news to the agent, so it opens the comment again. */
export function replyToComment(
  context: Context,
  handle: string | null,
  prefix: string,
  text: string,
): Promise<Comment> {
  const reply = saidByCaller(context, text);
  return changeComment(context, handle, prefix, (comment) => {
    requireRoom(comment.replies.length, LIMITS.replies, "replies");
    return {
      ...comment,
      replies: [...comment.replies, reply],
      state: reply.author === DEVELOPER ? "open" : comment.state,
    };
  });
}

/** Changes the developer's own comment, or their reply with this index, and so opens it again. Null deletes that. */
export async function editComment(
  context: Context,
  handle: string,
  prefix: string,
  text: string | null,
  reply?: number,
): Promise<void> {
  requireHuman(context, "comment");
  const { record, id } = findComment(context, [findSession(context, handle)], prefix);
  const edit = text === null ? null : saidByCaller(context, text);
  const edited = (comment: StoredComment): StoredComment[] => {
    if ((reply === undefined ? comment : comment.replies[reply])?.author !== DEVELOPER)
      throw new HarnessError("refused", "Only what you wrote can be edited or deleted.", ["Reply, or resolve it."]);
    if (reply === undefined) return edit ? [{ ...comment, text: edit.text, state: "open" }] : [];
    const replies = comment.replies.toSpliced(reply, 1, ...(edit ? [edit] : []));
    const isAnswered = comment.state === "open" && replies.at(-1)?.author.startsWith("agent:");
    return [{ ...comment, replies, state: edit ? "open" : isAnswered ? "sent" : comment.state }];
  };
  await updateComments(context.layout, record.id, (all) => all.flatMap((one) => (one.id === id ? edited(one) : one)));
}

export function resolveComment(context: Context, handle: string, prefix: string): Promise<Comment> {
  requireHuman(context, "comments --resolve");
  return changeComment(context, handle, prefix, (comment) => ({ ...comment, state: "resolved" }));
}
