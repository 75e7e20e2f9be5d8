import { join } from "node:path";
import { type Hold, holdSchema } from "../../base/model/queue.ts";
import { removeTree, writeJson } from "../../base/system/files.ts";
import type { Layout } from "./layout.ts";
import { readStateFile } from "./state-file.ts";

const holdFile = (layout: Layout, provider: string): string =>
  join(layout.home, "holds", `${encodeURIComponent(provider)}.json`);

export const readHold = (layout: Layout, provider: string | null): Hold | null =>
  provider === null ? null : readStateFile(holdFile(layout, provider), holdSchema);

/** Call under the records' lock. Null lifts the hold. */
export function saveHold(layout: Layout, provider: string, hold: Hold | null): void {
  if (hold === null) removeTree(holdFile(layout, provider));
  else writeJson(holdFile(layout, provider), hold);
}
