import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf, SESSION_ID } from "../../base/model/session.ts";
import { exists } from "../../base/system/files.ts";
import { damageReport, findRecord, scanRecords } from "../store/records.ts";
import { scanTrash } from "../store/trash.ts";
import { type Context, warnOf } from "./context.ts";

/** An exact name beats a prefix. Of several with one name, the last wins. */
export function pickSession<T extends { id: string; name: string | null }>(candidates: T[], handle: string): T | null {
  const exact =
    candidates.find(({ id }) => id === handle) ?? candidates.findLast(({ name }) => name === handle.normalize());
  if (exact) return exact;
  const matches = handle === "" ? [] : candidates.filter(({ id }) => id.startsWith(handle));
  if (matches.length < 2) return matches[0] ?? null;
  throw new HarnessError("not-found", `"${handle}" could be any of ${matches.map(({ id }) => id).join(", ")}.`, [
    "Type more of the id.",
  ]);
}

export function lookUpSession(context: Context, handle: string): SessionRecord | null {
  const direct = SESSION_ID.test(handle) ? findRecord(context.layout, handle) : null;
  if (direct) {
    if (direct.damage) warnOf(context, damageReport(direct.damage));
    return direct.record;
  }
  const { records, problems } = scanRecords(context.layout);
  // The name of a deleted session must not come to mean another, whose id happens to start with it.
  const hasName = ({ name }: SessionRecord): boolean => name === handle.normalize();
  if (!records.some(hasName) && scanTrash(context.layout).some(({ record }) => hasName(record))) return null;
  // A session that was cleaned up as unchanged gives way to one that has taken its name.
  const ranked = records.toSorted((one, other) => Number(other.worktreeRemoved) - Number(one.worktreeRemoved));
  const record = pickSession(ranked, handle);
  const problem = record ? problems.get(record.id) : [...problems].find(([id]) => handle && id.startsWith(handle))?.[1];
  if (problem && !record) throw problem;
  if (problem) warnOf(context, problem);
  return record;
}

export function findSession(context: Context, handle: string): SessionRecord {
  const record = lookUpSession(context, handle);
  if (record) return record;
  const deleted = pickSession(
    scanTrash(context.layout).map((entry) => entry.record),
    handle,
  );
  if (deleted) {
    throw new HarnessError("not-found", `Session "${handle}" has been deleted.`, [
      hint("Bring it back", ["gz-ia", "restore", handleOf(deleted)]),
    ]);
  }
  throw new HarnessError("not-found", `There is no session "${handle}".`, [
    hint("See the sessions", ["gz-ia", "list"]),
  ]);
}

export function findSessions(context: Context, handles: string | string[]): SessionRecord[] {
  const records = [handles].flat().map((handle) => findSession(context, handle));
  return [...new Map(records.map((record) => [record.id, record])).values()];
}

/** A path that is not there would send a script's `cd` astray. */
export function findSessionPath(context: Context, handle: string): string {
  const record = findSession(context, handle);
  if (exists(record.path)) return record.path;
  throw new HarnessError("not-a-worktree", `Session ${handleOf(record)} has no worktree now.`, [
    hint("Bring it back", ["gz-ia", "restore", handleOf(record)]),
  ]);
}
