import type { Setback } from "../../base/model/setback.ts";

const LIMIT = /\b429\b|(rate|usage).?limit|too many requests|quota|(resource|capacity).{0,10}exhausted|exhausted your/i;
const LOGIN =
  /\b401\b|unauthori[sz]ed|unauthenticated|invalid_grant|api.?key (is )?(not valid|missing|expired)|(invalid|incorrect) api.?key|(log|sign) in again/i;

/** For a client's own error message, where it gives no code. Never for what a model or a tool has said. */
export function setbackIn(message: string, resetsAt: number | null = null): Setback | undefined {
  if (LOGIN.test(message)) return { kind: "login" };
  return LIMIT.test(message) ? { kind: "limit", resetsAt } : undefined;
}

/** Null for anything but a positive number. */
export function secondsFromNow(seconds: unknown): number | null {
  return Number(seconds) > 0 ? Date.now() + Number(seconds) * 1000 : null;
}
