// What a session's files were before anything ran in it. Recycling goes by this, since the index is the agent's to change.

import { linkSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { indexOf } from "../../../base/git/index-file.ts";
import type { Checkout } from "../../../base/git/run.ts";
import { objectId } from "../../../base/model/object-id.ts";
import { exists, makeFolder, parseJson, readText, statOf, writeJson } from "../../../base/system/files.ts";

const noteSchema = v.object({
  commit: objectId,
  recipe: v.string(),
  /** What it takes without a spare. */
  checkoutMs: v.number(),
});

type Note = v.InferOutput<typeof noteSchema>;

export interface FirstCheckout extends Note {
  index: string;
  /** A file that was written just after the checkout, and when. Whatever has changed since has no earlier ctime. */
  stamp: string;
  completeAt: number;
}

export const firstCheckoutFolder = (stateFolder: string): string => join(stateFolder, "first-checkout");

/** Git replaces an index and never writes into it, so a second name keeps it as it is now, at no cost. */
export function noteFirstCheckout(stateFolder: string, session: Checkout, note: Note): void {
  const folder = firstCheckoutFolder(stateFolder);
  makeFolder(folder);
  linkSync(indexOf(session), join(folder, "index"));
  writeJson(join(folder, "note.json"), note);
}

export function readFirstCheckout(stateFolder: string): FirstCheckout | null {
  const index = join(firstCheckoutFolder(stateFolder), "index");
  const stamp = join(firstCheckoutFolder(stateFolder), "note.json");
  const { success, output } = v.safeParse(noteSchema, parseJson(readText(stamp) ?? ""));
  const stats = statOf(stamp);
  if (!success || stats === null || !exists(index)) return null;
  return { ...output, index, stamp, completeAt: stats.mtimeMs };
}
