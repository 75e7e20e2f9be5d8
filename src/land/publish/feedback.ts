import { stripVTControlCharacters } from "node:util";
import { resolveRevision } from "../../base/git/refs.ts";
import { askRemote } from "../../base/git/remotes.ts";
import { timestamp } from "../../base/model/clock.ts";
import type { Comment } from "../../base/model/comment.ts";
import { HarnessError, hint, toHarnessError } from "../../base/model/error.ts";
import { OBJECT_ID } from "../../base/model/object-id.ts";
import type { PullRequest } from "../../base/model/publish.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { plural, printable, printableLine } from "../../base/model/text.ts";
import { randomId } from "../../base/system/files.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { type Anchor, readComments, type StoredComment, updateComments } from "../../core/store/comments.ts";
import { pullRequestOf, readPublication } from "../../core/store/publication.ts";
import { anchorIn } from "../review/comments/anchor.ts";
import { commentsOn } from "../review/comments/list.ts";
import { LIMITS } from "../review/comments/write.ts";
import { fetchBranch } from "./destination.ts";
import type { Check, Forge, Pull, Remark } from "./forges/forge.ts";
import { notePull, withPublishLock } from "./push.ts";
import { readRemotes, remoteNamed, requireForge } from "./remotes.ts";

const LOG_LINES = 60;
const LOG_CHARACTERS = 6000;
const SUMMARY_CHARACTERS = 2000;

async function findPull(context: Context, record: SessionRecord): Promise<{ forge: Forge; pull: Pull }> {
  const publication = readPublication(context.layout, record.id);
  const { pushed, origin } = publication;
  const none = new HarnessError("failed", `Session ${handleOf(record)} has no pull request.`, [
    hint("Open one", ["gz-ia", "publish", handleOf(record)]),
  ]);
  const upstream = pushed?.upstream ?? origin?.remote;
  if (upstream === undefined) throw none;
  const remotes = await readRemotes(context);
  const forge = requireForge(remoteNamed(remotes, upstream));
  const known = pullRequestOf(publication);
  const remote = pushed && remoteNamed(remotes, pushed.remote);
  // After --no-pr, the developer may have opened one by hand.
  const pull = known
    ? await forge.pull(known.number)
    : pushed && remote?.pushAddress && (await forge.find(remote.pushAddress, pushed.branch));
  if (!pull) throw none;
  if (pushed && remote && pull.head !== pushed.commit) {
    // Comments may count their lines in commits that someone else has pushed.
    const { tips } = await askRemote(requireRepository(context), remote.pushedTo, [pushed.branch]);
    if (tips.has(pushed.branch)) await fetchBranch(context, record.id, remote.pushedTo, pushed.branch, "branch");
  }
  return { forge, pull };
}

function overall(checks: Check[]): PullRequest["checks"] {
  return (
    (["failed", "pending", "passed"] as const).find((worst) => checks.some(({ status }) => status === worst)) ?? null
  );
}

async function failureOf({ key, name, author, summary, url, log }: Check): Promise<Remark> {
  const endOf = (whole: string): string => {
    const lines = stripVTControlCharacters(whole.slice(-LOG_CHARACTERS * 4))
      .trimEnd()
      .split(/\r\n?|\n/);
    return `The end of its log:\n${lines.slice(-LOG_LINES).join("\n").slice(-LOG_CHARACTERS)}`;
  };
  // Logs expire, and the failure is worth knowing without one.
  const end = await log?.().then(endOf, (error) => `Its log could not be read: ${toHarnessError(error).message}`);
  const parts = [`The check ${JSON.stringify(name)} failed.`, summary.slice(0, SUMMARY_CHARACTERS), url, end];
  return { key, author, text: parts.filter(Boolean).join("\n") };
}

async function anchorOf(context: Context, record: SessionRecord, { place }: Remark): Promise<Anchor | null> {
  const base = requireRepository(context);
  const tree = place && OBJECT_ID.test(place.commit) && (await resolveRevision(base, `${place.commit}^{tree}`));
  if (!tree) return null;
  return anchorIn(base, record, tree, place).catch((error) => {
    if (toHarnessError(error).code === "usage") return null;
    throw error;
  });
}

async function toStored(context: Context, record: SessionRecord, forge: Forge, remark: Remark): Promise<StoredComment> {
  const { key, author, place } = remark;
  const anchor = await anchorOf(context, record, remark);
  const where = place && !anchor ? `On ${place.path}${place.line ? `:${place.line}` : ""}: ` : "";
  const text = printable(where + remark.text);
  const CUT = " [cut short]";
  return {
    id: randomId(),
    author: `${forge.name}:${printableLine(author).slice(0, 100)}`,
    text: text.length > LIMITS.characters ? text.slice(0, LIMITS.characters - CUT.length) + CUT : text,
    time: timestamp(),
    anchor,
    state: "open",
    replies: [],
    fetched: key,
    withheld: true,
  };
}

async function fetchLocked(context: Context, record: SessionRecord): Promise<void> {
  const { forge, pull } = await findPull(context, record);
  const remarks = await forge.remarks(pull);
  let isWhole = true;
  const unread = (error: unknown): never[] => {
    isWhole = false;
    warnOf(context, { message: `Some checks could not be read. ${toHarnessError(error).message}` });
    return [];
  };
  const checks = await forge.checks(pull, unread).catch(unread);
  const state = overall(checks);
  await notePull(context, record.id, pull, state === "passed" && !isWhole ? null : state);

  const stored = readComments(context.layout, record.id);
  const seen = new Set(stored.map(({ fetched }) => fetched));
  const unseen = <Item extends { key: string }>(items: Item[]): Item[] =>
    items
      .map((item) => ({ ...item, key: `${forge.name}/${pull.number}/${item.key}` }))
      // An item may be on two pages, if another was added between them.
      .filter(({ key }) => !seen.has(key) && seen.add(key));
  const news = unseen(remarks.filter(({ text }) => text.trim() !== ""));
  for (const check of unseen(checks.filter(({ status }) => status === "failed"))) news.push(await failureOf(check));

  const added: StoredComment[] = [];
  for (const remark of news.slice(0, Math.max(0, LIMITS.comments - stored.length)))
    added.push(await toStored(context, record, forge, remark));
  await updateComments(context.layout, record.id, (comments) => [...comments, ...added]);
  context.notify({ level: "info", message: `Fetched ${plural(added.length, "new comment")} from ${pull.url}` });
  if (added.length < news.length)
    warnOf(context, { message: `${news.length - added.length} more did not fit: a session holds ${LIMITS.comments}.` });
}

/** Turns what reviewers and failed checks have said on the pull request into comments, once each. */
export async function fetchComments(context: Context, handle: string): Promise<Comment[]> {
  requireHuman(context, "comments --fetch");
  const record = findSession(context, handle);
  await withPublishLock(context, record.id, () => fetchLocked(context, record));
  return commentsOn(context, record);
}
