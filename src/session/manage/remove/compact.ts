import type { Stats } from "node:fs";
import { join } from "node:path";
import { filesOf } from "../../../base/git/commits.ts";
import { pathChangesBetween } from "../../../base/git/diff.ts";
import { filteredFiles, reproducibleFiles } from "../../../base/git/index-file.ts";
import { fromRaw, type RawPath, rawLocation } from "../../../base/git/run.ts";
import { ignoredPaths } from "../../../base/git/status.ts";
import { exists, removeTree, statOf } from "../../../base/system/files.ts";
import { foldersHolding, moveParts, wantedParts } from "../../../base/system/parts.ts";
import { type Context, requireRepository } from "../../../core/context/context.ts";
import { trashFolder } from "../../../core/store/layout.ts";
import { discard, type TrashEntry, trashParts } from "../../../core/store/trash.ts";
import { kindOf } from "../../provision/builds/find.ts";
import { hasRoomFor } from "../../provision/copy.ts";
import { isCache } from "../../worktree/ignored-files.ts";
import { isUntouchedSince, trashedCheckout } from "./ignored.ts";

/** The tracked files that `restore` can write again exactly. Those that the session changed are not among them. */
export async function dispensableFiles(context: Context, entry: TrashEntry): Promise<Set<string>> {
  const { record, removal } = entry;
  const repository = requireRepository(context);
  const trashed = trashedCheckout(repository, context.layout, entry);
  if (!exists(trashed.workTree) || removal.snapshot === null || record.baseCommit === null) return new Set();
  const [changes, saved, reproducible, filtered] = await Promise.all([
    pathChangesBetween(repository, record.baseCommit, removal.snapshot),
    filesOf(repository, removal.snapshot),
    reproducibleFiles(trashed),
    filteredFiles(trashed),
  ]);
  const unchanged = new Set(saved);
  for (const { path } of changes) unchanged.delete(path);
  // A filter may keep part of an edit from git, as nbstripout does a notebook's results.
  for (const path of filtered) {
    if (Math.floor(statOf(rawLocation(trashed.workTree, path))?.ctimeMs ?? 0) > record.provisionedAt)
      unchanged.delete(path);
  }
  return new Set(reproducible.filter((path) => unchanged.has(path)));
}

/** Discards ignored caches, and what was copied from the base and can be again. */
export async function dropCaches(context: Context, entry: TrashEntry): Promise<void> {
  const { record } = entry;
  const { files } = trashParts(context.layout, entry);
  for (const path of (await ignoredPaths(trashedCheckout(requireRepository(context), context.layout, entry))).map(
    fromRaw,
  )) {
    if (isCache(files, path)) discard(context.layout, join(files, path));
  }
  // Where the agent has put a link in place of a folder, the path leads to someone else's files.
  for (const path of record.provisioned.filter((name) => hasRoomFor(files, name)).map((name) => join(files, name))) {
    if (kindOf(path) || isUntouchedSince(path, record.provisionedAt)) discard(context.layout, path);
  }
}

/** Takes out of a trashed worktree the tracked files that `restore` can write again. */
export async function compact(context: Context, entry: TrashEntry, known?: Set<string>): Promise<void> {
  const { files } = trashParts(context.layout, entry);
  const dispensable = known ?? (await dispensableFiles(context, entry));
  if (dispensable.size === 0) return;
  const folders = foldersHolding(dispensable);
  // Git gives back no mode but the usual ones, so a file stays if it or one of its folders has another.
  const usual = [0o666, 0o777].map((mode) => mode & ~process.umask());
  const isUsual = (stats: Stats): boolean => stats.isSymbolicLink() || usual.includes(stats.mode & 0o777);
  const parts = wantedParts(files, {
    enters: (path, stats) => folders.has(path) && isUsual(stats),
    takes: (path, stats) => stats.isDirectory() || (dispensable.has(path) && isUsual(stats)),
  });
  if (entry.removal.filesElsewhere !== null) {
    for (const path of parts) removeTree(rawLocation(files, path as RawPath));
    return;
  }
  // They are gathered in the entry's own folder, since another process may be emptying the garbage.
  const gathered = join(trashFolder(context.layout, entry.record.id), "spent");
  discard(context.layout, gathered);
  try {
    moveParts(files, parts, gathered);
  } finally {
    discard(context.layout, gathered);
  }
}
