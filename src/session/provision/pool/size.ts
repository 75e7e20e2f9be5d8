// How many spares to keep. With `spare = "auto"`, as many as the most sessions that have lately started together.

import { join } from "node:path";
import * as v from "valibot";
import { now } from "../../../base/model/clock.ts";
import type { Config } from "../../../base/model/config.ts";
import { DAY_MS } from "../../../base/model/duration.ts";
import { parseJson, readText, writeJson } from "../../../base/system/files.ts";
import { withLock } from "../../../base/system/lock.ts";
import { type Layout, lockFile } from "../../../core/store/layout.ts";
import { scanRecords } from "../../../core/store/records.ts";
import { freeBytes } from "../../../core/store/reserve.ts";
import { listSpares } from "./shelf.ts";

const TOGETHER_MS = 60_000;
const PEAK_REMEMBERED_MS = 3 * DAY_MS;
/** Of the space that would be free with no spares. */
const SHARE_OF_DISK = 0.2;
const MOST_AUTOMATIC = 16;

const count = v.fallback(v.pipe(v.number(), v.safeInteger(), v.minValue(0)), 0);
const demandSchema = v.fallback(
  v.object({
    /** The most sessions that started together, and when. */
    peak: count,
    peakAt: count,
    /** The size on disk of the last spare that was checked out. Zero before the first. */
    spareBytes: count,
  }),
  { peak: 0, peakAt: 0, spareBytes: 0 },
);
type Demand = v.InferOutput<typeof demandSchema>;

interface PoolSize {
  /** Refills stop here. */
  wanted: number;
  /** A removed worktree is recycled up to here, which saves the refill after the next session. */
  most: number;
}

const demandFile = ({ home }: Layout): string => join(home, "pool.json");
const readDemand = (layout: Layout): Demand => v.parse(demandSchema, parseJson(readText(demandFile(layout)) ?? ""));
const recentPeak = ({ peak, peakAt }: Demand, time: number): number => (time - peakAt < PEAK_REMEMBERED_MS ? peak : 0);

export function updateDemand(layout: Layout, change: (demand: Demand) => Partial<Demand>): Promise<void> {
  return withLock(lockFile(layout, "pool"), () => {
    const demand = readDemand(layout);
    writeJson(demandFile(layout), { ...demand, ...change(demand) });
  });
}

/** Counts the sessions that got their files in the last minute and have yet to end a run. Queued ones have no files. */
export function noteSessionStart(layout: Layout): Promise<void> {
  const together = scanRecords(layout).records.filter(
    ({ provisionedAt, lifecycle }) => Date.now() - provisionedAt < TOGETHER_MS && lifecycle.kind !== "ended",
  ).length;
  return updateDemand(layout, (demand) =>
    together >= recentPeak(demand, now()) ? { peak: Math.max(1, together), peakAt: now() } : {},
  );
}

export function poolSize(
  setting: Config["spare"],
  demand: Demand,
  present: { time: number; spares: number; freeBytes: number },
): PoolSize {
  const { spareBytes } = demand;
  const budget = SHARE_OF_DISK * (present.freeBytes + present.spares * spareBytes);
  const affordable = spareBytes === 0 ? 1 : Math.floor(budget / spareBytes);
  const wanted =
    setting === "auto" ? Math.min(recentPeak(demand, present.time), MOST_AUTOMATIC, affordable) : Number(setting);
  return { wanted, most: wanted > 0 && affordable > wanted ? wanted + 1 : wanted };
}

export function currentPoolSize(layout: Layout, config: Config): PoolSize {
  const present = { time: now(), spares: listSpares(layout).length, freeBytes: freeBytes(layout) };
  return poolSize(config.spare, readDemand(layout), present);
}
