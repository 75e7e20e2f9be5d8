// The calls that change something. Each runs as a job, which the page may wait for or follow in the overview.

import { relative, resolve } from "node:path";
import * as v from "valibot";
import { HarnessError } from "../../base/model/error.ts";
import type { Harness } from "../../base/model/harness.ts";
import type { OperationKind } from "../../base/model/history.ts";
import type { GetOptions, GetOutcome, GetResult } from "../../base/model/integration.ts";
import { objectId } from "../../base/model/object-id.ts";
import { foldersAbove } from "../../base/model/path.ts";
import { handleOf, isRunning, PERMISSIONS } from "../../base/model/session.ts";
import { listOf, plural } from "../../base/model/text.ts";
import { isAboard } from "../../base/model/train.ts";
import { type Call, call, flag, type Input, id, line, text, texts } from "./call.ts";
import type { Lasting, Outcome } from "./jobs.ts";

export interface Change<Entries extends v.ObjectEntries, Result> extends Call<Entries, Result> {
  /** The session's title follows, if the input names one. */
  doing: string;
  /** A sentence, if nothing more is to be said. */
  done(result: Result, title: string, input: Input<Entries>): Outcome | string;
  /** The kind of operation that it leaves in the history, if that can be undone. */
  undoes?: OperationKind;
  /** What it leaves running. */
  lasts?(result: Result): Lasting;
}

function change<const Entries extends v.ObjectEntries, Result>(
  entries: Entries,
  run: Call<Entries, Result>["run"],
  words: Omit<Change<Entries, NoInfer<Result>>, "schema" | "run">,
): Change<Entries, Result> {
  return { ...call(entries, run), ...words };
}

/** The page chooses files, but to `get` a path also means what lies under it, where a file and a folder share a name. */
export async function refuseUnchosen(harness: Harness, id: string, paths: string[] | undefined): Promise<void> {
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

/** Refuses unless the train is still the one on the screen. Gives every other session, so that none boards unseen. */
async function allButShown(harness: Harness, except: string[], expect: string): Promise<string[]> {
  const { commit, sessions } = await harness.train({ except, dryRun: true });
  if (commit !== expect)
    throw new HarnessError("refused", "The train has changed since it was shown.", ["Look at it again."]);
  const aboard = sessions.filter(isAboard).map(({ id }) => id);
  return (await harness.list({ changes: false })).flatMap(({ id }) => (aboard.includes(id) ? [] : id));
}

type Landed = GetResult | { hookWarning: string };

/** Hooks that have no sandbox run only once the developer has agreed to that very warning. */
async function askingAboutHooks(
  accepted: string | undefined,
  get: (runHooks: GetOptions["runHooks"]) => Promise<GetResult>,
): Promise<Landed> {
  let hookWarning: string | undefined;
  return get(async (warning) => {
    if (warning !== accepted) hookWarning = warning;
    return hookWarning === undefined;
  }).catch((error) => (hookWarning === undefined ? Promise.reject(error) : { hookWarning }));
}

const leftOutInWords = (outcomes: Pick<GetOutcome, "id" | "name" | "error">[]): string[] =>
  outcomes.flatMap((one) => (one.error ? `${handleOf(one)} is left out: ${one.error.message}` : []));

function landedInWords(landed: Landed, title: string, { paths }: { paths?: string[]; expect: string }): Outcome {
  if ("hookWarning" in landed) {
    const consent = { label: "I have read those files: run my hooks", input: { acceptedWarning: landed.hookWarning } };
    return { text: landed.hookWarning, consent };
  }
  const taken = landed.results.filter(({ outcome }) => outcome === "integrated");
  const leftOut = leftOutInWords(landed.results);
  const what = title ? `${plural(taken[0]?.files.length ?? 0, "file")} of ${title}` : plural(taken.length, "session");
  const first = taken.length > 0 ? `Integrated ${what} into ${landed.branch ?? "HEAD"}.` : "Nothing was integrated.";
  const warnings = new Set(taken.flatMap((one) => one.warnings));
  return { text: [first, ...leftOut, ...warnings].join("\n"), isBad: leftOut.length > 0, settles: paths === undefined };
}

/** A headless agent takes no input while it works, so the message waits for its turn to end. */
async function whenItListens(harness: Harness, id: string): Promise<void> {
  const session = await harness.show(id);
  if (!isRunning(session) || session.isChat) return;
  const [ended] = await harness.wait([id]);
  if (ended?.stopReason === "killed")
    throw new HarnessError("refused", `${handleOf(ended)} was stopped, so this was not sent: it would start it again.`);
}

async function resume(harness: Harness, id: string): Promise<unknown> {
  for await (const { type } of harness.events(id))
    if (type === "started") return harness.send(id, "You were stopped. Go on with your task.");
  return harness.resume(id, { background: true });
}

/** A file or folder, from the top of the checkout, or else the list itself. */
export const LIST = { file: v.optional(text), text: v.optional(text) };

/** As it would be typed after --tasks where the server was started. */
export const listPath = ({ root }: Harness, file: string | undefined): string =>
  file === undefined ? "the list" : relative("", resolve(root, file)) || ".";

const RULES = {
  provider: v.optional(text),
  on: v.optional(text),
  permission: v.optional(v.picklist(PERMISSIONS)),
  sandbox: flag,
  check: v.optional(text),
};

export const PUBLISHING = {
  id,
  expect: objectId,
  from: v.optional(objectId),
  paths: v.optional(texts),
  branch: v.optional(text),
  squash: flag,
};

const LANDING = { expect: objectId, squash: flag, delete: flag, allowDirty: flag, acceptedWarning: v.optional(text) };

/** `expect` is always a full id: the library also takes a prefix, and the empty one matches anything. */
export const CHANGES = {
  start: change(
    { prompt: text, name: v.optional(text), ...RULES },
    async (options, { harness }) => (await harness.agent({ ...options, background: true })).session,
    { doing: "Starting the task", done: () => "Started." },
  ),
  startList: change(
    { ...LIST, ...RULES },
    ({ file, ...options }, { harness }) => harness.runTasks(listPath(harness, file), options),
    {
      doing: "Starting the list",
      done: ({ length }) => `Started ${plural(length, "task")}.`,
    },
  ),
  trust: change(
    { shown: text },
    ({ shown }, { harness }) => harness.trust(async ({ settings }) => JSON.stringify(settings) === shown),
    {
      doing: "Approving the config",
      done: ({ trusted }) =>
        trusted ? "Approved." : { text: "The config has changed since it was shown.", isBad: true },
    },
  ),
  send: change(
    { id, text, reason: v.optional(text) },
    ({ id, text, reason }, { harness }) =>
      whenItListens(harness, id).then(() => harness.send(id, [reason, text].filter(Boolean).join("\n\n"))),
    { doing: "Sending to", done: (_, title) => `Sent to ${title}.` },
  ),
  sendComments: change(
    { id, text },
    ({ id, text }, { harness }) => whenItListens(harness, id).then(() => harness.sendComments(id, text)),
    { doing: "Sending the comments to", done: (_, title) => `Sent to ${title}.` },
  ),
  resume: change({ id }, ({ id }, { harness }) => resume(harness, id), {
    doing: "Resuming",
    done: (_, title) => `Resumed ${title}.`,
  }),
  resumeAll: change({}, (_, { harness }) => harness.resumeAll(), {
    doing: "Resuming",
    done: ({ length }) => `Resumed ${plural(length, "session")}.`,
  }),
  stop: change({ id }, ({ id }, { harness }) => harness.kill(id), {
    doing: "Stopping",
    done: (_, title) => `Stopped ${title}.`,
  }),
  check: change({ id, command: v.optional(text) }, ({ id, command }, { harness }) => harness.check(id, { command }), {
    doing: "Checking",
    done: ([{ check } = { check: null }], title) => ({
      text: `The check of ${title} ${check?.status}.`,
      isBad: check?.status !== "passed",
    }),
  }),
  sync: change({ id, resolve: flag }, ({ id, resolve }, { harness }) => harness.sync(id, { resolve }), {
    doing: "Syncing",
    done: ({ outcome }, title) =>
      outcome === "up-to-date" ? `${title} is up to date.` : `Merged your branch into ${title}.`,
    undoes: "sync",
  }),
  delete: change({ id }, ({ id }, { harness }) => harness.delete(id), {
    doing: "Deleting",
    done: (_, title) => ({ text: `Deleted ${title}.`, settles: true }),
    undoes: "delete",
  }),
  undo: change({ operation: v.pipe(text, v.nonEmpty()) }, (options, { harness }) => harness.undo(options), {
    doing: "Undoing",
    done: ({ undone }) => `Took back the ${undone}.`,
  }),
  drop: change(
    { id, paths: texts, expect: objectId, from: objectId, lines: v.optional(v.object({ first: line, last: line })) },
    ({ id, paths, ...options }, { harness }) => harness.drop(id, paths, options),
    {
      doing: "Dropping changes from",
      done: ({ paths }, _, { lines }) => `Dropped ${lines ? "a hunk of" : "the changes to"} ${listOf(paths)}.`,
      undoes: "drop",
    },
  ),
  publish: change(
    { ...PUBLISHING, draft: flag },
    async ({ id, ...options }, { harness }) => {
      await refuseUnchosen(harness, id, options.paths);
      return harness.publish(id, options);
    },
    {
      doing: "Publishing",
      done: ({ remote, branch, url }, title) => ({
        text: `Published ${title} as ${remote}/${branch}.`,
        link: url ?? undefined,
      }),
    },
  ),
  fetchComments: change({ id }, ({ id }, { harness }) => harness.fetchComments(id), {
    doing: "Fetching the review of",
    done: (comments, title) =>
      `${title} has ${plural(comments.filter(({ isUnsent }) => isUnsent).length, "comment")} to send.`,
  }),
  integrate: change(
    {
      id,
      from: objectId,
      paths: v.optional(texts),
      message: v.optional(text),
      ancestors: v.optional(v.picklist(["include", "leave-out"])),
      ...LANDING,
    },
    async ({ id, acceptedWarning, ...options }, { harness }) => {
      await refuseUnchosen(harness, id, options.paths);
      return askingAboutHooks(acceptedWarning, (runHooks) => harness.get(id, { ...options, runHooks }));
    },
    { doing: "Integrating", done: landedInWords, undoes: "get" },
  ),
  preview: change(
    { id: v.optional(id), except: v.optional(texts) },
    ({ id, except }, { harness }) => harness.preview(id ?? { train: true, except }),
    {
      doing: "Starting the preview",
      done: ({ url }, title) => ({
        text: `The preview of ${title || "the train"} runs until you dismiss this.`,
        link: url,
      }),
      lasts: (preview) => preview,
    },
  ),
  buildTrain: change({ except: texts }, (options, { harness }) => harness.train(options), {
    doing: "Checking the train",
    done: ({ sessions }) => ({
      text: `The train is checked: ${sessions.filter(isAboard).length} of ${plural(sessions.length, "session")} can land.`,
      isBad: !sessions.every(isAboard),
    }),
  }),
  publishTrain: change(
    { except: texts, expect: objectId, draft: flag },
    async ({ except, expect, draft }, { harness }) =>
      harness.publishPassing({ except: await allButShown(harness, except, expect), draft }),
    {
      doing: "Publishing the train",
      done: ({ results, skipped }) => ({
        text: [`Published ${plural(results.length, "session")}.`, ...leftOutInWords(skipped)].join("\n"),
        isBad: skipped.length > 0,
      }),
    },
  ),
  landTrain: change(
    { except: texts, ...LANDING },
    async ({ acceptedWarning, expect, ...options }, { harness }) => {
      const except = await allButShown(harness, options.except, expect);
      return askingAboutHooks(acceptedWarning, (runHooks) => harness.getPassing({ ...options, except, runHooks }));
    },
    { doing: "Landing the train", done: landedInWords, undoes: "get" },
  ),
};
