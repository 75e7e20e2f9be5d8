export interface PruneOptions {
  dryRun?: boolean;
  /** Touch only sessions that have been idle this long. */
  olderThanMs?: number;
}

export interface PruneAction {
  id: string | null;
  action: "removed" | "archived" | "expired" | "kept";
  reason: string;
}

export interface Finding {
  topic: string;
  status: "ok" | "warning" | "error" | "fixed";
  message: string;
  hints: string[];
  /** On the finding that reports the disk in use. */
  bytes?: DiskUse;
}

/** Bytes on disk. No byte counts under two kinds. */
export interface DiskUse {
  /** The sessions' checkouts, without the next two. */
  worktrees: number;
  dependencies: number;
  builds: number;
  /** The sessions' logs, private git directories and sandbox caches. */
  state: number;
  spare: number;
  trash: number;
}

export interface TrustRequest {
  file: string;
  settings: { key: string; value: string }[];
  trusted: boolean;
}

export interface Warmed {
  commit: string;
  /** Whether any spare had to be built or brought up to date. */
  built: boolean;
  /** How many there are now. */
  spares: number;
}

export const MOST_SPARES = 64;

export interface InitOptions {
  /** Default: told from the project's files. */
  check?: string;
  /** Default: the first client that is installed. */
  provider?: string;
  /** Is asked once the check has been tried. Nothing is written if it says no. */
  confirm?: (proposal: ProjectSetUp) => Promise<boolean>;
}

export interface ProjectSetUp {
  /** The project's config. */
  file: string;
  provider: string | null;
  check: string;
  /** How the check fared on the last commit. */
  status: "passed" | "failed";
  /** The lines that the config lacked. */
  added: string[];
  written: boolean;
}
