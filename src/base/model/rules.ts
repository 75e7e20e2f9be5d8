import { HarnessError } from "./error.ts";
import type { StopReason } from "./session.ts";
import type { RunRules } from "./start.ts";
import { headline } from "./text.ts";

export const DEFAULT_ATTEMPTS = 3;

export const RAISING_FLAGS: Partial<Record<StopReason, string>> = {
  cost: "--max-cost <usd>",
  tokens: "--max-tokens <n>",
  memory: "--max-memory <size>",
  idle: "--idle-timeout <duration>",
};

const isText = (value: unknown): value is string =>
  typeof value === "string" && value.trim() !== "" && !value.includes("\0");
const isPositive = (value: unknown): boolean => Number.isFinite(value) && Number(value) > 0;
const isWhole = (value: unknown): boolean => Number.isInteger(value) && isPositive(value);
const isPattern = (value: unknown): boolean => isText(value) && !/^~\/|(^|\/)\.\.(\/|$)|\n/.test(value);

const RULES: Record<keyof RunRules, [flag: string, isValid: (value: unknown) => boolean, expected: string]> = {
  check: ["--check", (value) => value === false || isText(value), 'a shell command, such as "npm test"'],
  baseline: ["--no-baseline", (value) => typeof value === "boolean", "true or false"],
  attempts: ["--attempts", (value) => isWhole(value) && Number(value) <= 1000, "a whole number from 1 to 1,000"],
  protect: [
    "--protect",
    (value) => Array.isArray(value) && value.every(isPattern),
    'a pattern inside the repository, from its root, such as "test/**"',
  ],
  model: ["--model", (value) => isText(value) && !/\p{Cc}/u.test(value), "the name of a model"],
  maxCost: ["--max-cost", isPositive, "an amount of US dollars above 0, such as 2.50"],
  maxTokens: ["--max-tokens", isWhole, "a whole number above 0, such as 200000, 200k or 2m"],
  maxMemory: [
    "--max-memory",
    (value) => isPositive(value) && Number(value) >= 2 ** 20,
    "a size from 1M, such as 512M or 4G",
  ],
  idleTimeoutMs: ["--idle-timeout", isPositive, "a duration above 0, such as 10m"],
  onLimit: ["--on-limit", (value) => value === "wait" || value === "fail", "wait or fail"],
};

/** `typed` is the text that the value was read from. */
export function requireValidRule<Value>(rule: keyof RunRules, value: Value, typed = String(value)): Value {
  const [flag, isValid, expected] = RULES[rule];
  if (value === undefined || isValid(value)) return value;
  throw new HarnessError("usage", `${flag} takes ${expected}, not "${headline(typed, 40)}".`, [
    "Correct it, then try again.",
  ]);
}

export function requireValidRules(rules: RunRules): void {
  for (const rule of Object.keys(RULES) as (keyof RunRules)[]) requireValidRule(rule, rules[rule]);
}

/** The flags of those among `names` that are set. */
export function flagsOf(rules: RunRules, names = Object.keys(RULES) as (keyof RunRules)[]): string[] {
  return names.filter((name) => rules[name] !== undefined).map((name) => RULES[name][0]);
}

/** Reads `2`, `1.5k` or `4GiB`, where each step from k to t multiplies by `step`. NaN for anything else. */
export function parseAmount(text: string, step: number): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*([kmgt])?(?:i?b)?$/i.exec(text.trim()) ?? [];
  return Math.round(Number(amount) * step ** (unit ? "kmgt".indexOf(unit.toLowerCase()) + 1 : 0) * 1000) / 1000;
}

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
