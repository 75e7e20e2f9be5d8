import { statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { safeParse } from "valibot";
import { timestamp } from "../../base/model/clock.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { isWithin } from "../../base/model/path.ts";
import { FORMAT_VERSION, recordSchema, type SessionRecord } from "../../base/model/record.ts";
import { SESSION_ID } from "../../base/model/session.ts";
import {
  exists,
  listFolder,
  parseJson,
  readText,
  writeAtomically,
  writeJson,
  writeJsonDurably,
} from "../../base/system/files.ts";
import { withLock } from "../../base/system/lock.ts";
import { linkEventLog } from "./events.ts";
import { type Layout, layoutFor, lockFile, recordBackup, recordFile, trashFolder } from "./layout.ts";
import { pathInCopy } from "./outside.ts";
import { readStateFile } from "./state-file.ts";

/** Null for text that is not this session's record. */
export function parseRecord(text: string, id: string, file: string): SessionRecord | null {
  const stored = parseJson(text) as { formatVersion?: unknown } | null | undefined;
  if (typeof stored?.formatVersion === "number" && stored.formatVersion > FORMAT_VERSION) {
    const versions = `format version ${stored.formatVersion}, and this gz-ia reads up to ${FORMAT_VERSION}`;
    throw new HarnessError("bad-record", `${file} has ${versions}.`, [`Upgrade gz-ia to use session ${id}.`]);
  }
  const { success, output } = safeParse(recordSchema, stored);
  return success && output.id === id ? output : null;
}

/** Whether the repository in which this record was written still stands there, and has the session. */
function isCopied(layout: Layout, { id, basePath }: SessionRecord): boolean {
  if (basePath === layout.base || !exists(basePath) || statSync(basePath).ino === statSync(layout.base).ino)
    return false;
  const original = layoutFor(basePath, join(basePath, relative(layout.base, dirname(layout.home))));
  return exists(recordFile(original, id)) || (original.home !== layout.home && exists(trashFolder(original, id)));
}

/** A moved repository takes its sessions along. A copy takes only those in its checkout, and must leave the others. */
export function relocated(layout: Layout, record: SessionRecord): SessionRecord {
  if (record.basePath === layout.base) return record;
  const here = { ...record, basePath: layout.base, baseGitDir: layout.baseGitDir };
  if (isWithin(record.basePath, record.path))
    return { ...here, path: join(layout.base, relative(record.basePath, record.path)) };
  return isCopied(layout, record) ? { ...here, path: pathInCopy(layout, record.path) } : here;
}

/** A session belongs to the checkout that it was made from; if that one is gone, to any. */
export function belongsHere(layout: Layout, { baseGitDir }: { baseGitDir: string }): boolean {
  return baseGitDir === layout.baseGitDir || !exists(join(dirname(layout.home), baseGitDir));
}

interface StoredRecord {
  record: SessionRecord;
  /** Set when the record's file is corrupt and its copy was read instead. */
  damage?: string;
}

export function findRecord(layout: Layout, id: string): StoredRecord | null {
  const [file, backupFile] = [recordFile(layout, id), recordBackup(layout, id)];
  const text = readText(file);
  const record = text === null ? null : parseRecord(text, id, file);
  if (record) return { record: relocated(layout, record) };
  const backup = parseRecord(readText(backupFile) ?? "", id, backupFile);
  if (text === null) return backup && belongsHere(layout, backup) ? { record: relocated(layout, backup) } : null;
  const damage = `The record of session ${id} is corrupt: ${file}`;
  if (backup) return { record: relocated(layout, backup), damage };
  throw new HarnessError("bad-record", damage, [
    `Its work is untouched, on branch harness/${id} and in its worktree.`,
    hint("If an older gz-ia wrote it", ["gz-ia", "doctor", "--fix"]),
  ]);
}

/** For the queue, which every checkout of the repository shares. Null also for a record that cannot be read. */
export function recordInAnyCheckout(layout: Layout, id: string): SessionRecord | null {
  const own = readStateFile(recordFile(layout, id), recordSchema);
  return own ? relocated(layout, own) : readStateFile(recordBackup(layout, id), recordSchema);
}

export function readRecord(layout: Layout, id: string): SessionRecord {
  const found = findRecord(layout, id);
  if (found) return found.record;
  throw new HarnessError("not-found", `Session ${id} has been deleted.`, [
    hint("Bring it back", ["gz-ia", "restore", id]),
  ]);
}

export function recordIds(layout: Layout): string[] {
  const names = [...listFolder(layout.records), ...listFolder(join(layout.home, "sessions"))];
  return [...new Set(names.map((name) => name.replace(/\.json$/, "")))].filter((id) => SESSION_ID.test(id));
}

/** Oldest first. A record that cannot be read affects no other. */
export function scanRecords(layout: Layout): { records: SessionRecord[]; problems: Map<string, HarnessError> } {
  const records: SessionRecord[] = [];
  const problems = new Map<string, HarnessError>();
  for (const id of recordIds(layout)) {
    try {
      const found = findRecord(layout, id);
      if (found) records.push(found.record);
      if (found?.damage) problems.set(id, damageReport(found.damage));
    } catch (error) {
      if (!(error instanceof HarnessError)) throw error;
      problems.set(id, error);
    }
  }
  // Not `localeCompare`, whose first call loads the collation tables.
  records.sort((one, other) => Date.parse(one.createdAt) - Date.parse(other.createdAt));
  return { records, problems };
}

export function damageReport(damage: string): HarnessError {
  return new HarnessError("bad-record", damage, [
    hint("Its spare copy is being used. Repair it", ["gz-ia", "doctor", "--fix"]),
  ]);
}

/** The ports of every checkout's sessions. */
export function portsInUse(layout: Layout): number[] {
  return recordIds(layout)
    .flatMap((id) => readText(recordBackup(layout, id))?.match(/^ {2}"port": (\d+)/m)?.[1] ?? [])
    .map(Number);
}

/** Says that all of this checkout's state is in the present format. */
const formatMark = ({ home, baseGitDir }: Layout): string =>
  join(home, `format-${FORMAT_VERSION}-${encodeURIComponent(baseGitDir || "main")}`);

export const mayNeedMigration = (layout: Layout): boolean =>
  !exists(formatMark(layout)) && (exists(layout.home) || exists(layout.records));

export function markFormat(layout: Layout): void {
  if (!exists(formatMark(layout))) writeAtomically(formatMark(layout), "");
}

export function writeRecord(layout: Layout, record: SessionRecord): void {
  markFormat(layout);
  // The copy is read only when the record itself is lost, so one flush is enough.
  writeJson(recordBackup(layout, record.id), record);
  writeJsonDurably(recordFile(layout, record.id), record);
  linkEventLog(layout, record.id);
}

/** Held to change a record, a hold or the queue. No other lock may be taken inside it. */
export function withRecordsLock<T>(layout: Layout, work: () => T): Promise<T> {
  return withLock(lockFile(layout, "records"), work);
}

type Change = Partial<Omit<SessionRecord, "lifecycle">>;

/** Marks the session as used now, unless the change sets `updatedAt` itself. Its state is for `changeState` alone. */
export function updateRecord(
  layout: Layout,
  id: string,
  change: Change | ((current: SessionRecord) => Change),
): Promise<SessionRecord> {
  return withRecordsLock(layout, () => {
    const current = readRecord(layout, id);
    const patch = typeof change === "function" ? change(current) : change;
    const next = { ...current, updatedAt: timestamp(), ...patch, lifecycle: current.lifecycle };
    writeRecord(layout, next);
    return next;
  });
}
