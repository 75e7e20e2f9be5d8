import { join } from "node:path";
import { pathsNotInIndex, resetIndex, withScratchIndex } from "../../../base/git/index-file.ts";
import { type Repository, sessionCheckout } from "../../../base/git/repository.ts";
import { type Checkout, fromRaw } from "../../../base/git/run.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { listFolder, statOf } from "../../../base/system/files.ts";
import type { Layout } from "../../../core/store/layout.ts";
import { type TrashEntry, trashParts } from "../../../core/store/trash.ts";
import { CACHES, isCache } from "../../worktree/ignored-files.ts";

export function isUntouchedSince(path: string, time: number): boolean {
  const stats = statOf(path);
  if (stats === null || Math.floor(stats.ctimeMs) > time) return false;
  return !stats.isDirectory() || listFolder(path).every((name) => isUntouchedSince(join(path, name), time));
}

export function trashedCheckout(repository: Repository, layout: Layout, entry: TrashEntry): Checkout {
  const { files, gitDir } = trashParts(layout, entry);
  const env = { ...repository.env, GIT_COMMON_DIR: repository.commonDir };
  return { ...sessionCheckout(repository, entry.record), gitDir, workTree: files, env };
}

/**
 * The files that are not in a snapshot and exist nowhere else. Caches are left out, and so are files that are unchanged
 * since the session was set up. Ignore rules are not used, since the trash may have dropped its `.gitignore`.
 */
export function filesBeside(at: Checkout, snapshot: string, { provisionedAt }: SessionRecord): Promise<string[]> {
  return withScratchIndex(at, null, async (scratch) => {
    await resetIndex(scratch, snapshot);
    const paths = await pathsNotInIndex(scratch, [...CACHES]);
    return paths
      .map(fromRaw)
      .filter((path) => !isCache(at.workTree, path) && !isUntouchedSince(join(at.workTree, path), provisionedAt));
  });
}
