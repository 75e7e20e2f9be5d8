import type { Repair } from "./review.ts";
import type { TrainStatus } from "./session.ts";

export interface TrainOptions {
  /** Default: every finished session whose check passed. */
  ids?: string[];
  except?: string[];
  /** False starts no agent. */
  repair?: boolean;
  /** Runs no check and starts no agent. `checked` then says whether the result is known all the same. */
  dryRun?: boolean;
}

export interface TrainSession {
  id: string;
  name: string | null;
  status: TrainStatus;
  /** The sessions that it clashed with, or that it waits for. */
  with: string[];
  /** Why it is left out. */
  why: string | null;
  repairs: Repair[];
}

/** Finished sessions, merged on top of the developer's branch in scratch commits, and checked as a whole. */
export interface Train {
  /** The branch's commit, and that with every `ready` and `repaired` session merged. */
  base: string;
  commit: string;
  /** How many checks this call ran. */
  runs: number;
  /** Whether `commit` has passed. */
  checked: boolean;
  sessions: TrainSession[];
}

export const isAboard = ({ status }: Pick<TrainSession, "status">): boolean =>
  status === "ready" || status === "repaired";
