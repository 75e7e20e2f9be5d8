import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { listNames } from "../../../api/list-names.ts";
import type { KindOfName } from "../../../api/names.ts";
import { openHarness } from "../../../api/open-harness.ts";
import { isWithin } from "../../../base/model/path.ts";
import { headline } from "../../../base/model/text.ts";
import type { CommandLine } from "./line.ts";

export type Completion = [value: string, description?: string];

/** Null leaves the word to the shell's own completion of file names. */
export type Source = (line: CommandLine) => Promise<Completion[] | null>;

const OFFERED_OPERATIONS = 20;

const anyFile: Source = async () => null;

const names =
  (kind: KindOfName): Source =>
  async ({ dir }) =>
    (await listNames(kind, dir, process.env)).map((name) => [name]);

/** Each session once: by its name if that fits what is typed, and otherwise by its id. */
const sessions: Source = async ({ command, operands, dir, current }) => {
  const harness = await openHarness({ dir });
  const all = command.name() === "restore" ? await harness.listDeleted() : await harness.list({ changes: false });
  return all
    .filter(({ id, name }) => !operands.includes(id) && !operands.includes(name ?? id))
    .map(({ id, name, state, task }) => [name?.startsWith(current) ? name : id, task ? `${state}: ${task}` : state]);
};

const operations: Source = async ({ dir }) =>
  (await (await openHarness({ dir })).history())
    .filter(({ undone }) => !undone)
    .slice(0, OFFERED_OPERATIONS)
    .map(({ id, summary }) => [id, summary]);

const checkpoints: Source = async ({ dir, operands: [id = ""] }) =>
  (await (await openHarness({ dir })).checkpoints(id)).map(({ number, label }) => [String(number), label]);

const comments: Source = async ({ dir, option, operands: [id = ""] }) =>
  (await (await openHarness({ dir })).comments(id))
    .filter(({ state }) => state !== "resolved" || option?.long !== "--resolve")
    .map((comment) => [comment.id, headline(comment.text)]);

/** The shell cannot see a file that only the session has. Any other is left to the shell. */
export const changedFiles: Source = async ({ dir, current, operands: [id = ""] }) => {
  const harness = await openHarness({ dir });
  const { files } = await harness.read(id, { stat: true, markRead: false });
  const here = realpathSync(dir);
  const root = [await harness.path(id), harness.root].find((folder) => isWithin(folder, here)) ?? here;
  const fitting = files
    .map(({ path, status }): Completion => [relative(here, join(root, path)), status])
    .filter(([path]) => path.startsWith(current));
  return fitting.length > 0 ? fitting : null;
};

/** By an argument's name, an option's flag, or the word in angle brackets after the flag. */
export const SOURCES: Record<string, Source> = {
  id: sessions,
  ids: sessions,
  operation: operations,
  checkpoint: checkpoints,
  comment: comments,
  place: changedFiles,
  paths: changedFiles,
  path: anyFile,
  glob: anyFile,
  command: anyFile,
  runner: names("runner"),
  branch: names("branch"),
  rev: names("branch"),
  "--remote": names("remote"),
  "--provider": names("provider"),
  "--network": async () => [["open"], ["host"], ["none"]],
};
