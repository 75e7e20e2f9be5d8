import { branchOf } from "../../../base/model/session.ts";
import type { GuardFacts } from "../../../base/model/tool-call.ts";

/** What belongs to a session, and what does not. Paths are absolute; they may run through symlinks. */
export interface GuardScope {
  sessionId: string;
  sessionName: string | null;
  worktree: string;
  /** The base checkout. By default the worktree lies inside it. */
  base: string;
  /** The git directory that all checkouts share. */
  commonDir: string;
  /** The session's own git directory, `<commonDir>/worktrees/<id>`. */
  gitDir: string;
  /** The folder that holds the sessions' worktrees, and the repository's other checkouts. It may list this one. */
  otherCheckouts: string[];
  /** What the project uses beside the base, such as `../shared`. It may be read and built, but not edited. */
  siblings?: string[];
  home: string;
  /** The sessions that this one started, which it may manage with `gz-ia`. */
  children: { id: string; name: string | null }[];
  /** Refuses changes to the worktree as well. */
  readOnly: boolean;
  /** A sandboxed session has a stash of its own. */
  sandboxed: boolean;
  /** Wanted only when `needsFacts` says so. A call that needs them is refused without them. */
  facts?: GuardFacts | undefined;
}

export function ownsBranch({ sessionId }: GuardScope, branch: string): boolean {
  return branch === branchOf(sessionId) || branch.startsWith(`${branchOf(sessionId)}-`);
}

/** Stands for text that only running the command would tell. It is a private-use character, so it parses as a letter. */
export const UNKNOWN = "\ue000";

/** Ends the inspection of a call at its first fault. */
export class Refused extends Error {}

export class FactsMissing extends Refused {}

export function refuse(reason: string): never {
  throw new Refused(reason.replaceAll(UNKNOWN, "…"));
}

export function refuseTooInvolved(): never {
  refuse("This command is too involved for gz-ia to check. Split it into smaller commands.");
}

export function factsOf(scope: GuardScope): GuardFacts {
  if (scope.facts) return scope.facts;
  throw new FactsMissing("gz-ia could not read the branches and stash that this command may affect. Try it again.");
}
