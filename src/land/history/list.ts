import type { Operation } from "../../base/model/history.ts";
import type { Context } from "../../core/context/context.ts";
import { findSession, lookUpSession, pickSession } from "../../core/context/lookup.ts";
import { readLog } from "../../core/store/history.ts";
import { scanTrash } from "../../core/store/trash.ts";
import { Timeline } from "./timeline.ts";

export function readTimeline({ layout }: Context): Timeline {
  const deleted = scanTrash(layout).filter(({ removal }) => removal.reason === "deleted");
  const ids = new Set(deleted.map(({ record }) => record.id));
  return new Timeline(readLog(layout), (session) => ids.has(session));
}

/** Newest first. The session may be one that has been deleted, or has expired. */
export function listOperations(context: Context, handle?: string): Operation[] {
  const timeline = readTimeline(context);
  const operations = timeline.list();
  if (handle === undefined) return operations;
  const { id } =
    lookUpSession(context, handle) ?? pickSession(timeline.sessions(), handle) ?? findSession(context, handle);
  return operations.filter(({ sessions }) => sessions.includes(id));
}
