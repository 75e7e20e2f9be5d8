import * as v from "valibot";
import { CONCERN_KINDS, type Concern, NO_EVIDENCE, type Tests } from "../../base/model/evidence.ts";
import type { SessionCheck } from "../../base/model/session.ts";
import { exists, readText, writeAtomically } from "../../base/system/files.ts";
import { type Layout, stateFolder } from "./layout.ts";
import { inSession, stateFile } from "./state-file.ts";

const testsSchema = v.object({
  ...v.entriesFromList(["passed", "failed", "skipped"], v.number()),
  ...v.entriesFromList(["added", "removed", "fixed", "broken", "inherited", "proving"], v.array(v.string())),
}) satisfies v.GenericSchema<Tests>;

const concernSchema = v.object({
  kind: v.picklist(CONCERN_KINDS),
  text: v.string(),
  path: v.optional(v.string()),
  line: v.optional(v.number()),
}) satisfies v.GenericSchema<Concern>;

export const savedCheckSchema = v.object({
  /** Empty where only the protected paths were checked. */
  command: v.string(),
  status: v.picklist(["passed", "failed"]),
  /** The turns that the agent had, in the last run that was checked. */
  attempts: v.number(),
  /** The id of the snapshot that the result belongs to. */
  snapshot: v.string(),
  /** The end of what it printed. */
  output: v.string(),
  /** How it failed, in a sentence. */
  failure: v.nullable(v.string()),
  /** It failed merged with the developer's branch, so only a pass there mends it. */
  isClash: v.optional(v.boolean()),
  tests: v.optional(v.nullable(testsSchema), null),
  concerns: v.optional(v.array(concernSchema), []),
  failures: v.optional(v.array(v.object({ name: v.string(), message: v.string() })), []),
});

export type SavedCheck = v.InferOutput<typeof savedCheckSchema>;

export const checkFile = stateFile(inSession("check.json"), savedCheckSchema);
export const readSavedCheck = checkFile.read;
/** Apart from the result, so that a command which only looks never writes over a newer one. */
const seenFile = inSession("check-seen");

/** Null forgets it. Does nothing for a session that has been deleted meanwhile. */
export function saveCheck(layout: Layout, id: string, check: SavedCheck | null): void {
  if (exists(stateFolder(layout, id))) checkFile.save(layout, id, check);
}

/** Tells `readCheck` what the session's files are now. */
export function noteSnapshot(layout: Layout, id: string, snapshot: string): void {
  if (checkFile.exists(layout, id) && readText(seenFile(layout, id)) !== snapshot)
    writeAtomically(seenFile(layout, id), snapshot);
}

/** Runs no git, so it goes by the snapshot last noted. */
export function readCheck(layout: Layout, id: string): SessionCheck | null {
  const saved = readSavedCheck(layout, id);
  if (saved === null) return null;
  const { command, status, attempts, tests, concerns, failures, snapshot } = saved;
  if (readText(seenFile(layout, id)) === snapshot) return { command, status, attempts, tests, concerns, failures };
  return { command, status: "outdated", attempts, ...NO_EVIDENCE, ...(status === "failed" && { hadFailed: true }) };
}
