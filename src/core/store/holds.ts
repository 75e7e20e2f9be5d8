import { join } from "node:path";
import * as v from "valibot";
import { removeTree, writeJson } from "../../base/system/files.ts";
import type { Layout } from "./layout.ts";
import { readStateFile } from "./state-file.ts";

/** Times are in ms since the epoch. */
const holdSchema = v.variant("kind", [
  v.object({
    kind: v.literal("limit"),
    since: v.number(),
    until: v.number(),
    /** When one of the provider's tasks was last started after `until`. */
    wokeAt: v.optional(v.number()),
  }),
  v.object({
    kind: v.literal("login"),
    since: v.number(),
    /** How to log in. */
    advice: v.string(),
    /** The sessions that failed on it. */
    sessions: v.array(v.string()),
  }),
]);

/** Why a provider's tasks are not being started. Change one under the queue's lock. */
export type Hold = v.InferOutput<typeof holdSchema>;

export const holdsFolder = (layout: Layout): string => join(layout.home, "holds");
const holdFile = (layout: Layout, provider: string): string =>
  join(holdsFolder(layout), `${encodeURIComponent(provider)}.json`);

export const readHold = (layout: Layout, provider: string): Hold | null =>
  readStateFile(holdFile(layout, provider), holdSchema);

export const saveHold = (layout: Layout, provider: string, hold: Hold): void =>
  writeJson(holdFile(layout, provider), hold);

export const liftHold = (layout: Layout, provider: string): void => removeTree(holdFile(layout, provider));
