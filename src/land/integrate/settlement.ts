import type { BaseIntent } from "../../core/store/journal.ts";

/** What is found when a move of the base has ended, failed or been killed. */
export interface MoveFacts {
  phase: BaseIntent["phase"];
  /**
   * Where HEAD is. `arrived`: its branch has moved to the tree that was planned. `moved`: to another tree, as after a
   * hook that formats. `switched`: it is at another commit, on another branch.
   */
  head: "unmoved" | "arrived" | "moved" | "switched";
  /** Whether git's index lock is still the move's. After a crash the developer may have removed it and carried on. */
  holdsLock: boolean;
  /** False once the draft index has replaced the real one. */
  hasDraft: boolean;
  /** Whether the move writes git's files for a pending merge, as a get does. Otherwise it takes them away. */
  startsMerge: boolean;
}

export interface Settlement {
  landed: boolean;
  files: "leave" | "write-held-back" | "put-back";
  index: "leave" | "use-draft" | "set-entries";
  forgetsMerge: boolean;
}

const LEAVE = { files: "leave", index: "leave", forgetsMerge: false } as const;

/** The branch moves in one step, so it decides: the move happened whole, or is taken back whole. */
export function decideSettlement({ phase, head, holdsLock, hasDraft, startsMerge }: MoveFacts): Settlement {
  if (phase === "checking") return { ...LEAVE, landed: false };
  if (phase === "applying") {
    if (head === "unmoved") return { landed: false, files: "put-back", index: "leave", forgetsMerge: startsMerge };
    // While the lock is held nobody else can commit. Without it, only the planned tree shows whose commit this is.
    const isOurCommit = head === "arrived" || (head === "moved" && holdsLock);
    if (!isOurCommit) return { ...LEAVE, landed: false };
  }
  if (!hasDraft) return { ...LEAVE, landed: true };
  const landed = { landed: true, files: "write-held-back", forgetsMerge: head !== "unmoved" || !startsMerge } as const;
  if (holdsLock) return { ...landed, index: "use-draft" };
  // The developer may have staged things since, so set only the move's own paths; and none if they have committed.
  return { ...landed, index: head === "unmoved" || head === "arrived" ? "set-entries" : "leave" };
}
