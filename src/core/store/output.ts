import { closeSync, fstatSync, openSync, readSync, renameSync, writeSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { readSlice, statOf, unlessMissing } from "../../base/system/files.ts";
import { tryLock } from "../../base/system/lock.ts";
import { pause, ticks } from "../../base/system/poll.ts";
import { type Layout, outputFile } from "./layout.ts";

/** The log is two files of this size at most, so between 5 and 10 MB of the latest output are kept. */
const PART_LIMIT = 5 * 1024 * 1024;
const POLL_MS = 100;

export interface OutputLog {
  write(text: string, encoding?: BufferEncoding): void;
  close(): void;
}

/**
 * Makes room for a new part, unless another writer has. An `exec` writes beside the agent, and if both renamed, the
 * second would put the new part over the full one. False while the other is at it.
 */
function setAside(file: string, fd: number): boolean {
  const lock = tryLock(`${file}.lock`);
  try {
    if (lock && statOf(file)?.ino === fstatSync(fd).ino) renameSync(file, `${file}.1`);
    return lock !== null;
  } finally {
    lock?.release();
  }
}

export const outputSize = (layout: Layout, id: string): number => statOf(outputFile(layout, id))?.size ?? 0;

const SERVICE_LINE = /\[service [\w-]+\] .*\n/g;
export const servicePrefix = (name: string): string => `[service ${name}] `;

/** The last few lines that were written since the log had this size: by this service, or else by no service. */
export function lastOutput(layout: Layout, id: string, sizeBefore: number, service?: string): string {
  const size = outputSize(layout, id);
  const bytes = readSlice(outputFile(layout, id), Math.max(size < sizeBefore ? 0 : sizeBefore, size - 64_000));
  const text = stripVTControlCharacters(bytes.toString());
  const own = service
    ? text
        .match(SERVICE_LINE)
        ?.flatMap((line) => line.split(servicePrefix(service)).slice(1))
        .join("")
    : text.replace(SERVICE_LINE, "");
  return (own ?? "").slice(-2000).trim().split(/\r?\n/).slice(-10).join("\n");
}

export function openOutputLog(layout: Layout, id: string): OutputLog {
  const file = outputFile(layout, id);
  let fd = openSync(file, "a");
  return {
    write(text, encoding) {
      try {
        if (fstatSync(fd).size >= PART_LIMIT && setAside(file, fd)) {
          const next = openSync(file, "a");
          closeSync(fd);
          fd = next;
        }
        writeSync(fd, text, null, encoding);
      } catch {
        // A full disk costs some of the log, and must not cost the agent its supervisor.
      }
    },
    close: () => closeSync(fd),
  };
}

export async function* readOutput(layout: Layout, id: string, moreToCome: () => boolean): AsyncGenerator<Uint8Array> {
  const file = outputFile(layout, id);
  yield* readPart(`${file}.1`, () => false);
  for await (const _ of ticks({ everyMs: POLL_MS })) {
    const inode = statOf(file)?.ino;
    yield* readPart(file, () => statOf(file)?.ino === inode && moreToCome());
    if (statOf(file)?.ino === inode && !moreToCome()) return;
  }
}

async function* readPart(file: string, mayGrow: () => boolean): AsyncGenerator<Uint8Array> {
  const fd = unlessMissing(() => openSync(file, "r"));
  if (fd === null) return;
  try {
    for (;;) {
      const growing = mayGrow();
      const chunk = Buffer.allocUnsafe(64 * 1024);
      const size = readSync(fd, chunk);
      if (size > 0) yield chunk.subarray(0, size);
      else if (growing) await pause(POLL_MS);
      else return;
    }
  } finally {
    closeSync(fd);
  }
}
