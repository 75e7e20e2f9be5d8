import { readdirSync, readFileSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { foldersAbove } from "../model/path.ts";
import { isAccessible, removeIfEmpty, statOf } from "../system/files.ts";
import { readBlob } from "./commits.ts";
import { GITLINK_MODE, type TreeChange } from "./diff.ts";
import { flaggedEntries, setEntries, withScratchIndex, writeFiles } from "./index-file.ts";
import { type Checkout, gitLines, type RawPath, rawLocation } from "./run.ts";
import { pathsOf } from "./status.ts";

export const ABSENT_MODE = "000000";

/** Deletes files, and the folders that this leaves empty. Never deletes a folder's contents or follows a symlink. */
export function removeFiles(at: Checkout, paths: RawPath[]): void {
  const folders = new Set(paths.flatMap(foldersAbove));
  const links = [...folders].filter((folder) => statOf(rawLocation(at.workTree, folder))?.isSymbolicLink());
  const reachable = (path: RawPath): boolean =>
    !links.some((link) => `${path}/`.startsWith(`${link}/`) && path !== link);
  for (const path of paths.filter(reachable)) {
    const location = rawLocation(at.workTree, path);
    const stats = statOf(location);
    if (stats?.isDirectory()) removeIfEmpty(location);
    else if (stats) unlinkSync(location);
  }
  for (const folder of [...folders].filter(reachable).sort().reverse()) {
    // In a read-only parent the attempt would fail, even for a folder that is not empty.
    if (isAccessible(rawLocation(at.workTree, dirname(folder) as RawPath), "write"))
      removeIfEmpty(rawLocation(at.workTree, folder));
  }
}

/** Makes each path's file one side of its change, whatever is there now. The index is left alone. */
export async function forceFiles(at: Checkout, changes: TreeChange[], side: "old" | "new"): Promise<void> {
  if (changes.length === 0) return;
  const sparse = new Set((await flaggedEntries(at)).skipWorktree);
  const wanted = changes.filter(({ path }) => !sparse.has(path) || statOf(rawLocation(at.workTree, path)));
  const present = wanted.filter((change) => change[`${side}Mode`] !== ABSENT_MODE);
  const absent = wanted.filter((change) => change[`${side}Mode`] === ABSENT_MODE);
  removeFiles(at, pathsOf(absent));
  await withScratchIndex(at, null, async (scratch) => {
    await setEntries(scratch, present, side);
    await writeFiles(scratch, pathsOf(present));
  });
}

/** Files that no tree holds, ignored or not, which applying these changes would overwrite. Git spares only some. */
export function collisions(at: Checkout, changes: TreeChange[]): RawPath[] {
  const leaving = new Set(changes.filter(({ status }) => status === "deleted").map(({ path }) => path));
  const statAt = (path: RawPath): ReturnType<typeof statOf> => statOf(rawLocation(at.workTree, path));
  const holdsOtherFiles = (path: RawPath): boolean =>
    statAt(path)?.isDirectory()
      ? readdirSync(rawLocation(at.workTree, path), "latin1").some((name) =>
          holdsOtherFiles(`${path}/${name}` as RawPath),
        )
      : !leaving.has(path);
  const found = changes.flatMap(({ path, status, oldMode, newMode }) => {
    if (status !== "added" && !(status === "type-changed" && oldMode === GITLINK_MODE)) return [];
    const obstacle = foldersAbove(path).find((parent) => statAt(parent)?.isDirectory() === false);
    if (obstacle !== undefined) return leaving.has(obstacle) ? [] : [obstacle];
    const stats = statAt(path);
    if (stats === null || (newMode === GITLINK_MODE && stats.isDirectory())) return [];
    return holdsOtherFiles(path) ? [path] : [];
  });
  return [...new Set(found)];
}

/** The id that each regular file would be stored under. Writes nothing, so it works on a full disk. */
export async function hashFiles(at: Checkout, paths: RawPath[], flags: string[] = []): Promise<string[]> {
  if (paths.length === 0) return [];
  const quoted = paths.map((path) => `"${path.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"\n`);
  return gitLines(at, ["hash-object", ...flags, "--stdin-paths"], { input: Buffer.from(quoted.join(""), "latin1") });
}

/** A write that was cut short has left the start of the file. */
async function isTorn(at: Checkout, change: TreeChange): Promise<boolean> {
  const file = rawLocation(at.workTree, change.path);
  if (!statOf(file)?.isFile()) return true;
  const found = readFileSync(file);
  for (const side of ["new", "old"] as const) {
    if (change[`${side}Mode`] === ABSENT_MODE || change[`${side}Mode`] === GITLINK_MODE) continue;
    const whole = await readBlob(at, change[`${side}Id`]);
    // Writes end at a page boundary, which an edit that only cuts lines off is unlikely to.
    if (whole.subarray(0, found.length).equals(found) && (found.length % 4096 === 0 || found.length === whole.length))
      return true;
  }
  return false;
}

/** The files that show neither side of their change, because a hook or the developer has edited them. */
export async function editedSince(at: Checkout, changes: TreeChange[]): Promise<TreeChange[]> {
  const files = changes.filter(({ path }) => statOf(rawLocation(at.workTree, path))?.isFile());
  const ids = await hashFiles(at, pathsOf(files));
  const edited: TreeChange[] = [];
  for (const [index, change] of files.entries()) {
    if (ids[index] !== change.oldId && ids[index] !== change.newId && !(await isTorn(at, change))) edited.push(change);
  }
  return edited;
}
