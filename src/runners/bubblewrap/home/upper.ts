import { chmodSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { exists, makeFolder, randomId, statOf } from "../../../base/system/files.ts";

// The upper folder holds all that a session wrote through its overlays, each file under its absolute path. The agent
// decides what is in it, so no symlink there is ever followed.

/** Where a session's copy-on-write home is kept, in its sandbox folder. */
export const homeFoldersIn = (sandbox: string) => ({
  root: join(sandbox, "home"),
  upper: join(sandbox, "home/upper"),
  /** The kernel's own, for one mount. */
  work: join(sandbox, "home/work"),
  /** Where the overlays are mounted, with nothing hidden yet. Outside their namespace it has only empty folders. */
  views: join(sandbox, "home/views"),
  /** A locked file for each launch that has the overlays in use. */
  users: join(sandbox, "home/users"),
  /** A file that is there once a launch has had the overlays. */
  everMounted: join(sandbox, "home/ever-mounted"),
});

/** A path on which something is to be mounted. */
export interface Target {
  path: string;
  isFolder: boolean;
}

/** What the session has put on the way to a target that would mislead or stop a mount: above all, a symlink. */
export function obstacleTo(upper: string, { path, isFolder }: Target): string | null {
  const names = path.split("/").filter(Boolean);
  let reached = upper;
  for (const [index, name] of names.entries()) {
    reached = join(reached, name);
    const stats = statOf(reached);
    if (stats === null) return null;
    const mustBeFolder = isFolder || index < names.length - 1;
    const fits = mustBeFolder ? stats.isDirectory() && (stats.mode & 0o100) !== 0 : stats.isFile();
    if (!fits) return reached;
  }
  return null;
}

/** Only while no overlay is mounted on this upper folder. Nothing is deleted. */
export function clearWayTo(upper: string, target: Target): void {
  for (let found = obstacleTo(upper, target); found !== null; found = obstacleTo(upper, target)) {
    const stats = statOf(found);
    if (stats?.isDirectory() && (stats.mode & 0o100) === 0) chmodSync(found, stats.mode | 0o700);
    else renameSync(found, `${found}.replaced-${randomId()}`);
  }
}

/** Gives the upper folder of one layer. The overlay shows its mode as the layer's, and ssh for one checks that. */
export function makeUpperFor(upper: string, layer: string): string {
  clearWayTo(upper, { path: layer, isFolder: true });
  const folder = join(upper, layer);
  if (!exists(folder)) {
    makeFolder(folder);
    chmodSync(folder, statSync(layer).mode | 0o700);
  }
  return folder;
}
