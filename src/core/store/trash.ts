import { dirname, join } from "node:path";
import * as v from "valibot";
import { DAY_MS } from "../../base/model/duration.ts";
import { HarnessError, hint, tolerating } from "../../base/model/error.ts";
import { recordSchema, type SessionRecord } from "../../base/model/record.ts";
import { SESSION_ID } from "../../base/model/session.ts";
import {
  exists,
  listFolder,
  moveIfPresent,
  parseJson,
  randomId,
  readText,
  removeTree,
  unlessMissing,
  writeJsonDurably,
} from "../../base/system/files.ts";
import { garbageFolder, type Layout, trashFolder } from "./layout.ts";
import { existingOutsideFolder, outsideFolderAround, ownerOf } from "./outside.ts";
import { belongsHere, parseRecord, relocated } from "./records.ts";
import { readStateFile } from "./state-file.ts";

export const TRASH_LIFE_MS = 30 * DAY_MS;

/** What it takes to bring a removed session back. The manifest is its record with one more field. */
export interface TrashEntry {
  record: SessionRecord;
  removal: Removal;
}

const removalSchema = v.object({
  reason: v.picklist(["deleted", "unchanged", "integrated", "archived"]),
  /** Just before the snapshot was taken: a file changed since is not in it. */
  time: v.string(),
  /** The tree of its files. Null when there were none to save, or they could not be read and are all kept. */
  snapshot: v.nullable(v.string()),
  /** HEAD's commit, while the snapshot is still to be taken from the files in the trash. `snapshot` is null meanwhile. */
  snapshotDueAt: v.optional(v.string()),
  /** The session's branches by full name. */
  branches: v.record(v.string(), v.string()),
  /** Where its files are when they stay beside the worktrees: those of a sandbox, or on another file system. */
  filesElsewhere: v.nullable(v.string()),
  /** Whether the files that can be rebuilt have been deleted from the trashed worktree. */
  compacted: v.boolean(),
});
export type Removal = v.InferOutput<typeof removalSchema>;

const manifestSchema = v.object({ ...recordSchema.entries, removal: removalSchema });

export const trashBeside = ({ id, path }: SessionRecord): string => join(dirname(path), ".trash", id);

const manifestFile = (layout: Pick<Layout, "home">, id: string): string =>
  join(trashFolder(layout, id), "manifest.json");

export function trashParts(
  layout: Layout,
  { record, removal }: TrashEntry,
): Record<"files" | "gitDir" | "state" | "events", string> {
  const folder = trashFolder(layout, record.id);
  return {
    files: removal.filesElsewhere ?? join(folder, "files"),
    gitDir: join(folder, "git"),
    state: join(folder, "state"),
    events: join(folder, "events.jsonl"),
  };
}

export function writeTrashEntry(layout: Layout, { record, removal }: TrashEntry): void {
  writeJsonDurably(manifestFile(layout, record.id), { ...record, removal });
}

export function readTrashEntry(layout: Layout, id: string): TrashEntry | null {
  const file = manifestFile(layout, id);
  const text = readText(file);
  if (text === null) return null;
  const record = parseRecord(text, id, file);
  const manifest = v.safeParse(manifestSchema, parseJson(text));
  if (record === null || !manifest.success) {
    throw new HarnessError("bad-record", `The manifest of deleted session ${id} is corrupt: ${file}`, [
      hint("Its files are still in git", ["git", "branch", `recovered-${id}`, `refs/gz-ia/trash/${id}`]),
    ]);
  }
  if (!belongsHere(layout, record)) return null;
  const { removal } = manifest.output;
  const here = relocated(layout, record);
  const filesElsewhere = removal.filesElsewhere && trashBeside(here);
  return { record: here, removal: { ...removal, filesElsewhere } };
}

/** The base of the session, in the trash or outside the checkout, that holds this folder. Null for any other folder. */
export function baseOfSessionFolder(dir: string): string | null {
  const outside = outsideFolderAround(dir);
  const [, home, id] = outside
    ? [dir, ownerOf(outside), /\/([0-9a-f]{8})(\/|$)/.exec(dir.slice(outside.length))?.[1]]
    : (dir.match(/^(.*\/gz-ia)\/trash\/([0-9a-f]{8})\/files(\/|$)/) ?? []);
  if (!home || !id) return null;
  const files = [join(home, "sessions", id, "record.json"), manifestFile({ home }, id)];
  const [record] = files.flatMap((file) => readStateFile(file, v.object({ basePath: v.string() })) ?? []);
  // A record keeps the old path of a moved repository until it is next written.
  return record && exists(record.basePath) ? record.basePath : home.replace(/\/\.git\/gz-ia$/, "");
}

export function trashIds(layout: Layout): string[] {
  return listFolder(join(layout.home, "trash")).filter((id) => SESSION_ID.test(id));
}

/** Oldest first. */
export function scanTrash(layout: Layout, onProblem: (error: HarnessError) => void = () => {}): TrashEntry[] {
  const entries = trashIds(layout).flatMap((id) => {
    try {
      return readTrashEntry(layout, id) ?? [];
    } catch (error) {
      if (!(error instanceof HarnessError)) throw error;
      onProblem(error);
      return [];
    }
  });
  return entries.sort((one, other) => Date.parse(one.removal.time) - Date.parse(other.removal.time));
}

export function archivedInAnyCheckout(layout: Layout): SessionRecord[] {
  const manifests = trashIds(layout).flatMap((id) => readStateFile(manifestFile(layout, id), manifestSchema) ?? []);
  return manifests.filter(({ removal }) => removal.reason === "archived");
}

export function expiryOf({ reason, time }: Removal): Date | null {
  return reason === "archived" ? null : new Date(Date.parse(time) + TRASH_LIFE_MS);
}

/** All that waits to be deleted. */
export function listGarbage(layout: Layout): string[] {
  const outside = existingOutsideFolder(layout);
  const folders = [garbageFolder(layout), ...(outside === null ? [] : [join(outside, "rubble")])];
  return folders.flatMap((folder) => listFolder(folder).map((name) => join(folder, name)));
}

/** Takes a folder out of use at once, for the background worker to delete; on another file system, deletes it now. */
export function discard(layout: Layout, folder: string): void {
  // Not even for a moment may a sandbox's files lie in the git directory.
  const outside = outsideFolderAround(folder);
  const garbage = outside === null ? garbageFolder(layout) : join(outside, "rubble");
  const move = (): boolean => unlessMissing(() => moveIfPresent(folder, join(garbage, randomId()))) ?? false;
  if (tolerating(["EXDEV", "ENOSPC"], move) === null) removeTree(folder);
}
