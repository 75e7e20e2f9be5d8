import { join } from "node:path";
import { type Hold, holdSchema } from "../../base/model/queue.ts";
import type { Layout } from "./layout.ts";
import { stateFile } from "./state-file.ts";

const holdFile = stateFile(
  ({ home }, provider) => join(home, "holds", `${encodeURIComponent(provider)}.json`),
  holdSchema,
);

export const readHold = (layout: Layout, provider: string | null): Hold | null =>
  provider === null ? null : holdFile.read(layout, provider);

/** Call under the records' lock. Null lifts the hold. */
export const saveHold = holdFile.save;
