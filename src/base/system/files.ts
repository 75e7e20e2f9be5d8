import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { errnoOf, HarnessError, orNull, tolerating } from "../model/error.ts";

/** Runs a file operation, and gives null if the path is not there. Any other failure is still an error. */
export const unlessMissing = <T>(operation: () => T): T | null => tolerating(["ENOENT", "ENOTDIR"], operation);

/** Uses a descriptor and closes it. Null for none. */
export function closing<T>(fd: number | null, use: (fd: number) => T): T | null {
  if (fd === null) return null;
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

const openToRead = (path: string): number | null =>
  unlessMissing(() => fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK));

/** Refuses a pipe or a device, which might never end. `/dev/null` is a usual way to blank a file, and is empty. */
export function readBytes(path: string): Buffer | null {
  return closing(openToRead(path), (fd) => {
    const stats = fs.fstatSync(fd);
    if (stats.isFile() || (stats.isCharacterDevice() && stats.rdev === fs.statSync("/dev/null").rdev))
      return fs.readFileSync(fd);
    const remedy = "Remove it, or put a file in its place.";
    throw new HarnessError("failed", `${path} is not a plain file.`, [remedy], [path]);
  });
}

/** Up to `limit` bytes from `offset` on. A file that is missing has none. */
export function readSlice(path: string, offset: number, limit = Number.POSITIVE_INFINITY): Buffer {
  const slice = closing(openToRead(path), (fd) => {
    const bytes = Buffer.alloc(Math.max(0, Math.min(limit, fs.fstatSync(fd).size - offset)));
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, bytes.length, offset));
  });
  return slice ?? Buffer.alloc(0);
}

/** Reads UTF-8 text without its byte-order mark. */
export function readText(path: string): string | null {
  const content = readBytes(path);
  return content && new TextDecoder().decode(content);
}

/** Reads one of gz-ia's own small files. Null if it is missing, or a crash of the machine has left it torn. */
export const readJson = <T>(path: string): T | null => (parseJson(readText(path) ?? "") ?? null) as T | null;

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

export function isAccessible(path: fs.PathLike, use: "read" | "write" | "run"): boolean {
  const { R_OK: read, W_OK: write, X_OK: run } = fs.constants;
  return orNull(() => fs.accessSync(path, { read, write, run }[use])) !== null;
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
  closing(fs.openSync(file, "a+"), (fd) => {
    const last = Buffer.from("\n");
    fs.readSync(fd, last, 0, 1, Math.max(0, fs.fstatSync(fd).size - 1));
    // A line torn by a crash must not swallow this one.
    const separator = last.toString() === "\n" ? "" : "\n";
    fs.appendFileSync(fd, `${separator}${JSON.stringify(value)}\n`);
  });
}

/** Undefined for text that is not JSON, and for `null`. */
export const parseJson = (text: string): unknown => orNull(() => JSON.parse(text)) ?? undefined;

export function flush(path: string): void {
  // Some network and shared file systems cannot flush a folder.
  closing(fs.openSync(path, "r"), (fd) => tolerating(["EINVAL", "ENOTSUP"], () => fs.fsyncSync(fd)));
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
  return tolerating(["ENOENT", "ENOTEMPTY", "ENOTDIR", "EEXIST"], () => fs.rmdirSync(folder)) !== null;
}

/** Gives `work` a new, private folder, and removes it afterwards. */
export async function withTemporaryFolder<T>(work: (folder: string) => Promise<T>, parent = tmpdir()): Promise<T> {
  const folder = fs.mkdtempSync(join(parent, "gz-ia-"));
  return work(folder).finally(() => removeTree(folder));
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
