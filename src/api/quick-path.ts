import { dirname, join } from "node:path";
import { exists, statOf } from "../base/system/files.ts";
import { layoutFor } from "../core/store/layout.ts";
import { scanRecords } from "../core/store/records.ts";

/** Null unless `dir` is in a main checkout that has a sound session of exactly this id or name. */
export function sessionPathWithoutGit(dir: string, handle: string): string | null {
  const gitDir = statOf(join(dir, ".git"));
  if (gitDir === null) return dir === dirname(dir) ? null : sessionPathWithoutGit(dirname(dir), handle);
  if (!gitDir.isDirectory()) return null;
  const { records, problems } = scanRecords(layoutFor(dir, join(dir, ".git")));
  const [found, ...others] = records.filter(({ id, name }) => id === handle || name === handle);
  return found && others.length + problems.size === 0 && exists(found.path) ? found.path : null;
}
