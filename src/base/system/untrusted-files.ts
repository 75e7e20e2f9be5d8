import { closeSync, constants, existsSync, fstatSync, lstatSync, openSync, readdirSync, readFileSync } from "node:fs";
import { orNull } from "../model/error.ts";
import { closing } from "./files.ts";

/** Opens a path that an agent controls. Null unless it is a plain file: a symlink is not followed, nor a pipe waited on. */
export function openPlainFile(path: string | Buffer): number | null {
  // Many of these are missing, and an exception costs ten times as much as asking.
  if (!existsSync(path)) return null;
  const fd = orNull(() => openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK));
  if (fd === null || fstatSync(fd).isFile()) return fd;
  closeSync(fd);
  return null;
}

export function readPlainFile(path: string | Buffer, byteLimit?: number): string | null {
  return readPlainBytes(path, byteLimit)?.toString() ?? null;
}

export function readPlainBytes(path: string | Buffer, byteLimit = 1024 * 1024): Buffer | null {
  return closing(openPlainFile(path), (fd) => (fstatSync(fd).size > byteLimit ? null : readFileSync(fd)));
}

export interface FolderEntry {
  path: string;
  kind: "file" | "folder" | "other";
}

/** Empty for anything but a real folder that can be read. */
export function entriesOf(folder: string): FolderEntry[] {
  const entries = orNull(() => (lstatSync(folder).isDirectory() ? readdirSync(folder, { withFileTypes: true }) : []));
  return (entries ?? []).map((entry) => ({
    path: `${folder}/${entry.name}`,
    kind: entry.isDirectory() ? "folder" : entry.isFile() ? "file" : "other",
  }));
}

export function entriesUnder(folder: string): FolderEntry[] {
  return entriesOf(folder).flatMap((entry) => (entry.kind === "folder" ? [entry, ...entriesUnder(entry.path)] : entry));
}

/** Changes whenever the file is written or replaced, or the folder's entries are. */
export function stampOf(path: string): string {
  const stats = orNull(() => lstatSync(path, { bigint: true, throwIfNoEntry: false }));
  if (stats === null) return "unreadable";
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeNs}` : "";
}
