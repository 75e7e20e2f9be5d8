import { chmodSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join, relative } from "node:path";
import { isWithin } from "../../../base/model/path.ts";
import { exists, nearestExisting } from "../../../base/system/files.ts";
import type { Context } from "../../../core/context/context.ts";
import { sandboxFolder } from "../../../core/store/outside.ts";
import { discard } from "../../../core/store/trash.ts";
import { disposableFolders } from "../caches.ts";
import { realLocation } from "../mounts.ts";
import { homeFoldersIn, obstacleTo } from "./upper.ts";

/** Where a path really is, or would be if it were made. */
function resolved(path: string): string {
  const existing = nearestExisting(path);
  return join(realLocation(existing) ?? existing, relative(existing, path));
}

/**
 * Discards what a session that no longer runs has written to caches. Whatever else it wrote to the home folder may be
 * someone's work, and stays.
 */
export function dropSandboxCaches({ layout, env }: Context, id: string): void {
  const sandbox = sandboxFolder(layout, id);
  const { upper, work, views, users } = homeFoldersIn(sandbox);
  const home = env.HOME || userInfo().homedir;
  const caches = disposableFolders(home, layout.base, env).map(resolved);
  for (const path of caches.filter((folder) => !isWithin(folder, resolved(home)))) {
    if (obstacleTo(upper, { path, isFolder: true }) !== null || !exists(join(upper, path))) continue;
    // A folder that its owner may not write cannot be renamed into another, and Go makes such folders.
    for (const folder of [dirname(path), path])
      chmodSync(join(upper, folder), 0o700 | statSync(join(upper, folder)).mode);
    discard(layout, join(upper, path));
  }
  for (const folder of [work, views, users, join(sandbox, "cache"), join(sandbox, "pnpm-store")])
    discard(layout, folder);
}
