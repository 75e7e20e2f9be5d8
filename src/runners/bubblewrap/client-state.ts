import { readlinkSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import type { SandboxNeeds } from "../../base/model/launch.ts";
import { exists, makeFolder, randomId, statOf } from "../../base/system/files.ts";
import { type MountTable, realLocation, standIn } from "./mounts.ts";

/** A mount needs something to stand on. A missing path that is not named like a file is made a folder. */
export function allowWriting(mounts: MountTable, path: string): void {
  if (!exists(path) && extname(path) !== ".json") makeFolder(path);
  const real = realLocation(path);
  if (real === null) return;
  mounts.add({ kind: "writable", path: real });
  mounts.reveal(path);
}

/** A protected path on which nothing can be mounted, so that it has to be put right after the run. */
export interface LooseSetting {
  path: string;
  /** Where it points, if it is a symlink as dotfile managers make them. Null if there is to be nothing. */
  target: string | null;
}

/** Keeps the client's settings from being changed, or created, in its writable state. Stand-in files go in `scratch`. */
export function protectSettings(mounts: MountTable, needs: SandboxNeeds, scratch: string): LooseSetting[] {
  const { protectedIfPresent = [], standIns = {} } = needs;
  const loose: LooseSetting[] = protectedIfPresent
    .filter((path) => !exists(path))
    .map((path) => ({ path, target: null }));
  const folders = [...needs.protectedFolders, ...needs.throwaway];
  for (const path of [...folders, ...needs.protectedFiles, ...protectedIfPresent.filter(exists)]) {
    const isInWritableFolder = mounts.covering(nearestRealFolder(dirname(path)))?.kind === "writable";
    if (isInWritableFolder && statOf(path)?.isSymbolicLink()) loose.push({ path, target: readlinkSync(path) });
    const isFolder = folders.includes(path);
    if ((isInWritableFolder || isFolder) && !exists(path)) createEmpty(path, isFolder);
    const real = realLocation(path);
    if (real === null || mounts.covering(real)?.kind !== "writable") continue;
    if (needs.throwaway.includes(path)) {
      mounts.add({ kind: "temporary", path: real });
      for (const entry of needs.readable) if (dirname(entry) === path) mounts.reveal(join(real, basename(entry)));
    } else {
      mounts.add({ kind: "read-only", path: real });
    }
  }
  for (const [path, text] of Object.entries(standIns))
    mounts.add({ kind: "writable", path: realLocation(path) ?? path, source: standIn(scratch, text) });
  return loose;
}

const nearestRealFolder = (path: string): string => realLocation(path) ?? nearestRealFolder(dirname(path));

function createEmpty(path: string, isFolder: boolean): void {
  makeFolder(isFolder ? path : dirname(path));
  // Appending, because another session may be starting at this moment.
  if (!isFolder) writeFileSync(path, "", { flag: "a" });
  if (/\.jsonc?$/.test(path) && !isFolder) writeFileSync(path, "{}\n", { flag: "r+" });
}

/** Puts each back as it was, keeping what stood in its place. Gives a message for each that had changed. */
export function restoreSettings(settings: LooseSetting[]): string[] {
  return settings.flatMap(({ path, target }) => {
    if (target === null ? !exists(path) : statOf(path)?.isSymbolicLink() && readlinkSync(path) === target) return [];
    const aside = exists(path) ? `${path}.replaced-${randomId()}` : null;
    if (aside !== null) renameSync(path, aside);
    if (target === null)
      return `${path} appeared during the run, and would apply outside the sandbox. It is now ${aside}.`;
    symlinkSync(target, path);
    const kept = aside === null ? "" : ` What stood in its place is now ${aside}.`;
    return `The symlink ${path} was changed during the run, and has been put back.${kept}`;
  });
}
