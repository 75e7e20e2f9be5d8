import { appendFileSync, linkSync } from "node:fs";
import { join } from "node:path";
import { timestamp } from "../../base/model/clock.ts";
import { tolerating } from "../../base/model/error.ts";
import type { EventBody, SessionEvent } from "../../base/model/event.ts";
import { appendJsonLine, exists, makeFolder, parseJson, readSlice } from "../../base/system/files.ts";
import { eventsFile, type Layout, stateFolder } from "./layout.ts";

const eventsBackup = (layout: Layout, id: string): string => join(stateFolder(layout, id), "events.jsonl");

/** The log has a second name in the git directory, so `git clean` cannot take it. Either name brings back the other. */
export function linkEventLog(layout: Layout, id: string): void {
  const [log, backup] = [eventsFile(layout, id), eventsBackup(layout, id)];
  if (exists(log) && exists(backup)) return;
  makeFolder(layout.records);
  makeFolder(stateFolder(layout, id));
  const [present, missing] = exists(backup) ? [backup, log] : [log, backup];
  appendFileSync(present, "");
  // Across file systems, or on one without hard links, the log goes without its second name.
  tolerating(["EXDEV", "EPERM", "ENOTSUP", "EEXIST"], () => linkSync(present, missing));
}

/** Does nothing for a session that has been deleted meanwhile. */
export function appendEvent(layout: Layout, id: string, body: EventBody): void {
  if (!exists(stateFolder(layout, id))) return;
  linkEventLog(layout, id);
  appendEventTo(eventsFile(layout, id), body);
}

export function appendEventTo(file: string, body: EventBody): void {
  appendJsonLine(file, { time: timestamp(), ...body });
}

function isEvent(line: unknown): line is SessionEvent {
  const { type, time } = Object(line);
  return typeof type === "string" && typeof time === "string";
}

interface EventPage {
  events: SessionEvent[];
  /** Lines that are not events. */
  damaged: number;
  /** Where to go on reading from. */
  offset: number;
}

export function readEvents(layout: Layout, id: string, offset = 0): EventPage {
  const file = exists(eventsFile(layout, id)) ? eventsFile(layout, id) : eventsBackup(layout, id);
  return readEventsFrom(file, offset);
}

/** A last line without its newline may still be being written, so it is left for the next read. */
export function readEventsFrom(file: string, offset = 0): EventPage {
  const bytes = readSlice(file, offset);
  const end = bytes.lastIndexOf("\n") + 1;
  const lines = bytes.toString("utf8", 0, end).split("\n").filter(Boolean);
  const events = lines.map(parseJson).filter(isEvent);
  return { events, damaged: lines.length - events.length, offset: offset + end };
}
