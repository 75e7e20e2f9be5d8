import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf, isRunning, type Session } from "../../base/model/session.ts";
import { readEnding } from "../store/ending.ts";
import { readEvents } from "../store/events.ts";
import { readHold } from "../store/holds.ts";
import type { Layout } from "../store/layout.ts";
import { listedLink } from "../store/links.ts";
import { hasOrder } from "../store/order.ts";
import { liveRuns } from "../store/runs.ts";
import { isKept, readTicket, type Ticket } from "../store/tickets.ts";

type PresentState = Pick<Session, "state" | "stopReason" | "resumeAt" | "waitingFor" | "costUsd">;

/** It is being created, or it is queued and gets a checkout at its turn. */
export function isUnbuilt(record: SessionRecord): boolean {
  return record.isWorktree && record.start === null;
}

/** A session `--with-changes` or in place is built at once, and may still be waiting for its first turn. */
export function hasNeverStarted(layout: Layout, record: SessionRecord): boolean {
  if (isUnbuilt(record)) return true;
  if (record.conversationId !== null || !hasOrder(layout, record.id)) return false;
  return !readEvents(layout, record.id).events.some(({ type }) => type === "started");
}

/** Refuses while the session's job is queued or under way. One that is paused may be replaced. */
export function requireNoJob(layout: Layout, record: SessionRecord): void {
  const ticket = readTicket(layout, record.id);
  const isPaused = ticket?.phase === "waiting" && ticket.resumeAt !== null;
  if (ticket === null || isPaused || !isKept(layout, ticket)) return;
  const handle = handleOf(record);
  throw new HarnessError(
    "refused",
    `Session ${handle} is still ${ticket.phase === "waiting" ? "queued" : "working"}.`,
    [hint("Wait for it", ["gz-ia", "wait", handle]), hint("Or stop it", ["gz-ia", "kill", handle])],
  );
}

export function settledState({ state }: SessionRecord): SessionRecord["state"] {
  return isRunning({ state }) ? "stopped" : state;
}

function obstacleInWords(layout: Layout, { phase, obstacle, provider, after }: Ticket): string {
  if (phase !== "waiting") return "its checkout";
  if (obstacle === "slot") return "a free slot";
  if (obstacle === "after") return `session ${after}`;
  if (obstacle === "disk") return "space: the disk is nearly full";
  if (obstacle === "limit") return `the usage limit of ${provider}`;
  const hold = readHold(layout, provider ?? "");
  return `a login to ${provider}. ${hold?.kind === "login" ? `${hold.advice} ` : ""}Then: gz-ia resume --all`;
}

/**
 * The public state, from the record, the ticket and the ending. Whether anything runs is asked of the kernel, since a
 * process that was killed has written nothing down.
 */
export function presentStateOf(layout: Layout, record: SessionRecord): PresentState {
  // In the order in which they go as a job ends, so that none is read as it was before and the next as it is after.
  const ticket = readTicket(layout, record.id);
  const isHeld = ticket !== null && isKept(layout, ticket);
  const isLive = liveRuns(layout, record.id).length > 0;
  const { stopReason, resumeAt, costUsd } = readEnding(layout, record.id);
  const stands = (state: Session["state"], more?: Partial<PresentState>): PresentState => ({
    state,
    stopReason: null,
    resumeAt: null,
    ...(costUsd > 0 && { costUsd }),
    ...more,
  });
  if (ticket && isHeld && (ticket.phase === "waiting" || isUnbuilt(record))) {
    const waitingFor = obstacleInWords(layout, ticket);
    if (resumeAt !== null) return stands("paused", { stopReason, resumeAt, waitingFor });
    return stands("queued", { stopReason: ticket.obstacle === "disk" ? "disk" : null, waitingFor });
  }
  // A job on a runner goes on with nobody here.
  const link = record.runner && listedLink(layout, record.id);
  const isFar = Boolean(link?.run && !link.leaving);
  if (isFar && link?.pending)
    return stands("queued", { waitingFor: `a node of ${link.address.runner} (${link.pending})` });
  if (isHeld || isLive || isFar) return stands(record.state === "waiting" ? "waiting" : "working");
  // Its keeper may have handed it on, or ended it, since it was read.
  if (ticket && readTicket(layout, record.id)?.keeper !== ticket.keeper) return presentStateOf(layout, record);
  if (resumeAt !== null) return stands("paused", { stopReason: "interrupted", resumeAt });
  const hasLostTicket = isUnbuilt(record) && record.state === "ready" && hasOrder(layout, record.id);
  if ((ticket && ticket.phase !== "started") || hasLostTicket) return stands("queued", { stopReason: "interrupted" });
  return stands(settledState(record), { stopReason });
}
