import { dirname } from "node:path";
import * as v from "valibot";
import { timestamp } from "../../base/model/clock.ts";
import type { OperationKind } from "../../base/model/history.ts";
import { appendJsonLine, flush, makeFolder, parseJson, randomId, readText } from "../../base/system/files.ts";
import { historyFile, type Layout } from "./layout.ts";
import { withRecordsLock } from "./records.ts";
import { type Cause, type Effect, keyOf, type Step, stepSchema } from "./step.ts";

const goneSchema = v.object({ gone: v.array(v.string()) });

export interface Log {
  /** Oldest first. */
  steps: Step[];
  /** The keys of gets that the developer has taken off the branch by other means. */
  gone: Set<string>;
}

const logLines = (layout: Layout): string[] => (readText(historyFile(layout)) ?? "").split("\n");

function append(layout: Layout, entry: unknown): void {
  const file = historyFile(layout);
  makeFolder(dirname(file));
  appendJsonLine(file, entry);
  // The journal's entry is closed next, and this is then the only record of what was done.
  flush(file);
}

function stepsAmong(entries: unknown[]): Step[] {
  return entries.flatMap((entry) => {
    const { success, output } = v.safeParse(stepSchema, entry);
    return success ? [output] : [];
  });
}

/** Passes over each line that is torn or damaged. */
export function readLog(layout: Layout): Log {
  const entries = logLines(layout).filter(Boolean).map(parseJson);
  const steps = stepsAmong(entries);
  return {
    steps: [...new Map(steps.map((step) => [keyOf(step), step])).values()],
    gone: new Set(entries.flatMap((entry) => (v.is(goneSchema, entry) ? entry.gone : []))),
  };
}

export const newOperation = (kind: OperationKind, detail?: string): Cause => ({ operation: randomId(), kind, detail });

/** The last thing that a journalled change does. Repeating it, as recovery may, adds nothing. */
export function logStep(
  layout: Layout,
  cause: Cause,
  { id, name }: { id: string; name: string | null },
  effect: Effect,
): Promise<void> {
  const step: Step = { ...cause, time: timestamp(), session: id, name, effect };
  return withRecordsLock(layout, () => {
    const candidates = logLines(layout).filter((line) => line.includes(cause.operation));
    if (stepsAmong(candidates.map(parseJson)).some((logged) => keyOf(logged) === keyOf(step))) return;
    append(layout, step);
  });
}

/** Of two lines with one key, the later counts. */
export function amendStep(layout: Layout, step: Step): Promise<void> {
  return withRecordsLock(layout, () => append(layout, step));
}

export function logGone(layout: Layout, keys: string[]): Promise<void> {
  return withRecordsLock(layout, () => append(layout, { gone: keys }));
}
