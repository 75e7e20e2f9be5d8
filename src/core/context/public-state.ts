import { type InQueue, isInQueue, type Lifecycle } from "../../base/model/lifecycle.ts";
import { MOST_QUICK_FAILURES, type Obstacle } from "../../base/model/queue.ts";
import { isUnbuilt, type SessionRecord } from "../../base/model/record.ts";
import { handleOf, type Session } from "../../base/model/session.ts";
import type { Layout } from "../store/layout.ts";
import { stateOf } from "../store/lifecycle.ts";
import { listedLink } from "../store/links.ts";
import { liveRuns } from "../store/runs.ts";
import { obstacleFinder, standstillFinder } from "./obstacles.ts";

type PublicState = Pick<Session, "state" | "exitCode" | "stopReason" | "resumeAt"> &
  Partial<Pick<Session, "waitingFor" | "startsAfter" | "heldBy" | "question" | "failure" | "isChat" | "finalMessage">>;

const stands = (state: Session["state"], more?: Partial<PublicState>): PublicState => ({
  state,
  exitCode: null,
  stopReason: null,
  resumeAt: null,
  ...more,
});

function inWords(record: SessionRecord, obstacle: Obstacle | null): Partial<PublicState> {
  const { provider } = record;
  switch (obstacle?.kind) {
    case undefined:
      return { waitingFor: "a free slot" };
    case "pending":
      return { waitingFor: obstacle.why };
    case "bad":
    case "asked":
      return { waitingFor: `the work before it: ${obstacle.why}` };
    case "unchanged": {
      const way = `Start it all the same: gz-ia resume ${handleOf(record)} -b`;
      return { heldBy: "after", waitingFor: `the work before it: ${obstacle.why}. ${way}` };
    }
    case "limit":
      return { waitingFor: `the usage limit of ${provider}` };
    case "outage":
      return { waitingFor: `the end of an outage at ${provider}` };
    case "disk":
      return { heldBy: "disk", stopReason: "disk", waitingFor: "space: the disk is nearly full" };
    case "login":
      return { heldBy: "login", waitingFor: `a login to ${provider}. ${obstacle.advice} Then: gz-ia resume --all` };
    case "failures": {
      const what = `${MOST_QUICK_FAILURES} of its runs in a row failed at once (${obstacle.advice})`;
      return { heldBy: "failures", waitingFor: `${provider} to be mended. ${what}. Then: gz-ia resume --all` };
    }
  }
}

function inQueue(layout: Layout, record: SessionRecord, state: InQueue): PublicState {
  if (state.kind === "running") {
    if (isUnbuilt(record)) return stands("queued", { waitingFor: "its checkout" });
    const link = record.runner && listedLink(layout, record.id);
    if (link?.pending) return stands("queued", { waitingFor: `a node of ${link.address.runner} (${link.pending})` });
    return stands(state.activity === "needs-input" ? "waiting" : "working");
  }
  const pause = state.kind === "paused" && { stopReason: state.reason, resumeAt: new Date(state.until).toISOString() };
  if (state.owner === null) return stands(state.kind, { ...pause, stopReason: "interrupted" });
  const { after, progress } = state.task;
  const behind = after.length > 0 && progress.step === "unstarted" && { startsAfter: after };
  return stands(state.kind, { ...inWords(record, obstacleFinder(layout)(record, state)), ...pause, ...behind });
}

function atRest({ worktreeRemoved }: SessionRecord, state: Exclude<Lifecycle, InQueue>): PublicState {
  if (state.kind === "new") return stands(worktreeRemoved ? "no-changes" : "ready");
  if (state.kind === "waiting") return stands("waiting", { exitCode: 0, question: state.question });
  const { outcome, exitCode, stopReason, failure, cause, isLanded } = state;
  const hasNothingToShow = worktreeRemoved && cause === null && stopReason !== "interrupted";
  return stands(hasNothingToShow ? "no-changes" : isLanded ? "integrated" : outcome, {
    exitCode,
    stopReason,
    ...(failure !== null && { failure }),
    ...(cause === "login" && { heldBy: "login" }),
    // No agent has spoken, so gz-ia does.
    ...((cause === "start" || cause === "after") && { finalMessage: failure }),
  });
}

/** The stored state in the words of `list` and the library. */
export function publicStateOf(layout: Layout, record: SessionRecord): PublicState {
  const state = stateOf(layout, record);
  const isChat = state.kind !== "new" && state.task?.isChat && { isChat: true as const };
  if (isInQueue(state)) return { ...inQueue(layout, record, state), ...isChat };
  // An `exec` runs beside the session's own job, and has no state of its own.
  return liveRuns(layout, record.id).length > 0 ? stands("working") : { ...atRest(record, state), ...isChat };
}

/** It will end, or need input, with nobody's help. Ask once for each look at the sessions. */
export function underWayFinder(layout: Layout): (record: SessionRecord) => boolean {
  const standstillOf = standstillFinder(layout);
  return (record) => {
    const state = stateOf(layout, record);
    if (state.kind === "running") return state.activity !== "needs-input";
    if (isInQueue(state) && state.owner !== null) return standstillOf(record.id) === null;
    return liveRuns(layout, record.id).length > 0;
  };
}
