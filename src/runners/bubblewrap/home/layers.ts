import { readFileSync } from "node:fs";
import { isWithin } from "../../../base/model/path.ts";
import { entriesOf } from "../../../base/system/untrusted-files.ts";

export interface MountPoint {
  path: string;
  type: string;
}

/** Any other kind may hang when looked at, or refuse to lie under an overlay. */
const LOCAL_DISK = /^(ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|tmpfs)$/;

export function parseMountPoints(mountinfo: string): MountPoint[] {
  return [...mountinfo.matchAll(/^(?:\S+ ){4}(\S+) .*? - (\S+)/gm)].map(([, path = "", type = ""]) => ({
    path: path.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))),
    type,
  }));
}

/**
 * The folders that get an overlay each, so as to cover `roots`. The kernel refuses one over a folder that has a mount
 * somewhere in it. Such a folder stays read-only, and the folders in it are taken one by one.
 */
export function chooseLayers(roots: string[], isWanted: (folder: string) => boolean): string[] {
  const mountPoints = parseMountPoints(readFileSync("/proc/self/mountinfo", "utf8"));
  const isLocal = (folder: string): boolean =>
    mountPoints.every(({ path, type }) => path !== folder || LOCAL_DISK.test(type));
  const cover = (folder: string): string[] => {
    if (!isWanted(folder)) return [];
    if (!mountPoints.some(({ path }) => path.startsWith(`${folder}/`))) return [folder];
    return entriesOf(folder).flatMap(({ path, kind }) => (kind === "folder" && isLocal(path) ? cover(path) : []));
  };
  const outermost = roots.filter((root) => !roots.some((other) => other !== root && isWithin(other, root)));
  return [...new Set(outermost)].flatMap((root) => (root === "/" ? [] : cover(root)));
}
