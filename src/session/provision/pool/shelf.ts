// Where the spares lie. Each appears, and is taken, by one rename.

import { renameSync } from "node:fs";
import { join } from "node:path";
import { exists, listFolder, moveIfPresent, statOf, unlessMissing } from "../../../base/system/files.ts";
import { type Layout, spareFolder } from "../../../core/store/layout.ts";

export interface Shelved {
  folder: string;
  builtAt: number;
}

/** Oldest first, which is the order that they are taken in, so that none falls far behind the base. */
export function listSpares(layout: Layout): Shelved[] {
  return listFolder(layout.home)
    .filter((name) => /^spare(-\d+)?$/.test(name))
    .flatMap((name) => {
      const folder = join(layout.home, name);
      const stats = statOf(folder);
      return stats ? { folder, builtAt: stats.mtimeMs } : [];
    })
    .sort((one, other) => one.builtAt - other.builtAt);
}

/** Call under the spare lock. Gives the spare's folder. */
export function shelve(layout: Layout, draft: string): string {
  let place = 1;
  while (exists(spareFolder(layout, place))) place++;
  renameSync(draft, spareFolder(layout, place));
  return spareFolder(layout, place);
}

/** False if another process was first. */
export function takeSpare({ folder }: Shelved, destination: string): boolean {
  return unlessMissing(() => moveIfPresent(folder, destination)) === true;
}
