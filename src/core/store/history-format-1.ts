import * as v from "valibot";
import type { Integration } from "../../base/model/record.ts";
import { readText, statOf } from "../../base/system/files.ts";
import { parseJson } from "../../base/system/json-lines.ts";
import { type BaseEffect, type SessionEffect, sessionId } from "./effects.ts";
import { readEvents } from "./events.ts";
import { historyFile, type Layout } from "./layout.ts";
import { scanRecords } from "./records.ts";
import { scanTrash } from "./trash.ts";

export interface Format1Get {
  id: string;
  batch: string;
  ref: string | null;
  /** The same as `integration.onto` when the result was left uncommitted. */
  after: string;
  tree: string;
  integration: Integration;
}

const entrySchema = v.variant("kind", [
  v.looseObject({ kind: v.literal("delete"), id: sessionId }),
  v.looseObject({ kind: v.literal("get"), id: sessionId, integration: v.looseObject({}) }),
]);

const DELETION: SessionEffect = {
  type: "session",
  before: { place: "worktree", files: null },
  after: { place: "trash", reason: "deleted", listed: false },
};

export function effectOfFormat1Get({ ref, after, tree, integration }: Format1Get): BaseEffect {
  const { onto } = integration;
  return {
    type: "base",
    ref,
    // The tree was not stored, and git takes a commit in its place.
    before: { commit: onto, tree: onto },
    after: { commit: after, tree, integration: { ...integration, landed: after === onto ? null : after } },
  };
}

/**
 * Format 1's undo history, as steps that are yet to be validated. The file is never written. It has no times, so those
 * come from the session's events or the trash, and failing that from the file itself.
 */
export function readFormat1History(layout: Layout): unknown[] {
  const file = historyFile(layout, "json");
  const stored = parseJson(readText(file) ?? "");
  if (!Array.isArray(stored)) return [];
  const trash = scanTrash(layout);
  const records = [...scanRecords(layout).records, ...trash.map(({ record }) => record)];
  const written = statOf(file)?.mtime.toISOString();
  return stored
    .filter((entry) => v.is(entrySchema, entry))
    .map((entry) => {
      const { kind, id, batch } = entry;
      const step = { operation: batch, kind, session: id, name: records.find((one) => one.id === id)?.name ?? null };
      if (kind === "delete") {
        const time = trash.find(({ record }) => record.id === id)?.removal.time ?? written;
        return { ...step, time, effect: DELETION };
      }
      const effect = effectOfFormat1Get(entry as unknown as Format1Get);
      const event = readEvents(layout, id).events.find(
        (one) => one.type === "integrated" && one.commit !== null && one.commit === effect.after.integration?.landed,
      );
      return { ...step, time: event?.time ?? written, effect };
    });
}
