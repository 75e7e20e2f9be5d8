// What a sandbox sees of the developer's repository. All of it is hidden, and then what a session needs is shown again.

import { readlinkSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import type { Repository } from "../../base/git/repository.ts";
import { checkoutGitDirs, registeredPath } from "../../base/git/worktrees.ts";
import { isWithin } from "../../base/model/path.ts";
import type { Env } from "../../base/model/session.ts";
import { exists, readText, statOf } from "../../base/system/files.ts";
import { projectHooksOf } from "../../core/guard/git/install.ts";
import { formerPathFile, guardFolder, type Layout } from "../../core/store/layout.ts";
import { outsideFolderAround, usualOutsideRoot } from "../../core/store/outside.ts";
import { type PrivateGit, wrecksOf } from "./git/directories.ts";
import { type MountTable, realLocation } from "./mounts.ts";

/** Each takes a mount, which costs the launch about half a millisecond. */
const MOST_TRACKED_PARTS = 150;

/** The private git directory borrows the objects. The rest lets git, and so gz-ia, recognise the repository. */
const OF_THE_COMMON_DIRECTORY = ["objects", "lfs/objects", "hooks", "HEAD", "refs/heads", "packed-refs", "reftable"];
const OF_THE_BASES_DIRECTORY = ["HEAD", "commondir", "index"];

function checkoutsOf(repository: Repository): string[] {
  const main = repository.commonDir.endsWith("/.git") ? [dirname(repository.commonDir)] : [];
  return [...main, ...checkoutGitDirs(repository).flatMap((gitDir) => registeredPath(gitDir) ?? [])];
}

/** Hides every checkout, the git directory with gz-ia's state, and the sessions of this repository and of others. */
export function hideRepository(mounts: MountTable, layout: Layout, session: PrivateGit, home: string, env: Env): void {
  const { repository, record, folder } = session;
  const outside = [record.path, folder].flatMap((path) => outsideFolderAround(path) ?? []);
  const folders = [
    ...[layout.base, layout.harness, repository.commonDir, usualOutsideRoot(env), ...outside.map(dirname)],
    ...[dirname(record.path), ...checkoutsOf(repository)],
  ].flatMap((path) => realLocation(path) ?? []);
  const realHome = realLocation(home) ?? home;
  for (const path of folders.sort((one, other) => one.length - other.length)) {
    const cover = mounts.covering(path);
    if (isWithin(path, realHome)) {
      // A checkout may be the home folder itself, as one of dotfiles is.
      if (cover?.kind === "writable") mounts.add({ kind: "read-only", path });
    } else if (cover?.kind !== "hidden" && !(cover?.kind === "temporary" && cover.path === path)) {
      mounts.add({ kind: "hidden", path });
    }
  }
}

/** A tracked symlink is shown as one, so that it leads only to what is shown anyway. */
function showTracked(mounts: MountTable, path: string): void {
  const stats = statOf(path);
  if (stats === null || mounts.covering(path)?.kind !== "hidden" || realLocation(dirname(path)) !== dirname(path))
    return;
  if (stats.isSymbolicLink()) mounts.add({ kind: "link", path, target: readlinkSync(path) });
  else mounts.add({ kind: "read-only", path, mayVanish: true });
}

/** A conda environment in the checkout cannot be copied, so a session uses it where it is. */
function environmentsOnPath({ base }: Layout, env: Env): string[] {
  const folders = (env.PATH ?? "").split(delimiter).map((folder) => dirname(folder));
  return folders.filter((folder) => folder !== base && isWithin(base, folder) && exists(join(folder, "conda-meta")));
}

/** `tracked` are the base's `trackedParts`. Call it once the session's own folders are mounted. */
export function showRepository(
  mounts: MountTable,
  layout: Layout,
  session: PrivateGit,
  tracked: string[],
  env: Env,
): void {
  const { repository, record } = session;
  const guard = guardFolder(layout, record.id);
  const hooks = resolve(layout.base, projectHooksOf(guard) ?? "");
  const needed = [
    ...OF_THE_COMMON_DIRECTORY.map((name) => join(repository.commonDir, name)),
    ...OF_THE_BASES_DIRECTORY.map((name) => join(repository.gitDir, name)),
    ...[join(layout.base, ".git")].filter((pointer) => statOf(pointer)?.isFile()),
    ...[hooks].filter((folder) => realLocation(folder) !== layout.base),
    ...[guard, ...environmentsOnPath(layout, env)],
    // Their config is the agent's, so the sandbox is the only safe place to fetch from them.
    ...wrecksOf(session),
  ];
  for (const part of tracked.slice(0, MOST_TRACKED_PARTS)) showTracked(mounts, join(layout.base, part));
  for (const path of needed) mounts.reveal(path);
  // A virtualenv and a build hold absolute paths.
  const formerPath = readText(formerPathFile(layout, record.id));
  if (formerPath !== null && mounts.covering(formerPath)?.kind === "hidden")
    mounts.add({ kind: "link", path: formerPath, target: record.path });
}
