// The one stored state of a session, and the one function that changes it.

import * as v from "valibot";
import { STOP_REASONS } from "./session.ts";

/** How far a run has got. It outlasts a pause or a crash, so that neither repeats a step or gives more attempts. */
export const progressSchema = v.object({
  /** `check` says that the agent's turn has ended well, whether or not there is a check to run. */
  step: v.picklist(["unstarted", "turn", "check"]),
  attempt: v.number(),
  /** How often in a row its provider has turned it away before it got anything done. */
  pauses: v.number(),
  /** The agent has been told once that the base fails the check too. */
  wasToldOfBase: v.optional(v.boolean()),
});

/** When a session's job may run. The job itself can be long, and is in `store/jobs.ts`. Times are ms since the epoch. */
const taskSchema = v.object({
  /** Its place in the queue. */
  since: v.number(),
  jobs: v.nullable(v.number()),
  /** The sessions whose work it starts from. */
  after: v.array(v.string()),
  /** The developer wants it to start even behind a session that changed nothing. */
  startsAnyway: v.boolean(),
  /** It starts with no look at the queue. */
  atOnce: v.boolean(),
  /** A person or a client drives it, so gz-ia cannot go on with it alone. */
  isChat: v.boolean(),
  progress: progressSchema,
});

const endingSchema = v.object({
  outcome: v.picklist(["done", "failed", "stopped"]),
  exitCode: v.nullable(v.number()),
  stopReason: v.nullable(v.picklist(STOP_REASONS)),
  /** The lines that explain a failure. */
  failure: v.nullable(v.string()),
  /** Set where the job is not to blame: its client's login, its set-up, or a session that it follows. */
  cause: v.nullable(v.picklist(["login", "start", "after"])),
  changedNothing: v.boolean(),
});

/** Names the lock of the process that looks after the session. Where it may be null, that process has gone. */
const owner = v.pipe(v.string(), v.regex(/^[0-9a-f]+$/));
const task = taskSchema;

export const lifecycleSchema = v.variant("kind", [
  v.object({ kind: v.literal("new") }),
  v.object({ kind: v.literal("queued"), task, owner: v.nullable(owner) }),
  v.object({
    kind: v.literal("paused"),
    task,
    owner: v.nullable(owner),
    until: v.number(),
    reason: v.picklist(["limit", "outage"]),
  }),
  v.object({
    kind: v.literal("running"),
    task,
    owner,
    /** `starting` has its slot and is being made ready. `needs-input` is a chat at its prompt, and fills no slot. */
    activity: v.picklist(["starting", "working", "needs-input"]),
    isStopping: v.boolean(),
  }),
  v.object({ kind: v.literal("waiting"), task, question: v.string() }),
  v.object({ kind: v.literal("ended"), task: v.nullable(task), ...endingSchema.entries, isLanded: v.boolean() }),
]);

export type Progress = v.InferOutput<typeof progressSchema>;
export type Task = v.InferOutput<typeof taskSchema>;
export type Ending = v.InferOutput<typeof endingSchema>;
export type Lifecycle = v.InferOutput<typeof lifecycleSchema>;
export type InQueue = Extract<Lifecycle, { kind: "queued" | "paused" | "running" }>;
type Running = Extract<Lifecycle, { kind: "running" }>;

/** The three ways in which a run can end. */
export type RunEvent =
  | { type: "ended"; ending: Ending }
  | { type: "paused"; until: number; reason: "limit" | "outage" }
  | { type: "asked"; question: string };

export type LifecycleEvent =
  | RunEvent
  | { type: "submitted"; task: Task; owner: string }
  /** The task that it has is to go on. */
  | { type: "resumed"; owner: string; change: Partial<Pick<Task, "jobs" | "startsAnyway">> }
  | { type: "handed-over"; from: string; to: string }
  | { type: "given-a-slot" }
  | { type: "gave-up"; why: string }
  | { type: "started" }
  | { type: "progressed"; progress: Progress }
  | { type: "activity"; activity: "working" | "needs-input" }
  | { type: "stop-requested" }
  | { type: "owner-lost"; owner: string }
  /** An `exec`, in a session that has no agent. */
  | { type: "exec-ended"; ending: Ending }
  | { type: "landed" }
  | { type: "unlanded" };

export const NEW: Lifecycle = { kind: "new" };

const NO_PROGRESS: Progress = { step: "unstarted", attempt: 1, pauses: 0 };

export function newTask(since: number, terms: Partial<Task>): Task {
  return {
    since,
    jobs: null,
    after: [],
    startsAnyway: false,
    atOnce: false,
    isChat: false,
    progress: NO_PROGRESS,
    ...terms,
  };
}

export function ending(outcome: Ending["outcome"], details: Partial<Ending> = {}): Ending {
  return { outcome, exitCode: null, stopReason: null, failure: null, cause: null, changedNothing: false, ...details };
}

export const taskOf = (state: Lifecycle): Task | null => (state.kind === "new" ? null : state.task);
export const progressOf = (state: Lifecycle): Progress => taskOf(state)?.progress ?? NO_PROGRESS;

/** It has a place in the queue, or a slot. */
export const isInQueue = (state: Lifecycle): state is InQueue =>
  state.kind === "queued" || state.kind === "paused" || state.kind === "running";

export const ownerOf = (state: Lifecycle): string | null => (isInQueue(state) ? state.owner : null);

/** A new job may take the place of one that is paused or interrupted. */
export const takesNewJob = (state: Lifecycle): boolean => state.kind === "paused" || ownerOf(state) === null;

/** It has a job that never began. */
export function isUnstarted(state: Lifecycle): boolean {
  const current = taskOf(state);
  return current !== null && !current.isChat && current.progress.step === "unstarted";
}

/** What `resume --all` goes on with, whatever holds there are. */
export function isInterrupted(state: Lifecycle): boolean {
  if (state.kind !== "ended") return isInQueue(state) && state.owner === null;
  return !state.isLanded && (state.stopReason === "interrupted" || state.cause === "start" || state.cause === "login");
}

const ended = (last: Task | null, how: Ending): Lifecycle => ({ kind: "ended", task: last, ...how, isLanded: false });
const killed = (last: Task | null): Lifecycle => ended(last, ending("stopped", { stopReason: "killed" }));

function running(next: Task, by: string): Lifecycle {
  return { kind: "running", task: next, owner: by, activity: "starting", isStopping: false };
}

/** An event that does not fit the state changes nothing, since two processes may each report the same thing. */
export function transition(state: Lifecycle, event: LifecycleEvent): Lifecycle {
  if (event.type === "handed-over")
    return isInQueue(state) && state.owner === event.from ? { ...state, owner: event.to } : state;
  if (state.kind === "running") return fromRunning(state, event);
  if (event.type === "submitted" && takesNewJob(state))
    return event.task.atOnce
      ? running(event.task, event.owner)
      : { kind: "queued", task: event.task, owner: event.owner };
  if (state.kind === "queued" || state.kind === "paused") return fromQueue(state, event);
  return fromRest(state, event);
}

/** Only the end of its run, or of its owner, takes a session out of `running`. So no two runs ever overlap. */
function fromRunning(state: Running, event: LifecycleEvent): Lifecycle {
  const { task: current, owner: by, isStopping } = state;
  const later = { ...current, atOnce: false };
  switch (event.type) {
    case "started": {
      if (isStopping || state.activity !== "starting") return state;
      const step = current.progress.step === "check" ? "check" : "turn";
      return { ...state, activity: "working", task: { ...current, progress: { ...current.progress, step } } };
    }
    case "progressed":
      return { ...state, task: { ...current, progress: event.progress } };
    case "activity":
      return { ...state, activity: event.activity };
    case "stop-requested":
      return { ...state, isStopping: true };
    case "paused":
      return isStopping
        ? killed(later)
        : { kind: "paused", task: later, owner: by, until: event.until, reason: event.reason };
    case "asked":
      return { kind: "waiting", task: later, question: event.question };
    case "ended":
      return isStopping && event.ending.cause !== null ? killed(later) : ended(later, event.ending);
    case "owner-lost":
      if (event.owner !== by) return state;
      if (isStopping) return killed(later);
      if (state.activity === "starting" && !current.isChat) return { kind: "queued", task: later, owner: null };
      return ended(later, ending("stopped", { stopReason: "interrupted" }));
    default:
      return state;
  }
}

function fromQueue(state: Exclude<InQueue, Running>, event: LifecycleEvent): Lifecycle {
  switch (event.type) {
    case "resumed":
      return { ...state, owner: event.owner, task: { ...state.task, ...event.change } };
    case "given-a-slot":
      return state.owner === null ? state : running(state.task, state.owner);
    case "gave-up":
      return ended(
        state.task,
        ending("stopped", { cause: "after", failure: `It did not start, because ${event.why}.` }),
      );
    case "stop-requested":
      return killed(state.task);
    case "owner-lost":
      return event.owner === state.owner ? { ...state, owner: null } : state;
    default:
      return state;
  }
}

function fromRest(state: Exclude<Lifecycle, InQueue>, event: LifecycleEvent): Lifecycle {
  const last = taskOf(state);
  switch (event.type) {
    case "resumed":
      if (state.kind !== "ended" || state.outcome === "done" || last === null || last.isChat) return state;
      return { kind: "queued", owner: event.owner, task: { ...last, ...event.change } };
    case "stop-requested":
      // The developer has called it off, so that neither `resume --all` nor a session before it brings it back.
      if (state.kind !== "ended" || state.isLanded) return state;
      if (state.stopReason === "interrupted" || state.cause === "after") return killed(last);
      return { ...state, cause: null };
    case "exec-ended":
      return isInterrupted(state) || state.kind === "waiting" ? state : ended(last, event.ending);
    case "landed":
      return state.kind === "ended"
        ? { ...state, isLanded: true }
        : { kind: "ended", task: last, ...ending("done"), isLanded: true };
    case "unlanded":
      return state.kind === "ended" ? { ...state, isLanded: false } : state;
    default:
      return state;
  }
}
