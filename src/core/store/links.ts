import { join } from "node:path";
import * as v from "valibot";
import { jobSchema } from "../../base/model/job.ts";
import { addressSchema, sharedStateSchema } from "../../base/model/runner.ts";
import { listFolder } from "../../base/system/files.ts";
import { withLock } from "../../base/system/lock.ts";
import { type Layout, lockFile } from "./layout.ts";
import { stateFile } from "./state-file.ts";

const state = v.nullable(sharedStateSchema);

/** How much of the far side's logs has been copied, in bytes. */
export const progressSchema = v.object({ events: v.number(), output: v.number(), outputFile: v.number() });
export type Received = v.InferOutput<typeof progressSchema>;

const linkSchema = v.object({
  address: addressSchema,
  /**
   * Of the far session. It is `made` once it has our files, and `ready` once `setup` has run. It is `missing` while
   * the runner knows nothing of it, which may pass, and `gone` once we have freed it.
   */
  phase: v.picklist(["making", "made", "ready", "missing", "gone"]),
  /** What both ends last had. Null once the mirror has been lost: what then stands in its place holds no edits. */
  agreed: state,
  /** What the far end was last seen to have. */
  theirs: state,
  /** Set while the mirror is being taken from this state to the next. */
  receiving: v.nullable(v.object({ from: sharedStateSchema, to: sharedStateSchema, theirs: sharedStateSchema })),
  copied: progressSchema,
  /** The session's own job, from just before it is handed over until its end is known. */
  run: v.nullable(v.object({ key: v.string(), job: jobSchema, isAttached: v.boolean() })),
  /** What that job waits for in the far side's own queue. */
  pending: v.nullable(v.string()),
  /** What must still be done there, at the next contact. `discard` frees a session that never held work. */
  stopWanted: v.boolean(),
  leaving: v.nullable(v.picklist(["keep-work", "discard"])),
  /** What the far worktree holds that its mirror does not show. */
  otherWork: v.array(v.string()),
  unfinished: v.nullable(v.string()),
  /** Why the mirror may be behind. */
  trouble: v.nullable(v.object({ isOutOfReach: v.boolean(), message: v.string(), hints: v.array(v.string()) })),
});

/** What this machine knows of a session's far side. It outlasts a delete, for as long as that side has to be freed. */
export type Link = v.InferOutput<typeof linkSchema>;

export const linksFolder = (layout: Layout): string => join(layout.home, "links");
const linkFile = stateFile((layout, id) => join(linksFolder(layout), `${id}.json`), linkSchema, { durably: true });

export function readLink(layout: Layout, id: string): Link | null {
  const remedy =
    "Copy what you need from the runner first. Then remove that file, and the session goes on from its mirror here.";
  return linkFile.readOrRefuse(layout, id, `What is known of the runner of session ${id} is corrupt`, remedy);
}

/** Null also for a corrupt one, which must not keep the session from being listed. */
export const listedLink = linkFile.read;
export const removeLink = linkFile.remove;
export const saveLink = (layout: Layout, link: Link): void => linkFile.save(layout, link.address.id, link);

/** Passes over a corrupt one, which its own session reports. */
export function listLinks(layout: Layout): Link[] {
  const ids = listFolder(linksFolder(layout)).flatMap((name) => /^([0-9a-f]{8})\.json$/.exec(name)?.[1] ?? []);
  return ids.flatMap((id) => listedLink(layout, id) ?? []);
}

/** Does nothing for a link that has gone. */
export function updateLink(layout: Layout, id: string, change: Partial<Link>): Promise<void> {
  return withLock(lockFile(layout, "links"), () => {
    const before = readLink(layout, id);
    const after = before && { ...before, ...change };
    if (after && JSON.stringify(after) !== JSON.stringify(before)) saveLink(layout, after);
  });
}

/** Held while the two ends are brought into step. It is taken inside the session's lock, never around it. */
export const linkLock = (layout: Layout, id: string): string => lockFile(layout, `link-${id}`);
