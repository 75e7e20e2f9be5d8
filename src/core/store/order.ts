import { join } from "node:path";
import * as v from "valibot";
import { jobSchema } from "../../base/model/job.ts";
import { exists, flush, removeTree, writeJson } from "../../base/system/files.ts";
import { type Layout, stateFolder } from "./layout.ts";
import { readStateFile } from "./state-file.ts";

const orderSchema = v.object({ job: jobSchema, jobs: v.nullable(v.number()), after: v.nullable(v.string()) });

/** A session's latest job, and when it may start. It outlasts the ticket, so that an interrupted job can go on. */
export type Order = v.InferOutput<typeof orderSchema>;

const orderFile = (layout: Layout, id: string): string => join(stateFolder(layout, id), "order.json");

export const readOrder = (layout: Layout, id: string): Order | null =>
  readStateFile(orderFile(layout, id), orderSchema);
export const saveOrder = (layout: Layout, order: Order): void => writeJson(orderFile(layout, order.job.id), order);
export const removeOrder = (layout: Layout, id: string): void => removeTree(orderFile(layout, id));

/** A job that has to wait exists nowhere else. */
export const flushOrder = (layout: Layout, id: string): void => flush(orderFile(layout, id));

/** Tells a queued session from one that is being created: neither has a checkout yet. */
export const hasOrder = (layout: Layout, id: string): boolean => exists(orderFile(layout, id));
