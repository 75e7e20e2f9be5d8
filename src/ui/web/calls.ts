import { stripVTControlCharacters } from "node:util";
import * as v from "valibot";
import { decodeLines } from "../../base/model/diff.ts";
import type { SentError } from "../../base/model/error.ts";
import type { Notice, SessionEvent } from "../../base/model/event.ts";
import { objectId } from "../../base/model/object-id.ts";
import { call, id, line, text, texts } from "./call.ts";
import { CHANGES, LIST, listPath, PUBLISHING, refuseUnchosen } from "./changes.ts";
import { titleOf } from "./page/triage.ts";

/** A file with a longer patch is sent only when the page asks for it by name. */
const OFFERED_BYTES = 250_000;
const EVENT_LIMIT = 2000;
const OUTPUT_LIMIT = 100_000;
const HISTORY_LIMIT = 100;

/** All that the page can ask for. Only a check, of a new task or of a session, is a command that the request names. */
export const CALLS = {
  overview: call({ focus: v.nullable(id) }, ({ focus }, { live }) => live.overview(focus)),
  dismiss: call({ job: v.number() }, ({ job }, { live }) => live.jobs.dismiss(job)),
  // Whatever needs a config that cannot be read says so itself.
  project: call({}, (_, { readProject }) => readProject().catch(() => null)),
  choices: call({}, (_, { choices }) => choices()),
  trustRequest: call({}, (_, { harness }) => harness.trust(async () => false)),
  history: call({}, async (_, { harness }) => {
    const sessions = [...(await harness.list({ changes: false })), ...(await harness.listDeleted())];
    const titles = new Map(sessions.map((session) => [session.id, titleOf(session)]));
    return (await harness.history()).slice(0, HISTORY_LIMIT).map((operation) => ({
      ...operation,
      summary: operation.summary.replace(/\b[0-9a-f]{8}\b/g, (word) => titles.get(word) ?? word),
    }));
  }),
  conflicts: call({}, (_, { harness }) => harness.conflicts()),
  compare: call({ ids: texts }, ({ ids }, { harness }) => harness.compare(ids)),
  train: call({ except: texts }, ({ except }, { harness }) => harness.train({ except, dryRun: true })),
  planList: call(LIST, ({ file, text }, { harness }) => harness.planTasks(listPath(harness, file), { text })),
  planPublishTrain: call({ except: texts }, ({ except }, { harness }) =>
    harness.publishPassing({ except, dryRun: true }),
  ),
  planPublish: call(PUBLISHING, async ({ id, ...options }, { harness }) => {
    await refuseUnchosen(harness, id, options.paths);
    return harness.publish(id, { ...options, dryRun: true });
  }),

  review: call({ id, markRead: v.boolean() }, async ({ id, markRead }, { harness, live }) => {
    const read = harness.read(id, { stat: true, markRead });
    const review = await (markRead ? live.noting(read) : read);
    return { ...review, ...(await harness.reviewMarks(id)) };
  }),
  files: call({ id, from: objectId, to: objectId, paths: v.optional(texts) }, ({ id, ...options }, { harness }) =>
    harness.fileDiffs(id, { ...options, maxFileBytes: options.paths ? undefined : OFFERED_BYTES }),
  ),
  // Inside JSON, so that no file of a session is ever a document or a script of our origin.
  content: call({ blob: objectId, as: v.picklist(["utf8", "base64"]) }, async ({ blob, as }, { harness }) => {
    const bytes = await harness.fileContent(blob);
    return as === "utf8" ? decodeLines(bytes) : Buffer.from(bytes).toString(as);
  }),
  activity: call({ id }, async ({ id }, { harness }) => {
    const events: SessionEvent[] = [];
    for await (const event of harness.events(id)) events.push(event);
    let output = Buffer.alloc(0);
    for await (const chunk of harness.output(id)) output = Buffer.concat([output, chunk]).subarray(-OUTPUT_LIMIT);
    return { events: events.slice(-EVENT_LIMIT), output: stripVTControlCharacters(output.toString()) };
  }),
  lastCheck: call({ id }, ({ id }, { harness }) => harness.lastCheck(id)),
  markViewed: call({ id, path: text, version: v.nullable(text) }, ({ id, path, version }, { harness }) =>
    harness.markViewed(id, path, version),
  ),

  comments: call({ id, snapshot: objectId }, ({ id, snapshot }, { harness }) => harness.comments(id, { snapshot })),
  comment: call(
    { id, snapshot: objectId, path: text, line: v.optional(line), endLine: v.optional(line), text },
    ({ id, ...comment }, { harness }) => harness.comment(id, comment),
  ),
  editComment: call(
    { id, comment: id, text: v.nullable(text), reply: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0))) },
    ({ id, comment, text, reply }, { harness }) => harness.editComment(id, comment, text, { reply }),
  ),
  reply: call({ id, comment: id, text }, ({ id, comment, text }, { harness }) => harness.reply(id, comment, text)),
  resolve: call({ id, comment: id }, ({ id, comment }, { harness }) => harness.resolve(id, comment)),

  ...CHANGES,
};

export type CallName = keyof typeof CALLS;
export type ChangeName = keyof typeof CHANGES;
export type InputOf<Name extends CallName> = v.InferInput<(typeof CALLS)[Name]["schema"]>;
export type ResultOf<Name extends CallName> = Awaited<ReturnType<(typeof CALLS)[Name]["run"]>>;
export type CallReply<Result> = ({ result: Result } | { error: SentError }) & { notices: Notice[] };
