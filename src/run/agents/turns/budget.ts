import type { SessionEvent } from "../../../base/model/event.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import type { RunRules } from "../../../base/model/start.ts";
import type { Context } from "../../../core/context/context.ts";
import { readEvents, readEventsFrom } from "../../../core/store/events.ts";
import { readRules } from "../../../core/store/rules.ts";
import { readTrashEntry, trashParts } from "../../../core/store/trash.ts";
import { lineageOf } from "../subagents.ts";

export interface Spending {
  tokens: number;
  cost: number;
}

function deletedEvents({ layout }: Context, id: string): SessionEvent[] {
  const entry = readTrashEntry(layout, id);
  return entry ? readEventsFrom(trashParts(layout, entry).events).events : [];
}

/** Over all runs of a session and its subagents. A subagent that has been deleted counts too. */
export function spendingOf(context: Context, id: string): Spending {
  const spending = { tokens: 0, cost: 0 };
  const family = new Set([id]);
  for (const member of family) {
    const { events } = readEvents(context.layout, member);
    for (const event of events.length > 0 ? events : deletedEvents(context, member)) {
      if (event.type === "subagent") family.add(event.id);
      if (event.type !== "usage") continue;
      spending.tokens += event.inputTokens + event.outputTokens;
      spending.cost += event.costUsd;
    }
  }
  return spending;
}

/** The budgets of a session, and of those above it, on which it draws too. */
export class Budget {
  private readonly limits: ({ id: string } & RunRules)[];

  constructor(
    private readonly context: Context,
    record: SessionRecord,
    own: RunRules,
  ) {
    const above = lineageOf(context, record).slice(1);
    this.limits = [
      { ...own, id: record.id },
      ...above.map(({ id }) => ({ ...readRules(context.layout, id), id })),
    ].filter(({ maxCost, maxTokens }) => maxCost !== undefined || maxTokens !== undefined);
  }

  /** Infinity where there is no limit. */
  left(): Spending {
    const left = { tokens: Infinity, cost: Infinity };
    for (const { id, maxCost = Infinity, maxTokens = Infinity } of this.limits) {
      const { tokens, cost } = spendingOf(this.context, id);
      left.tokens = Math.min(left.tokens, maxTokens - tokens);
      left.cost = Math.min(left.cost, maxCost - cost);
    }
    return left;
  }

  get countsTokens(): boolean {
    return this.limits.some(({ maxTokens }) => maxTokens !== undefined);
  }

  usedUp(): "cost" | "tokens" | null {
    const { tokens, cost } = this.left();
    return cost <= 0 ? "cost" : tokens <= 0 ? "tokens" : null;
  }
}
