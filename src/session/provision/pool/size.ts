// How many spares to keep. Nothing here reads or writes.

import { DAY_MS } from "../../../base/model/duration.ts";

/** Sessions that are made within this time, and are all still there, are a burst. */
export const BURST_MS = 60_000;
const BURST_REMEMBERED_MS = 3 * DAY_MS;
/** Of the space that would be free with no spares. */
const SHARE_OF_DISK = 0.2;
const MOST_LEARNT = 16;

export interface Burst {
  size: number;
  time: number;
}

export interface Demand {
  bursts: Burst[];
  /** The size on disk of the last spare that was checked out. Zero before the first. */
  spareBytes: number;
}

export interface PoolSize {
  /** Refills stop here. */
  wanted: number;
  /** Removed worktrees are taken in up to here, so that the sessions which follow need no refill. */
  most: number;
}

/** Keeps only the bursts that are, or will one day be, the largest that is remembered. */
export function withBurst(bursts: Burst[], latest: Burst): Burst[] {
  return [...bursts.filter(({ size, time }) => size > latest.size && latest.time - time < BURST_REMEMBERED_MS), latest];
}

export function poolSize(
  setting: "auto" | boolean | number,
  { bursts, spareBytes }: Demand,
  present: { time: number; spares: number; freeBytes: number },
): PoolSize {
  if (setting === false) return { wanted: 0, most: 0 };
  const budget = SHARE_OF_DISK * (present.freeBytes + present.spares * spareBytes);
  const affordable = spareBytes === 0 ? 1 : Math.floor(budget / spareBytes);
  if (setting !== "auto") {
    const wanted = setting === true ? 1 : setting;
    return { wanted, most: affordable > wanted ? wanted + 1 : wanted };
  }
  const recent = bursts.filter(({ time }) => present.time - time < BURST_REMEMBERED_MS);
  const learnt = Math.min(MOST_LEARNT, Math.max(0, ...recent.map(({ size }) => size)));
  return { wanted: Math.min(learnt, affordable), most: Math.min(2 * learnt, affordable) };
}
