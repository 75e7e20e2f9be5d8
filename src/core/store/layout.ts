import { join } from "node:path";
import { now } from "../../base/model/clock.ts";

/** Where everything of gz-ia's lies, for one base checkout. docs/files.md describes each path. */
export interface Layout {
  /** The base checkout, or the folder itself when there is no repository. */
  base: string;
  /** The base checkout's git directory, relative to the common one. */
  baseGitDir: string;
  /** `<base>/.harness` */
  harness: string;
  /** `<base>/.harness/sessions` */
  records: string;
  /** `<git dir>/gz-ia`, shared by every checkout of the repository. */
  home: string;
}

export function layoutFor(base: string, commonDir: string | null, baseGitDir = ""): Layout {
  const harness = join(base, ".harness");
  const home = commonDir === null ? join(harness, "state") : join(commonDir, "gz-ia");
  return { base, baseGitDir, harness, records: join(harness, "sessions"), home };
}

export const recordFile = (layout: Layout, id: string): string => join(layout.records, `${id}.json`);
export const eventsFile = (layout: Layout, id: string): string => join(layout.records, `${id}.events.jsonl`);

/** A session's own files: its guard, runs, output and private git directory. It goes to the trash with the session. */
export const stateFolder = (layout: Layout, id: string): string => join(layout.home, "sessions", id);
/** Each record has a copy in the git directory, where `git clean` does not reach. */
export const recordBackup = (layout: Layout, id: string): string => join(stateFolder(layout, id), "record.json");
export const guardFolder = (layout: Layout, id: string): string => join(stateFolder(layout, id), "guard");
export const outputFile = (layout: Layout, id: string): string => join(stateFolder(layout, id), "output.log");
/** Holds the path that a worktree had before it was moved for the sandbox. */
export const formerPathFile = (layout: Layout, id: string): string => join(stateFolder(layout, id), "former-path");
export const trashFolder = (layout: Pick<Layout, "home">, id: string): string => join(layout.home, "trash", id);

/** Whatever is renamed into this folder is deleted in the background. */
export const garbageFolder = (layout: Layout): string => join(layout.home, "rubble");
export const spareFolder = (layout: Layout, place: number): string =>
  join(layout.home, place === 1 ? "spare" : `spare-${place}`);
export const spareDraftFolder = (layout: Layout): string => join(layout.home, "spare-draft");
export const lockFile = (layout: Layout, name: string): string => join(layout.home, "locks", name);

/** Refs that live as long as the session can be restored. */
export const sessionRefs = (id: string): string => `refs/gz-ia/sessions/${id}`;
export const trashRef = (id: string): string => `refs/gz-ia/trash/${id}`;
/** Stands in for the trash ref until the snapshot has been taken. */
export const heldRef = (id: string): string => `${sessionRefs(id)}/held`;
/** Refs that keep the developer's own work reachable: during a run, and for 30 days after any of it was displaced. */
export const baselineRef = (runKey: string): string => `refs/gz-ia/baseline/${runKey}`;
export const RESCUED_REFS = "refs/gz-ia/rescued";
export const rescuedRef = (key: string): string => `${RESCUED_REFS}/${now()}-${key}`;
/** Refs that keep for 30 days what it takes to undo or redo an operation. */
export const HISTORY_REFS = "refs/gz-ia/history";
export const historyRef = (key: string): string => `${HISTORY_REFS}/${now()}-${key}`;

/** Each checkout has its own. */
export const historyFile = (layout: Layout): string =>
  join(layout.home, "history", `${encodeURIComponent(layout.baseGitDir || "main")}.jsonl`);

/** Held from before a session is made until its first run has ended, or been handed to a background supervisor. */
export const claimFile = (layout: Layout, id: string): string => lockFile(layout, `${id}.claim`);
