import { now } from "../../base/model/clock.ts";
import { parseCount } from "../../base/model/count.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { LaunchOptions, QueueOptions } from "../../base/model/start.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import type { Context } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { readHold } from "../../core/store/holds.ts";
import type { Layout } from "../../core/store/layout.ts";
import type { Order } from "../../core/store/order.ts";
import type { Ticket } from "../../core/store/tickets.ts";

/** When a job may start. */
export type Terms = Pick<Order, "jobs" | "after">;

/** A subagent works in its parent's slot, so that a parent which waits for it cannot starve it. */
export async function termsOf(context: Context, options: QueueOptions, isSubagent: boolean): Promise<Terms> {
  if (options.jobs !== undefined) parseCount("--jobs", options.jobs);
  if (isSubagent) return { jobs: null, after: null };
  const config = await loadConfig(context.layout, context.env);
  requireTrust(config, "notify");
  const after = options.after === undefined ? null : findSession(context, options.after).id;
  return { jobs: options.jobs ?? config.values.jobs, after };
}

/** Whoever waits in the foreground with no terms is left to find out whether the provider is still limited. */
export function mayHaveToWait(
  layout: Layout,
  { jobs, after }: Terms,
  provider: string | null,
  { background }: LaunchOptions,
): boolean {
  if (jobs !== null || after !== null) return true;
  return background === true && provider !== null && readHold(layout, provider) !== null;
}

export function newTicket({ id, provider, parentId }: SessionRecord, { jobs, after }: Terms, keeper: string): Ticket {
  const isSubagent = parentId !== null;
  return {
    id,
    phase: "waiting",
    keeper,
    since: now(),
    provider,
    isSubagent,
    jobs,
    after,
    resumeAt: null,
    obstacle: "slot",
  };
}
