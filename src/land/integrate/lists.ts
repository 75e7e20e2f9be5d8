// What a get does about the lists that its sessions' tasks came from.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { readBlob } from "../../base/git/commits.ts";
import { writeBlob } from "../../base/git/hunks.ts";
import { withFiles } from "../../base/git/merge.ts";
import { resolveRevision } from "../../base/git/refs.ts";
import { fromRaw, toRaw } from "../../base/git/run.ts";
import { readStatus } from "../../base/git/status.ts";
import type { GetOptions } from "../../base/model/integration.ts";
import { readBytes, writeAtomically } from "../../base/system/files.ts";
import { loadConfig } from "../../core/config/load.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { readHandedIn } from "../../core/store/lists.ts";

const editedFiles = async (context: Context): Promise<string[]> =>
  (await readStatus(requireRepository(context), "no")).changed.map(fromRaw);

/** Takes `tick` from the config. A list is edited every evening, so uncommitted changes to it alone stop no get. */
export async function withListOptions<Options extends GetOptions>(
  context: Context,
  options: Options,
): Promise<Options> {
  const lists = new Set(readHandedIn(context.layout).map(({ file }) => file));
  if (lists.size === 0) return options;
  const tick = options.tick ?? (await loadConfig(context.layout, context.env)).values.tick;
  const edited = options.allowDirty || options.into !== undefined ? [] : await editedFiles(context);
  const isOnlyLists = edited.length > 0 && edited.every((file) => lists.has(file));
  return { ...options, tick, ...(isOnlyLists && { allowDirty: true }) };
}

function listOf({ layout }: Context, session: string) {
  const all = readHandedIn(layout);
  const file = all.find((entry) => entry.session === session)?.file;
  if (!file) return null;
  const entries = all.filter((entry) => entry.file === file);
  const tick = async (bytes: Buffer) =>
    (await import("../../core/tasks/tick.ts")).withTick(file, bytes, entries, session);
  return { file, tick };
}

/** The tick lands with the work, so that an undo takes both back. A list with uncommitted changes is left to `tickFile`. */
export async function tickInTree(context: Context, session: string, tree: string): Promise<string> {
  const base = requireRepository(context);
  const list = listOf(context, session);
  if (list === null || list.file.startsWith("../") || (await editedFiles(context)).includes(list.file)) return tree;
  const blob = await resolveRevision(base, `${tree}:${list.file}`);
  const ticked = blob && (await list.tick(await readBlob(base, blob)));
  return ticked ? withFiles(base, tree, [{ path: toRaw(list.file), id: await writeBlob(base, ticked) }]) : tree;
}

/** After a get, for a box that is still open in the developer's own copy of the list. */
export async function tickFile(context: Context, session: string): Promise<void> {
  const list = listOf(context, session);
  if (list === null) return;
  const path = resolve(context.layout.base, list.file);
  const bytes = readBytes(path);
  const ticked = bytes && (await list.tick(bytes));
  if (ticked) writeAtomically(path, ticked, statSync(path).mode & 0o777);
}
