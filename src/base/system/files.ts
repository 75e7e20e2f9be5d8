import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { appendFileSync, closeSync, fstatSync, openSync, readSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { errnoOf, HarnessError } from "../model/error.ts";

/** Runs a file operation, and gives null if the path is not there. Any other failure is still an error. */
export function unlessMissing<T>(operation: () => T): T | null {
  try {
    return operation();
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return null;
    throw error;
  }
}

/** Refuses a pipe or a device, which might never end. `/dev/null` is a usual way to blank a file, and is empty. */
export function readBytes(path: string): Buffer | null {
  const fd = unlessMissing(() => fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK));
  if (fd === null) return null;
  try {
    const stats = fs.fstatSync(fd);
    if (stats.isFile() || (stats.isCharacterDevice() && stats.rdev === fs.statSync("/dev/null").rdev))
      return fs.readFileSync(fd);
    throw new HarnessError(
      "failed",
      `${path} is not a plain file.`,
      ["Remove it, or put a file in its place."],
      [path],
    );
  } finally {
    fs.closeSync(fd);
  }
}

/** Up to `limit` bytes from `offset` on. A file that is missing has none. */
export function readSlice(path: string, offset: number, limit = Number.POSITIVE_INFINITY): Buffer {
  const fd = unlessMissing(() => fs.openSync(path, "r"));
  if (fd === null) return Buffer.alloc(0);
  try {
    const bytes = Buffer.alloc(Math.max(0, Math.min(limit, fs.fstatSync(fd).size - offset)));
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, bytes.length, offset));
  } finally {
    fs.closeSync(fd);
  }
}

/** Reads UTF-8 text without its byte-order mark. */
export function readText(path: string): string | null {
  const content = readBytes(path);
  return content && new TextDecoder().decode(content);
}

/** Reads one of gz-ia's own small state files. */
export function readJson<T>(path: string): T | null {
  const text = readText(path);
  return text === null ? null : (JSON.parse(text) as T);
}

export function listFolder(path: string): string[] {
  return unlessMissing(() => fs.readdirSync(path)) ?? [];
}

/** Does not follow a final symlink. */
export function statOf(path: fs.PathLike): fs.Stats | null {
  return unlessMissing(() => fs.lstatSync(path, { throwIfNoEntry: false })) ?? null;
}

export function exists(path: fs.PathLike): boolean {
  return statOf(path) !== null;
}

export function isAccessible(path: fs.PathLike, use: "read" | "write"): boolean {
  try {
    fs.accessSync(path, use === "read" ? fs.constants.R_OK : fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Node's own `recursive` never returns where a folder exists but takes no new ones, as in /proc. */
export function makeFolder(path: string): void {
  if (!fs.existsSync(dirname(path))) makeFolder(dirname(path));
  try {
    fs.mkdirSync(path);
  } catch (error) {
    if (!fs.statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw error;
  }
}

/** Eight hex digits. Loading `node:crypto` would add to the start-up of every command, and no secret needs it. */
export function randomId(): string {
  return Math.floor(Math.random() * 2 ** 32)
    .toString(16)
    .padStart(8, "0");
}

/** Readers see the old content or the new, never a part of it. */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): void {
  replaceFile(path, (draft) => fs.writeFileSync(draft, content, { mode }));
}

function replaceFile(path: string, write: (draft: string) => void): void {
  makeFolder(dirname(path));
  const draft = `${path}.${randomId()}.tmp`;
  try {
    write(draft);
    fs.renameSync(draft, path);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}

const asJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export function writeJson(path: string, value: unknown): void {
  writeAtomically(path, asJson(value));
}

/** For what a later step relies on: it is on the disk, under its name, when this returns. */
export function writeJsonDurably(path: string, value: unknown): void {
  replaceFile(path, (draft) => {
    fs.writeFileSync(draft, asJson(value));
    flush(draft);
  });
  flush(dirname(path));
}

export function appendJsonLine(file: string, value: unknown): void {
  const fd = openSync(file, "a+");
  try {
    const last = Buffer.from("\n");
    readSync(fd, last, 0, 1, Math.max(0, fstatSync(fd).size - 1));
    // A line torn by a crash must not swallow this one.
    const separator = last.toString() === "\n" ? "" : "\n";
    appendFileSync(fd, `${separator}${JSON.stringify(value)}\n`);
  } finally {
    closeSync(fd);
  }
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function flush(path: string): void {
  const fd = fs.openSync(path, "r");
  try {
    fs.fsyncSync(fd);
  } catch (error) {
    // Some network and shared file systems cannot flush a folder.
    if (!["EINVAL", "ENOTSUP"].includes(errnoOf(error) ?? "")) throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/** Renames into a folder that may not exist yet. Says whether there was anything to move. */
export function moveIfPresent(from: string, to: string): boolean {
  if (!exists(from)) return false;
  makeFolder(dirname(to));
  fs.renameSync(from, to);
  return true;
}

/** Removes a file or a whole folder, never following symlinks. Only for paths that gz-ia owns. */
export function removeTree(path: string | Buffer): void {
  try {
    fs.rmSync(path, { recursive: true, force: true, maxRetries: 2 });
  } catch (error) {
    if (!["EACCES", "ENAMETOOLONG", "ENOTEMPTY"].includes(errnoOf(error) ?? "")) throw error;
    // Some package caches, Go's among them, make their folders read-only, and Node cannot reach a very long path.
    const options = { env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" }, stdio: "ignore" } as const;
    const root = resolve(path.toString());
    spawnSync("find", [root, "-type", "d", "!", "-perm", "-700", "-execdir", "chmod", "u+rwx", "{}", ";"], options);
    spawnSync("rm", ["-rf", root], options);
    fs.rmSync(path, { recursive: true, force: true });
  }
}

export function removeIfEmpty(folder: fs.PathLike): boolean {
  try {
    fs.rmdirSync(folder);
    return true;
  } catch (error) {
    if (["ENOENT", "ENOTEMPTY", "ENOTDIR", "EEXIST"].includes(errnoOf(error) ?? "")) return false;
    throw error;
  }
}

export const nearestExisting = (path: string): string => (fs.existsSync(path) ? path : nearestExisting(dirname(path)));

/** Moves one file, also to another file system. Does nothing if it is not there. */
export function moveFile(from: string, to: string): void {
  if (!exists(from)) return;
  makeFolder(dirname(to));
  if (statOf(from)?.dev === statOf(dirname(to))?.dev) fs.renameSync(from, to);
  else fs.copyFileSync(from, to);
  fs.rmSync(from, { force: true });
}
