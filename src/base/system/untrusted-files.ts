import { closeSync, constants, fstatSync, lstatSync, openSync, readdirSync, readFileSync } from "node:fs";

/** Opens a path that an agent controls. Null unless it is a plain file: a symlink is not followed, nor a pipe waited on. */
export function openPlainFile(path: string | Buffer): number | null {
  let fd: number;
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch {
    return null;
  }
  if (fstatSync(fd).isFile()) return fd;
  closeSync(fd);
  return null;
}

export function readPlainFile(path: string | Buffer, byteLimit?: number): string | null {
  return readPlainBytes(path, byteLimit)?.toString() ?? null;
}

export function readPlainBytes(path: string | Buffer, byteLimit = 1024 * 1024): Buffer | null {
  const fd = openPlainFile(path);
  if (fd === null) return null;
  try {
    return fstatSync(fd).size > byteLimit ? null : readFileSync(fd);
  } finally {
    closeSync(fd);
  }
}

export interface FolderEntry {
  path: string;
  kind: "file" | "folder" | "other";
}

/** Empty for anything but a real folder that can be read. */
export function entriesOf(folder: string): FolderEntry[] {
  try {
    if (!lstatSync(folder).isDirectory()) return [];
    return readdirSync(folder, { withFileTypes: true }).map((entry) => ({
      path: `${folder}/${entry.name}`,
      kind: entry.isDirectory() ? "folder" : entry.isFile() ? "file" : "other",
    }));
  } catch {
    return [];
  }
}

export function entriesUnder(folder: string): FolderEntry[] {
  return entriesOf(folder).flatMap((entry) => (entry.kind === "folder" ? [entry, ...entriesUnder(entry.path)] : entry));
}

/** Changes whenever the file is written or replaced, or the folder's entries are. */
export function stampOf(path: string): string {
  try {
    const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.ctimeNs}` : "";
  } catch {
    return "unreadable";
  }
}
