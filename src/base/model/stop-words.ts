import type { StopReason } from "./session.ts";

export const STOP_WORDS: Record<StopReason, string> = {
  timeout: "timed out",
  idle: "idle for too long",
  cost: "over its cost budget",
  tokens: "over its token budget",
  memory: "over its memory budget",
  disk: "the disk is nearly full",
  limit: "at a usage limit",
  outage: "its provider is out of service",
  killed: "stopped on request",
  interrupted: "interrupted",
};
