import { shortBranch } from "../../base/git/refs.ts";
import type { Operation } from "../../base/model/history.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import type { Log } from "../../core/store/history.ts";
import { keyOf, type Step } from "../../core/store/step.ts";

/** The key that a step shares with every undo and redo of it. */
export const originOf = (step: Step): string => step.origin ?? keyOf(step);

export type LoggedSession = { id: string; name: string | null };

function shareAnything(one: Step, other: Step): boolean {
  // A push changes nothing on this machine.
  if (one.effect.type === "push" || other.effect.type === "push") return false;
  if (one.session === other.session) return true;
  return one.effect.type === "base" && other.effect.type === "base" && one.effect.ref === other.effect.ref;
}

/**
 * What follows from the log, with no I/O. A step, its undo, the redo of that and so on form a chain, in which each
 * reverses the one before. So a step stands if an even number follow it there.
 */
export class Timeline {
  private readonly steps: Step[];
  private readonly gone: Set<string>;
  private readonly chains: Map<string, Step[]>;
  private readonly operations: Map<string, Step[]>;
  private readonly isStillDeleted: (session: string) => boolean;

  constructor({ steps, gone }: Log, isStillDeleted: (session: string) => boolean) {
    this.steps = steps;
    this.gone = gone;
    this.chains = groupBy(steps, originOf);
    this.operations = groupBy(steps, ({ operation }) => operation);
    this.isStillDeleted = isStillDeleted;
  }

  stands(step: Step): boolean {
    const chain = this.chainOf(step);
    return (chain.length - chain.indexOf(step)) % 2 === 1;
  }

  /** The newest form of a step that stands: itself, or the redo that brought it back. */
  latest(step: Step): Step {
    return this.chainOf(step).at(-1) ?? step;
  }

  /** Oldest first, as all lists of steps are. */
  stepsOf(operation: string): Step[] {
    return this.operations.get(operation) ?? [];
  }

  /** Every session that the log names, the one that was named last at the end. */
  sessions(): LoggedSession[] {
    const newestFirst = this.steps.toReversed().map(({ session, name }) => ({ id: session, name }));
    return [...groupBy(newestFirst, ({ id }) => id).values()].map(([newest]) => newest as LoggedSession).reverse();
  }

  /** What plain `undo` takes back: the last get or delete that still stands. */
  nextToUndo(): Step[] {
    const isOpen = (step: Step): boolean => {
      if ((step.kind !== "get" && step.kind !== "delete") || !this.stands(step)) return false;
      // A deletion that has been restored by hand, or has expired, is no longer there to take back.
      return step.effect.type === "session" ? this.isStillDeleted(step.session) : !this.gone.has(originOf(step));
    };
    // A redo makes its step the newest.
    const open = this.steps
      .filter((step) => this.latest(step) === step)
      .map((step) => this.chainOf(step)[0] ?? step)
      .filter(isOpen);
    const operation = open.at(-1)?.operation;
    // If another get landed in the middle of this batch, only the steps after that get can be taken back now.
    const other = open.findLastIndex((step) => step.operation !== operation && step.kind === "get");
    return open.slice(other + 1).filter((step) => step.operation === operation);
  }

  /** What `redo` takes back: the last undo that still stands and is not itself a redo. */
  nextToRedo(): Step[] {
    const last = this.steps.findLast((step) => this.latest(step) === step && this.takesBack(step));
    return last ? this.stepsOf(last.operation).filter((step) => this.latest(step) === step) : [];
  }

  /** The newest get of a session that still stands, as it was first logged, and the deletion that came with it. */
  lastGetOf(session: string): Step[] {
    const own = this.steps.filter((step) => step.session === session && this.stands(step));
    const get = own.findLast((step) => step.kind === "get" && !this.gone.has(originOf(step)));
    const isItsDeletion = (step: Step): boolean =>
      step.operation === get?.operation && step.kind === "delete" && this.isStillDeleted(session);
    return get ? [get, ...own.filter(isItsDeletion)] : [];
  }

  /** The sessions whose work this operation or a later one landed, and that has not been taken back. */
  landedSince(operation: string): string[] {
    const since = this.steps.slice(this.steps.findIndex((step) => step.operation === operation));
    return [...new Set(since.filter((step) => step.kind === "get" && this.stands(step)).map(({ session }) => session))];
  }

  /**
   * What it takes to reverse these steps of one operation, newest first. Where only `undo <session>` has moved the branch
   * since a get, the steps that are left are stretched over its commits, so that the branch returns to before the get.
   */
  toReverse(chosen: Step[]): Step[] {
    const steps = chosen.map((step) => this.latest(step)).reverse();
    const origins = new Set(
      this.stepsOf(chosen[0]?.operation ?? "")
        .filter(({ kind }) => kind === "get")
        .map(keyOf),
    );
    const path = this.steps.flatMap((step) =>
      origins.has(originOf(step)) && step.effect.type === "base" ? step.effect : [],
    );
    const isUnbroken = path.slice(1).every(({ before }, index) => before.commit === path[index]?.after.commit);
    const moves = steps.filter(({ effect }) => effect.type === "base");
    let end = path.at(-1)?.after;
    if (!isUnbroken || path.length < 2) return steps;
    return steps.map((step) => {
      if (step.effect.type !== "base" || end === undefined) return step;
      const after = { ...step.effect.after, commit: end.commit, tree: end.tree };
      const before = (step === moves.at(-1) && path[0]?.before) || step.effect.before;
      end = before;
      return { ...step, effect: { ...step.effect, before, after } };
    });
  }

  /** The newest step of another operation that has touched the same session or branch, and was not cancelled out. */
  obstacleTo(step: Step): Step | undefined {
    const own = new Set(this.stepsOf(step.operation).map(originOf));
    const later = this.steps.slice(this.steps.indexOf(step) + 1).filter((other) => !own.has(originOf(other)));
    const chains = groupBy(later, originOf);
    const remains = (other: Step): boolean => (chains.get(originOf(other))?.length ?? 0) % 2 === 1;
    return later.findLast((other) => remains(other) && shareAnything(step, other));
  }

  /** Newest first. */
  list(): Operation[] {
    const ids = new Set(this.steps.toReversed().map(({ operation }) => operation));
    const next = this.nextToUndo()[0]?.operation;
    return [...ids].map((id) => {
      const steps = this.stepsOf(id);
      const { kind, undoes = null } = mainStepOf(steps);
      return {
        id,
        time: (steps.at(-1) as Step).time,
        kind,
        sessions: [...new Set(steps.map(({ session }) => session))],
        summary: this.summaryOf(steps),
        undoes,
        undone: !steps.some((step) => this.stands(step)),
        nextToUndo: id === next,
      };
    });
  }

  /** As in "get of api, docs into main". */
  summaryOf(steps: Step[]): string {
    const main = mainStepOf(steps);
    if (main.kind !== "undo") return inWords(steps);
    const origins = steps.flatMap((step) => this.chainOf(step).find(({ kind }) => kind !== "undo") ?? []);
    if (origins.length === 0) return inWords(steps);
    origins.sort((one, other) => this.steps.indexOf(one) - this.steps.indexOf(other));
    return `${steps.some((step) => this.takesBack(step)) ? "undo" : "redo"} of the ${inWords(origins)}`;
  }

  private chainOf(step: Step): Step[] {
    return this.chains.get(originOf(step)) ?? [step];
  }

  /** True of an undo, and false of a redo or of what a command did in the first place. */
  private takesBack(step: Step): boolean {
    const chain = this.chainOf(step);
    return chain[0]?.kind !== "undo" && chain.indexOf(step) % 2 === 1;
  }
}

/** `get --delete` is a get. */
function mainStepOf(steps: Step[]): Step {
  return steps.find(({ kind }) => kind === "get") ?? (steps[0] as Step);
}

function inWords(steps: Step[]): string {
  const { kind, detail, effect } = mainStepOf(steps);
  const names = new Map(steps.map(({ session, name }) => [session, handleOf({ id: session, name })]));
  const words = [`${kind} of ${listOf([...names.values()])}`];
  if (kind === "get" && effect.type === "base") words.push(`into ${shortBranch(effect.ref) ?? "HEAD"}`);
  if (kind === "get" && steps.some((step) => step.kind === "delete")) words.push("with --delete");
  if (detail) words.push(detail);
  return words.join(" ");
}

function groupBy<T>(items: T[], keyFor: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyFor(item)) ?? [];
    group.push(item);
    groups.set(keyFor(item), group);
  }
  return groups;
}
