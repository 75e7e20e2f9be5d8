import { readSlice, statOf } from "../../base/system/files.ts";
import { eventsFile, type Layout, outputFile } from "../../core/store/layout.ts";
import type { Received } from "../../core/store/links.ts";
import type { Answer, Requests } from "../../runners/far/protocol.ts";
import { CHUNK_BYTES } from "../../runners/far/protocol.ts";
import { findSessionAt, type Site } from "./site.ts";

/** An event that is longer than this is passed over. */
const EVENT_BYTES = 8 * CHUNK_BYTES;

export function endOfLogs(layout: Layout, id: string): Received {
  const output = statOf(outputFile(layout, id));
  return { events: statOf(eventsFile(layout, id))?.size ?? 0, output: output?.size ?? 0, outputFile: output?.ino ?? 0 };
}

export async function readLogs(site: Site, { id, copied }: Requests["logs"]): Promise<Answer<"logs">> {
  const layout = (await findSessionAt(site, id))?.context.layout;
  if (!layout) return { events: "", output: "", copied, hasMore: false };
  const slice = readSlice(eventsFile(layout, id), copied.events, EVENT_BYTES);
  const isFull = slice.length === EVENT_BYTES;
  const events = slice.subarray(0, slice.lastIndexOf("\n") + 1 || (isFull ? EVENT_BYTES : 0));

  // The output log is two files, the older renamed when the newer is full. They are told apart by their inodes.
  const parts = [`${outputFile(layout, id)}.1`, outputFile(layout, id)].flatMap((file) => {
    const stats = statOf(file);
    return stats ? { file, size: stats.size, ino: stats.ino } : [];
  });
  const last = parts.findIndex(({ ino, size }) => ino === copied.outputFile && size >= copied.output);
  const isDone = parts[last]?.size === copied.output && last + 1 < parts.length;
  const part = parts[last < 0 || isDone ? last + 1 : last];
  const offset = last < 0 || isDone ? 0 : copied.output;
  const output = part ? readSlice(part.file, offset, CHUNK_BYTES) : Buffer.alloc(0);
  return {
    events: events.toString(),
    output: output.toString("base64"),
    copied: { events: copied.events + events.length, output: offset + output.length, outputFile: part?.ino ?? 0 },
    hasMore: isFull || output.length === CHUNK_BYTES || part !== parts.at(-1),
  };
}
