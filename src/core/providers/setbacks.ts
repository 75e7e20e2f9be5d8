import type { Setback } from "../../base/model/setback.ts";

const LIMIT = /\b429\b|(rate|usage).?limit|too many requests|quota|(resource|capacity).{0,10}exhausted|exhausted your/i;
const LOGIN =
  /\b401\b|unauthori[sz]ed|unauthenticated|invalid_grant|api.?key (is )?(not valid|missing|expired)|(invalid|incorrect) api.?key|(log|sign) in again/i;
const NO_CREDIT =
  /\b402\b|payment required|insufficient.(quota|credits?|balance|funds)|out of credits|credits? (balance is too low|are depleted)/i;
const SERVER_TROUBLE =
  /(^|(status|code|error|HTTP)\W{1,3})5\d\d\b|overloaded|at capacity|high demand|internal (server )?error|service (is )?(currently )?unavailable|bad gateway|server had an error/i;
const NETWORK_TROUBLE =
  /\bE(CONN[A-Z]+|TIMEDOUT|NOTFOUND|AI_AGAIN|PIPE|(NET|HOST)UNREACH)\b|connection (failed|refused|reset|closed|error)|cannot connect|fetch failed|stream disconnected|error sending request|socket hang up|request timed out|unexpected EOF|^terminated$/i;

export const OUTAGE: Setback = { kind: "outage" };
export const OUT_OF_CREDIT: Setback = { kind: "login", noCredit: true };

/** For a client's own error message, where it gives no code. Never for what a model or a tool has said. */
export function setbackIn(message: string, resetsAt: number | null = null): Setback | undefined {
  if (NO_CREDIT.test(message)) return OUT_OF_CREDIT;
  if (LOGIN.test(message)) return { kind: "login" };
  if (LIMIT.test(message)) return { kind: "limit", resetsAt };
  return SERVER_TROUBLE.test(message) || NETWORK_TROUBLE.test(message) ? OUTAGE : undefined;
}

/** OpenAI says this when the credit is spent. Google says it at a rate limit, and adds a link to its own manual. */
const OPENAI_NO_CREDIT = /check your plan and billing details(?!.*(google|gemini))/is;

/** For a client that may be talking to any vendor, and passes on its message. */
export function setbackOfAnyVendor(message: string, resetsAt: number | null = null): Setback | undefined {
  return OPENAI_NO_CREDIT.test(message) ? OUT_OF_CREDIT : setbackIn(message, resetsAt);
}

/** Null for anything but a positive number. */
export function secondsFromNow(seconds: unknown): number | null {
  return Number(seconds) > 0 ? Date.now() + Number(seconds) * 1000 : null;
}
