import type { Setback } from "../../../base/model/setback.ts";
import type { ClientJson, OutputReport } from "../adapter.ts";
import { OUT_OF_CREDIT, setbackIn } from "../setbacks.ts";
import { usageEvent } from "../usage.ts";

const MINUTE_MS = 60_000;

/** Codex gives only prose, in local time and cut to the minute: "9:15 PM" for today, else "Dec 29th, 2026 9:15 PM". */
export function resetTimeIn(message: string, today = new Date()): number | null {
  const [, day, time] = /try again at (\w+ \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  const date = day?.replace(/(\d)(st|nd|rd|th)/, "$1") ?? today.toDateString();
  return (time && Date.parse(`${date} ${time}`) + MINUTE_MS) || null;
}

function setbackOf(message: string): Setback | undefined {
  if (message.startsWith("Missing environment variable")) return { kind: "login" };
  if (message.startsWith("Quota exceeded. Check your plan")) return OUT_OF_CREDIT;
  // The address that it appends may hold any number.
  return setbackIn(message.replace(/, url: .*/s, ""), resetTimeIn(message));
}

/** It counts its tries, except while it waits for the network, which it does for ever. */
function readRetry(line: string): OutputReport {
  const [, attempt = 1, message = ""] = /^Reconnecting\.\.\. (?:(\d+)\/\d+|[^(]*) \((.*)\)$/s.exec(line) ?? [];
  const setback = setbackOf(message);
  return setback ? { retry: { setback, attempt: Number(attempt), nextAt: null, message } } : {};
}

export function readCodexOutput({ type, item, usage, error, message }: ClientJson): OutputReport {
  if (type === "item.completed" && item.type === "agent_message")
    return { events: [{ type: "message", text: item.text }] };
  if (type === "item.started") return { isPastFirstHook: true };
  if (type === "error") return readRetry(String(message));
  if (type === "turn.failed") return { error: String(error?.message), setback: setbackOf(String(error?.message)) };
  return type === "turn.completed" ? { events: [usageEvent([usage?.input_tokens], [usage?.output_tokens])] } : {};
}
