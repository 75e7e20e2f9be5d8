import { join } from "node:path";
import * as v from "valibot";
import { now } from "../../../base/model/clock.ts";
import type { Config } from "../../../base/model/config.ts";
import { readText, writeJson } from "../../../base/system/files.ts";
import { parseJson } from "../../../base/system/json-lines.ts";
import { withLock } from "../../../base/system/lock.ts";
import { type Layout, lockFile } from "../../../core/store/layout.ts";
import { scanRecords } from "../../../core/store/records.ts";
import { freeBytes } from "../../../core/store/reserve.ts";
import { listSpares } from "./shelf.ts";
import { BURST_MS, type Demand, type PoolSize, poolSize, withBurst } from "./size.ts";

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const demandSchema = v.fallback(
  v.object({ bursts: v.array(v.object({ size: count, time: count })), spareBytes: count }),
  {
    bursts: [],
    spareBytes: 0,
  },
);

const demandFile = ({ home }: Layout): string => join(home, "pool.json");

const readDemand = (layout: Layout): Demand => v.parse(demandSchema, parseJson(readText(demandFile(layout)) ?? ""));

function updateDemand(layout: Layout, change: (demand: Demand) => Partial<Demand>): Promise<void> {
  return withLock(lockFile(layout, "pool"), () => {
    const demand = readDemand(layout);
    writeJson(demandFile(layout), { ...demand, ...change(demand) });
  });
}

/** Call once a session that a spare would have helped, or did, has its files. */
export function noteBurst(layout: Layout, createdAt: string): Promise<void> {
  const together = scanRecords(layout).records.filter(
    (record) =>
      record.isWorktree &&
      record.state !== "no-changes" &&
      Date.parse(createdAt) - Date.parse(record.createdAt) < BURST_MS,
  );
  return updateDemand(layout, ({ bursts }) => ({ bursts: withBurst(bursts, { size: together.length, time: now() }) }));
}

export function noteSpareBytes(layout: Layout, spareBytes: number): Promise<void> {
  return updateDemand(layout, () => ({ spareBytes }));
}

export function currentPoolSize(layout: Layout, config: Config): PoolSize {
  const present = { time: now(), spares: listSpares(layout).length, freeBytes: freeBytes(layout) };
  return poolSize(config.spare, readDemand(layout), present);
}
