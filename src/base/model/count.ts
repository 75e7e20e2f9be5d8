import { HarnessError } from "./error.ts";
import { headline } from "./text.ts";

/** The most tasks that one command takes. */
export const TASK_LIMIT = 1000;

/** A whole number from 1 to 1,000, typed or passed as the option `name`. */
export function parseCount(name: string, value: string | number): number {
  const count = Number(value);
  if (/^\d+$/.test(String(value)) && count >= 1 && count <= TASK_LIMIT) return count;
  throw new HarnessError(
    "usage",
    `${name} takes a whole number from 1 to 1,000, not "${headline(String(value), 40)}".`,
    [`Such as: ${name} 3`],
  );
}

/** The options of each of several attempts at one task. A name is numbered. */
export function attemptsAt<Options extends { name?: string }>(options: Options, count: number): Options[] {
  const length = parseCount("--count", count);
  if (length === 1) return [options];
  return Array.from({ length }, (_, index) => ({ ...options, name: options.name && `${options.name}-${index + 1}` }));
}
