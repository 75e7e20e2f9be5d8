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
import { type Call, call, flag, id, line, text, texts } from "./call.ts";
import type { Ending, Outcome } from "./jobs.ts";

export interface Change<Entries extends v.ObjectEntries> extends Call<Entries, Ending> {
  /** The session's title follows, if the input names one. */
  doing: string;
}

function change<const Entries extends v.ObjectEntries>(
  doing: string,
  entries: Entries,
  run: Change<Entries>["run"],
): Change<Entries> {
  return { ...call(entries, run), doing };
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

const leftOutInWords = (outcomes: Pick<GetOutcome, "id" | "name" | "error">[]): string[] =>
  outcomes.flatMap((one) => (one.error ? `${handleOf(one)} is left out: ${one.error.message}` : []));

function landedInWords({ results, branch }: GetResult, title: string): Outcome {
  const taken = results.filter(({ outcome }) => outcome === "integrated");
  const leftOut = leftOutInWords(results);
  const what = title ? `${plural(taken[0]?.files.length ?? 0, "file")} of ${title}` : plural(taken.length, "session");
  const first = taken.length > 0 ? `Integrated ${what} into ${branch ?? "HEAD"}.` : "Nothing was integrated.";
  const warnings = new Set(taken.flatMap((one) => one.warnings));
  return { text: [first, ...leftOut, ...warnings].join("\n"), isBad: leftOut.length > 0 };
}

/** Hooks that have no sandbox run only once the developer has agreed to that very warning. */
function askingAboutHooks(
  accepted: string | undefined,
  land: (runHooks: GetOptions["runHooks"]) => Promise<Outcome>,
): Promise<Outcome> {
  let text: string | undefined;
  return land(async (warning) => {
    if (warning !== accepted) text = warning;
    return text === undefined;
  }).catch((error) => {
    if (text === undefined) throw error;
    return { text, consent: { label: "I have read those files: run my hooks", input: { acceptedWarning: text } } };
  });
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

const SHOWN_TRAIN = { except: texts, expect: objectId };
const LANDING = { expect: objectId, squash: flag, delete: flag, allowDirty: flag, acceptedWarning: v.optional(text) };

const INTEGRATING = {
  ...LANDING,
  id,
  from: objectId,
  paths: v.optional(texts),
  message: v.optional(text),
  ancestors: v.optional(v.picklist(["include", "leave-out"])),
};

const lines = v.optional(v.object({ first: line, last: line }));
const DROPPING = { id, paths: texts, expect: objectId, from: objectId, lines };

/** For each change that can be undone, the kind of operation that it leaves in the history. */
export const UNDONE_AS: Record<string, OperationKind> = {
  sync: "sync",
  delete: "delete",
  drop: "drop",
  integrate: "get",
  landTrain: "get",
};

/** `expect` is always a full id: the library also takes a prefix, and the empty one matches anything. */
export const CHANGES = {
  start: change("Starting the task", { prompt: text, name: v.optional(text), ...RULES }, async (input, { harness }) => {
    const { session } = await harness.agent({ ...input, background: true });
    return { text: "Started.", made: session.id };
  }),
  startList: change("Starting the list", { ...LIST, ...RULES }, async ({ file, ...options }, { harness }) => {
    const { length } = await harness.runTasks(listPath(harness, file), options);
    return { text: `Started ${plural(length, "task")}.` };
  }),
  trust: change("Approving the config", { shown: text }, async ({ shown }, { harness }) => {
    const { trusted } = await harness.trust(async ({ settings }) => JSON.stringify(settings) === shown);
    return { text: trusted ? "Approved." : "The config has changed since it was shown.", isBad: !trusted };
  }),
  send: change("Sending to", { id, text, reason: v.optional(text) }, async (input, { harness, title }) => {
    await whenItListens(harness, input.id);
    await harness.send(input.id, [input.reason, input.text].filter(Boolean).join("\n\n"));
    return { text: `Sent to ${title}.` };
  }),
  sendComments: change("Sending the comments to", { id, text }, async ({ id, text }, { harness, title }) => {
    await whenItListens(harness, id);
    await harness.sendComments(id, text);
    return { text: `Sent to ${title}.` };
  }),
  resume: change("Resuming", { id }, async ({ id }, { harness, title }) => {
    await resume(harness, id);
    return { text: `Resumed ${title}.` };
  }),
  resumeAll: change("Resuming", {}, async (_, { harness }) => {
    const { length } = await harness.resumeAll();
    return { text: `Resumed ${plural(length, "session")}.` };
  }),
  stop: change("Stopping", { id }, async ({ id }, { harness, title }) => {
    await harness.kill(id);
    return { text: `Stopped ${title}.` };
  }),
  check: change("Checking", { id, command: v.optional(text) }, async ({ id, command }, { harness, title }) => {
    const status = (await harness.check(id, { command }))[0]?.check?.status;
    return { text: `The check of ${title} ${status}.`, isBad: status !== "passed" };
  }),
  sync: change("Syncing", { id, resolve: flag }, async ({ id, resolve }, { harness, title }) => {
    const { outcome } = await harness.sync(id, { resolve });
    const merged = `Merged your branch into ${title}.${outcome === "resolved" ? " Its agent resolved the conflicts." : ""}`;
    return { text: outcome === "up-to-date" ? `${title} is up to date.` : merged };
  }),
  delete: change("Deleting", { id }, async ({ id }, { harness, title }) => {
    await harness.delete(id);
    return { text: `Deleted ${title}.`, settles: true };
  }),
  undo: change("Undoing", { operation: v.pipe(text, v.nonEmpty()) }, async (options, { harness }) => {
    const { undone } = await harness.undo(options);
    return { text: `Took back the ${undone}.` };
  }),
  drop: change("Dropping changes from", DROPPING, async ({ id, paths, ...options }, { harness }) => {
    const dropped = await harness.drop(id, paths, options);
    return { text: `Dropped ${options.lines ? "a hunk of" : "the changes to"} ${listOf(dropped.paths)}.` };
  }),
  publish: change("Publishing", { ...PUBLISHING, draft: flag }, async ({ id, ...options }, { harness, title }) => {
    await refuseUnchosen(harness, id, options.paths);
    const { remote, branch, url } = await harness.publish(id, options);
    return { text: `Published ${title} as ${remote}/${branch}.`, link: url ?? undefined };
  }),
  fetchComments: change("Fetching the review of", { id }, async ({ id }, { harness, title }) => {
    const { length } = (await harness.fetchComments(id)).filter(({ isUnsent }) => isUnsent);
    return { text: `${title} has ${plural(length, "comment")} to send.` };
  }),
  integrate: change("Integrating", INTEGRATING, async ({ id, acceptedWarning, ...options }, { harness, title }) => {
    await refuseUnchosen(harness, id, options.paths);
    return askingAboutHooks(acceptedWarning, async (runHooks) => {
      const landed = await harness.get(id, { ...options, runHooks });
      return { ...landedInWords(landed, title), settles: options.paths === undefined };
    });
  }),
  preview: change("Starting the preview", { id: v.optional(id), except: v.optional(texts) }, async (input, means) => {
    const lasting = await means.harness.preview(input.id ?? { train: true, except: input.except });
    const text = `The preview of ${means.title || "the train"} runs until you dismiss this.`;
    return { text, link: lasting.url, lasting };
  }),
  buildTrain: change("Checking the train", { except: texts }, async (options, { harness }) => {
    const { sessions } = await harness.train(options);
    const share = `${sessions.filter(isAboard).length} of ${plural(sessions.length, "session")}`;
    return { text: `The train is checked: ${share} can land.`, isBad: !sessions.every(isAboard) };
  }),
  publishTrain: change("Publishing the train", { ...SHOWN_TRAIN, draft: flag }, async (input, { harness }) => {
    const except = await allButShown(harness, input.except, input.expect);
    const { results, skipped } = await harness.publishPassing({ except, draft: input.draft });
    const lines = [`Published ${plural(results.length, "session")}.`, ...leftOutInWords(skipped)];
    return { text: lines.join("\n"), isBad: skipped.length > 0 };
  }),
  landTrain: change("Landing the train", { ...SHOWN_TRAIN, ...LANDING }, async (input, { harness }) => {
    const { acceptedWarning, expect, ...options } = input;
    const except = await allButShown(harness, options.except, expect);
    return askingAboutHooks(acceptedWarning, async (runHooks) => {
      const landed = await harness.getPassing({ ...options, except, runHooks });
      return { ...landedInWords(landed, ""), settles: true };
    });
  }),
};
