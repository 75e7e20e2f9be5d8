import { HarnessError } from "./error.ts";

export const DAY_MS = 86_400_000;

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS };
const PART = /(\d+(?:\.\d+)?)\s*(ms|[smhdw])\s*/g;

/** Reads `90s`, `1h30m` or `7d` as milliseconds. A bare number is seconds. */
export function parseDuration(text: string): number {
  const duration = text.trim().replace(/^[\d.]+$/, "$&s");
  if (duration === "" || duration.replace(PART, "") !== "") {
    throw new HarnessError("usage", `"${text}" is not a duration.`, ["Write it like 30s, 10m, 1h30m or 7d."]);
  }
  let total = 0;
  for (const [, amount, unit] of duration.matchAll(PART)) total += Number(amount) * (UNIT_MS[unit ?? ""] ?? 0);
  return total;
}

export function timeInWords(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${seconds % 60}s`;
}

/** Local time, as 2026-01-31 14:05:09, which is how Swedish writes it. */
export const dateAndTime = (time: string | number): string => new Date(time).toLocaleString("sv");

/** Local time, as 14:05:09. */
export const timeOfDay = (time: string): string => new Date(time).toTimeString().slice(0, 8);
