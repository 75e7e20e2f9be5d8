import { realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { HarnessError } from "../../base/model/error.ts";
import { isWithin } from "../../base/model/path.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { unlessMissing } from "../../base/system/files.ts";
import { scanRecords } from "../store/records.ts";
import type { Context } from "./context.ts";

/** The folder that gz-ia was opened in, from the root of the checkout or session that holds it. Empty at a root. */
export function currentFolder({ dir, layout }: Context): string {
  if (dir === layout.base) return "";
  const worktrees = scanRecords(layout).records.flatMap(({ isWorktree, path }) => (isWorktree ? path : []));
  const root = [...worktrees, layout.base].find((path) => isWithin(path, dir));
  return root === undefined ? "" : relative(root, dir);
}

/** The session's copy of a folder. A link in its place must not lead out of the worktree. */
export function folderInSession(record: SessionRecord, folder: string): string {
  if (folder === "") return record.path;
  const real = unlessMissing(() => realpathSync(join(record.path, folder)));
  if (real !== null && isWithin(record.path, real) && statSync(real).isDirectory()) return real;
  throw new HarnessError("usage", `Session ${handleOf(record)} has no folder ${folder} to start in.`, [
    "Leave out --here. A new session has only the folders that are committed, unless you add --with-changes.",
  ]);
}
