import { stripVTControlCharacters } from "node:util";
import * as v from "valibot";
import { HarnessError, type SentError } from "../../base/model/error.ts";
import type { Notice, SessionEvent } from "../../base/model/event.ts";
import type { Harness } from "../../base/model/harness.ts";
import type { ListNames } from "../../base/model/names.ts";
import { objectId } from "../../base/model/object-id.ts";
import { foldersAbove } from "../../base/model/path.ts";
import { PERMISSIONS } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import type { Live } from "./live.ts";

/** A file with a longer patch is sent only when the page asks for it by name. */
const OFFERED_BYTES = 250_000;
const EVENT_LIMIT = 500;
const OUTPUT_LIMIT = 100_000;

const id = v.string();
const text = v.string();
const paths = v.array(v.string());
const flag = v.optional(v.boolean());
const line = v.pipe(v.number(), v.integer(), v.minValue(1));

function call<const Entries extends v.ObjectEntries, Result>(
  entries: Entries,
  run: (
    input: v.InferOutput<v.StrictObjectSchema<Entries, undefined>>,
    harness: Harness,
    live: Live,
    listNames: ListNames,
  ) => Promise<Result>,
) {
  return { schema: v.strictObject(entries), run };
}

/** A call that changes a session. Whether or not it succeeds, the next overview shows what came of it. */
const change: typeof call = (entries, run) =>
  call(entries, (input, harness, live, listNames) =>
    run(input, harness, live, listNames).finally(() => live.refresh()),
  );

/** The page chooses files, but to `get` a path also means what lies under it, where a file and a folder share a name. */
async function refuseUnchosen(harness: Harness, id: string, paths: string[] | undefined): Promise<void> {
  if (paths === undefined) return;
  const { files } = await harness.read(id, { stat: true, markRead: false });
  const chosen = new Set(paths);
  const along = files.filter(
    ({ path, oldPath = path }) =>
      !chosen.has(path) && [path, oldPath].flatMap(foldersAbove).some((folder) => chosen.has(folder)),
  );
  if (along.length === 0) return;
  const names = listOf(along.map(({ path }) => path));
  throw new HarnessError("usage", `That would also take ${names}, as a file and a folder have changed places.`, [
    "Take both, or leave both out.",
  ]);
}

/**
 * All that the page can ask for. Nothing here runs a command that the request names.
 * `expect` is always a full id: the library also takes a prefix, and the empty one matches anything.
 */
const CALLS = {
  overview: call({ focus: v.nullable(id) }, ({ focus }, _, live) => live.overview(focus)),
  names: call({ kind: v.picklist(["provider", "runner"]) }, ({ kind }, _harness, _live, listNames) => listNames(kind)),
  history: call({}, (_, harness) => harness.history()),
  conflicts: call({}, (_, harness) => harness.conflicts()),

  compare: call({ ids: v.array(id) }, ({ ids }, harness) => harness.compare(ids)),

  review: call({ id, markRead: v.boolean() }, async ({ id, markRead }, harness, live) => {
    const read = harness.read(id, { stat: true, markRead });
    const review = await (markRead ? live.noting(read) : read);
    return { ...review, ...(await harness.reviewMarks(id)) };
  }),
  files: call({ id, from: objectId, to: objectId, paths: v.optional(paths) }, ({ id, ...options }, harness) =>
    harness.fileDiffs(id, { ...options, maxFileBytes: options.paths ? undefined : OFFERED_BYTES }),
  ),
  // Inside JSON, so that no file of a session is ever a document or a script of our origin.
  content: call({ blob: objectId, as: v.picklist(["utf8", "base64"]) }, async ({ blob, as }, harness) =>
    Buffer.from(await harness.fileContent(blob)).toString(as),
  ),
  activity: call({ id }, async ({ id }, harness) => {
    const events: SessionEvent[] = [];
    for await (const event of harness.events(id)) events.push(event);
    let output = Buffer.alloc(0);
    for await (const chunk of harness.output(id)) output = Buffer.concat([output, chunk]).subarray(-OUTPUT_LIMIT);
    return { events: events.slice(-EVENT_LIMIT), output: stripVTControlCharacters(output.toString()) };
  }),
  lastCheck: call({ id }, ({ id }, harness) => harness.lastCheck(id)),
  markViewed: call({ id, path: text, version: v.nullable(text) }, ({ id, path, version }, harness) =>
    harness.markViewed(id, path, version),
  ),

  comments: call({ id, snapshot: objectId }, ({ id, snapshot }, harness) => harness.comments(id, { snapshot })),
  comment: call(
    { id, snapshot: objectId, path: text, line: v.optional(line), endLine: v.optional(line), text },
    ({ id, ...comment }, harness) => harness.comment(id, comment),
  ),
  reply: call({ id, comment: id, text }, ({ id, comment, text }, harness) => harness.reply(id, comment, text)),
  resolve: call({ id, comment: id }, ({ id, comment }, harness) => harness.resolve(id, comment)),
  sendComments: change({ id, text }, ({ id, text }, harness) => harness.sendComments(id, text)),

  start: change(
    {
      prompt: text,
      name: v.optional(text),
      provider: v.optional(text),
      on: v.optional(text),
      permission: v.optional(v.picklist(PERMISSIONS)),
    },
    async (options, harness) => (await harness.agent({ ...options, background: true })).session,
  ),
  send: change({ id, text }, ({ id, text }, harness) => harness.send(id, text)),
  stop: change({ id }, ({ id }, harness) => harness.kill(id)),
  sync: change({ id, resolve: flag }, ({ id, resolve }, harness) => harness.sync(id, { resolve })),
  delete: change({ id }, ({ id }, harness) => harness.delete(id)),
  undo: change({ operation: v.pipe(text, v.nonEmpty()) }, (options, harness) => harness.undo(options)),
  drop: change(
    { id, paths, expect: objectId, from: objectId, lines: v.optional(v.object({ first: line, last: line })) },
    ({ id, paths, ...options }, harness) => harness.drop(id, paths, options),
  ),
  publish: change(
    {
      id,
      expect: objectId,
      from: v.optional(objectId),
      paths: v.optional(paths),
      branch: v.optional(text),
      squash: flag,
      draft: flag,
      dryRun: flag,
    },
    async ({ id, ...options }, harness) => {
      await refuseUnchosen(harness, id, options.paths);
      return harness.publish(id, options);
    },
  ),
  fetchComments: change({ id }, ({ id }, harness) => harness.fetchComments(id)),
  integrate: change(
    {
      id,
      expect: objectId,
      from: objectId,
      paths: v.optional(paths),
      message: v.optional(text),
      squash: flag,
      delete: flag,
      allowDirty: flag,
      /** The warning about hooks that the user has agreed to. */
      acceptedWarning: v.optional(text),
    },
    async ({ id, acceptedWarning, ...options }, harness) => {
      await refuseUnchosen(harness, id, options.paths);
      let hookWarning: string | undefined;
      const runHooks = async (warning: string): Promise<boolean> => {
        if (warning !== acceptedWarning) hookWarning = warning;
        return hookWarning === undefined;
      };
      try {
        return await harness.get(id, { ...options, runHooks });
      } catch (error) {
        if (hookWarning === undefined) throw error;
        return { hookWarning };
      }
    },
  ),
};

export type CallName = keyof typeof CALLS;
export type InputOf<Name extends CallName> = v.InferInput<(typeof CALLS)[Name]["schema"]>;
export type ResultOf<Name extends CallName> = Awaited<ReturnType<(typeof CALLS)[Name]["run"]>>;
export type CallReply<Result> = ({ result: Result } | { error: SentError }) & { notices: Notice[] };

export function answer(
  name: string,
  body: string,
  harness: Harness,
  live: Live,
  listNames: ListNames,
): Promise<unknown> {
  if (!Object.hasOwn(CALLS, name)) throw new HarnessError("usage", `There is no call named ${name}.`);
  const { schema, run } = CALLS[name as CallName];
  const input = v.safeParse(v.pipe(v.string(), v.parseJson(), v.unknown(), schema), body);
  if (!input.success) throw new HarnessError("usage", `Bad input to ${name}: ${v.summarize(input.issues)}`);
  return run(input.output as never, harness, live, listNames);
}
