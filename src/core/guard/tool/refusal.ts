import type { GuardFacts } from "../../../base/model/guard-facts.ts";
import type { GuardScope } from "./scope.ts";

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
