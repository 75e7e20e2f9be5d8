import type { UsageEvent } from "./adapter.ts";

function total(counts: unknown[]): number {
  return counts.reduce<number>((sum, count) => sum + (typeof count === "number" && count > 0 ? count : 0), 0);
}

/** Clients split their counts in different ways, and leave out those that they lack. */
export function usageEvent(input: unknown[], output: unknown[], cost?: unknown): UsageEvent {
  return { type: "usage", inputTokens: total(input), outputTokens: total(output), costUsd: total([cost]) };
}
