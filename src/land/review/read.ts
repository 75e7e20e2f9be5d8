import { countCommits, listCommits } from "../../base/git/commits.ts";
import { readableChanges } from "../../base/git/decrypted-diff.ts";
import { changesBetween, streamDiff, toChangedFile } from "../../base/git/diff.ts";
import { updateRefs } from "../../base/git/refs.ts";
import { HarnessError } from "../../base/model/error.ts";
import type { DiffOptions, ReadOptions, Review } from "../../base/model/review.ts";
import { branchOf, handleOf } from "../../base/model/session.ts";
import { plural } from "../../base/model/text.ts";
import { callingSession } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { findSession } from "../../core/context/lookup.ts";
import { noteSnapshot, readSavedCheck } from "../../core/store/checks.ts";
import { readWholeTask } from "../../core/store/task.ts";
import { readTrainNotes } from "../../core/store/train.ts";
import { type Offer, offerOf } from "../../session/changes/offer.ts";
import { readFromRef } from "../../session/changes/selection.ts";
import { requireTarget, targetName } from "../../session/changes/target.ts";
import { reviewWarnings } from "../../session/changes/warnings.ts";
import { inspect, lookAt } from "../../session/worktree/inspect.ts";
import { commentsOn } from "./comments/list.ts";
import { patchText } from "./file-diffs.ts";
import { markAsRead } from "./marks.ts";
import { describeRepairs } from "./repairs.ts";

const DIFF_LIMIT = 8 * 1024 * 1024;
const COMMIT_LIMIT = 500;

async function survey(context: Context, handle: string, { again }: DiffOptions, take = lookAt): Promise<Offer> {
  const inspection = await take(context, findSession(context, handle));
  return offerOf(context, inspection, await requireTarget(context), { again });
}

export async function* diffSession(context: Context, handle: string, options: DiffOptions): AsyncGenerator<Uint8Array> {
  const { snapshot, base, from } = await survey(context, handle, options, inspect);
  yield* streamDiff(base, from, snapshot.tree, options.stat ? "stat" : "applicable", options.paths);
}

export async function readSession(context: Context, handle: string, options: ReadOptions): Promise<Review> {
  const offer = await survey(context, handle, options);
  const { record, checkout, snapshot, head, base, target, from, known, foreign } = offer;
  if (options.sinceRead && record.lastRead === null) {
    const all = `gz-ia read ${handleOf(record)}`;
    throw new HarnessError("failed", `You have not read session ${handleOf(record)} yet.`, [`Read all of it: ${all}`]);
  }
  const start = (options.sinceRead && record.lastRead) || from;
  const isWhole = start === from && !options.paths?.length;
  const readable = await readableChanges(base, checkout, start, snapshot.tree, options.paths);
  const [changes, commits, diff] = await Promise.all([
    readable.changes,
    listCommits(base, [head], known, COMMIT_LIMIT),
    options.stat ? { diff: "", truncated: false } : patchText(readable.patch, options.maxDiffBytes ?? DIFF_LIMIT),
  ]);
  const warnings = await reviewWarnings(offer, isWhole ? changes : await changesBetween(base, from, snapshot.tree));
  if (foreign.length > 0) {
    const lacking = `${plural(foreign.length, "commit")} that ${targetName(target)} lacks`;
    warnings.push(`The session builds on ${lacking}. The diff shows its own work only.`);
  }
  const notes = readTrainNotes(context.layout, record.id);
  const prompt = readWholeTask(context.layout, record.id);
  noteSnapshot(context.layout, record.id, snapshot.id);
  const { task, finalMessage, needs, check } = toSession(context.layout, record);
  const saved = readSavedCheck(context.layout, record.id);
  const isReview = options.markRead ?? (!options.paths?.length && callingSession(context) === null);
  if (isReview) await markAsRead(context, record, snapshot.tree);
  if (isReview && start === from) await updateRefs(base, [{ ref: readFromRef(record.id), to: from }], "read");
  return {
    id: record.id,
    name: record.name,
    task,
    finalMessage,
    needs,
    check,
    ...(saved?.failure && { checkOutput: `${saved.output}\n${saved.failure}`.trim() }),
    branch: branchOf(record.id),
    baseCommit: from,
    snapshot: snapshot.tree,
    commits: commits.map(({ id, subject, author, date }) => ({ id, subject, author, date })),
    commitCount: commits.length < COMMIT_LIMIT ? commits.length : await countCommits(base, [head], known),
    files: changes.map(toChangedFile),
    warnings,
    comments: (await commentsOn(context, record, snapshot.tree)).filter(({ state }) => state !== "resolved"),
    ...(prompt !== null && { prompt }),
    repairs: await describeRepairs(base, (notes?.snapshot === snapshot.id && notes.place?.repairs) || []),
    ...diff,
  };
}
