import type { OperationKind } from "../../base/model/history.ts";
import type { Effect } from "./effects.ts";

/** The operation on whose behalf a change is made. */
export interface Cause {
  /** Its id. */
  operation: string;
  kind: OperationKind;
  /** Ends its summary, as "to checkpoint 2" does. */
  detail?: string;
  /** In an undo: the operation taken back, and the key of the step that first had this effect. */
  undoes?: string;
  origin?: string;
}

/** One line of the log: one effect of an operation. An operation's steps need not be next to each other. */
export interface Step extends Cause {
  time: string;
  session: string;
  /** The session's name at the time. */
  name: string | null;
  effect: Effect;
}

/** An operation has at most one effect of each type for a session. */
export function keyOf({ operation, session, effect }: Pick<Step, "operation" | "session" | "effect">): string {
  return `${operation}/${session}/${effect.type}`;
}
