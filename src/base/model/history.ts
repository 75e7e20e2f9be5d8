import { dateAndTime } from "./duration.ts";

export const OPERATIONS = ["get", "delete", "restore", "sync", "rewind", "drop", "prune", "publish", "undo"] as const;
export type OperationKind = (typeof OPERATIONS)[number];

/** One entry of the history. */
export interface Operation {
  id: string;
  time: string;
  /** A redo is an `undo` that undoes an `undo`. */
  kind: OperationKind;
  /** Their ids. */
  sessions: string[];
  summary: string;
  /** The operation that this one took back. */
  undoes: string | null;
  /** Whether all of it has been taken back. */
  undone: boolean;
  /** Whether a plain `undo` would choose it. */
  nextToUndo: boolean;
}

export interface UndoOptions {
  /**
   * An operation's id or a prefix of it, or a session, to take only its work out of the branch. Default: the last get or
   * delete that still stands.
   */
  operation?: string;
  /** Refuse unless the operation chosen has this id. */
  expect?: string;
  dryRun?: boolean;
  /** False takes a session's work out without checking what remains. */
  check?: boolean;
}

/** What an undo or a redo took back, or in a dry run would. */
export interface Reversal {
  undone: OperationKind;
  /** The sessions concerned. */
  ids: string[];
  operation: Operation;
}

/** In local time, as 2026-01-31 09:15:00. */
export const timeOf = ({ time }: Operation): string => dateAndTime(time);

/** As in "get of fix into main (operation 1a2b3c4d, done 2026-01-31 09:15:00)". */
export function operationInWords(operation: Operation): string {
  return `${operation.summary} (operation ${operation.id}, done ${timeOf(operation)})`;
}
